#pragma once

#include <cstddef>
#include <string>

#include <flowpass/adapters/detail/onnx/call.hpp>

/// The shapes of the operators on images and signals.
namespace flowpass::onnx_adapter::detail::rules {

/// A sliding window, along one spatial axis.
struct window {
  amount span;  ///< With the gaps of a dilation.
  amount stride;
  amount before;
  amount after;
};

inline window window_of(const call& it, int axis, int axes, const amount& kernel) {
  return {.span = (it.entry("kernel_shape", axis, kernel) - 1) * it.entry("dilations", axis, 1) + 1,
          .stride = it.entry("strides", axis, 1),
          .before = it.entry("pads", axis, 0),
          .after = it.entry("pads", axis + axes, 0)};
}

inline bool pads_to_same(const call& it) { return it.text("auto_pad").starts_with("SAME"); }

/// How many windows there are along an axis. Like ONNX Runtime, it rounds towards zero, so a window that is wider than
/// the input by less than a stride still fits once.
inline amount positions(const call& it, const amount& size, const window& along) {
  if (pads_to_same(it)) return rounded_up(size / along.stride);
  const amount steps = (size + along.before + along.after - along.span) / along.stride;
  if (!it.flag("ceil_mode")) return truncated(steps) + 1;
  // Runtimes, and ONNX from opset 22 on, drop a last window that starts in the padding. Older rules count it.
  const bool drops_last = (rounded_up(steps) * along.stride).value >= (size + along.before).value;
  return drops_last ? rounded_up(steps) : rounded_up(steps) + 1;
}

/// ONNX Runtime pads a pool to the same size as if its kernel had no gaps, so a dilated one has fewer windows.
inline amount pooled_size(const call& it, const amount& size, int axis, int axes) {
  const window along = window_of(it, axis, axes, {});
  amount count = positions(it, size, along);
  const amount gaps = along.span - it.entry("kernel_shape", axis, {});
  if (!pads_to_same(it) || gaps.is(0)) return count;
  const amount steps = count - 1 - gaps / along.stride;
  return (it.flag("ceil_mode") ? rounded_up(steps) : truncated(steps)) + 1;
}

inline tensors pool(const call& it) {
  amounts shape = it.shape(0);
  const int axes = it.in(0).rank() - 2;
  const int first = it.flag("channels_last") ? 1 : 2;
  for (int axis = 0; axis < axes; ++axis) {
    amount& size = shape[index_in(first + axis, shape.size())];
    size = pooled_size(it, size, axis, axes);
  }
  return {it.result(shape), shaped(element_type::INT64, shape)};
}

inline tensors global_pool(const call& it) {
  amounts shape(it.shape(0).size(), 1);
  const std::size_t channels = index_in(it.flag("channels_last") ? -1 : 1, shape.size());
  shape[0] = it.shape(0)[0];
  shape[channels] = it.shape(0)[channels];
  return {it.result(shape)};
}

inline tensors convolution(const call& it) {
  const int axes = it.in(0).rank() - 2;
  require(axes > 0 && it.in(1).rank() == axes + 2);
  tensor made = it.result({it.in(0).size(0), it.in(1).size(0)});
  for (int axis = 0; axis < axes; ++axis) {
    made.shape.push_back(positions(it, it.in(0).size(axis + 2), window_of(it, axis, axes, it.in(1).size(axis + 2))));
  }
  return {made};
}

inline amount transposed_size(const call& it, int axis, int axes) {
  const int listed = attribute_of(*it.node, "output_shape").ints_size();
  if (listed > 0) return it.entry("output_shape", listed - axes + axis, {});
  const window along = window_of(it, axis, axes, it.in(1).size(axis + 2));
  const amount size = it.in(0).size(axis + 2);
  const amount extra = it.entry("output_padding", axis, 0);
  const amount full = (size - 1) * along.stride + extra + along.span;
  return pads_to_same(it) ? lesser_of(full, size * along.stride) : full - along.before - along.after;
}

inline tensors transposed_convolution(const call& it) {
  const int axes = it.in(0).rank() - 2;
  require(axes > 0 && it.in(1).rank() == axes + 2);
  tensor made = it.result({it.in(0).size(0), it.in(1).size(1) * it.number("group", 1)});
  for (int axis = 0; axis < axes; ++axis) made.shape.push_back(transposed_size(it, axis, axes));
  return {made};
}

/// The one factor by which a Resize that keeps the aspect ratio scales its axes. Runtimes hold it in a float.
inline amount common_scale(const call& it, const amounts& axes, const amounts& sizes) {
  const auto pick = it.text("keep_aspect_ratio_policy") == "not_larger" ? lesser_of : greater_of;
  amount scale;
  for (std::size_t at = 0; at < axes.size(); ++at) {
    const amount own = as_float(sizes.at(at) / it.shape(0)[index_in(axes[at], it.shape(0).size())]);
    scale = at == 0 ? own : pick(scale, own);
  }
  return scale;
}

inline tensors resize(const call& it) {
  const bool has_sizes = it.has(3) && !it.in(3).elements().is(0);
  const int scales = it.version < 11 ? 1 : 2;
  const int slot = has_sizes ? 3 : scales;
  if (!it.in(slot).has_entries()) return {it.result_of_any_size()};
  const amounts& given = it.in(slot).entries;
  const amounts axes = it.axes(no_slot);
  const bool keeps_ratio = has_sizes && it.text("keep_aspect_ratio_policy").starts_with("not_");
  amounts shape = it.shape(0);
  for (std::size_t at = 0; at < axes.size(); ++at) {
    amount& size = shape[index_in(axes[at], shape.size())];
    if (keeps_ratio) {
      size = rounded_down(as_float(size * common_scale(it, axes, given)) + 0.5);
    } else {
      size = has_sizes ? given.at(at) : rounded_down(as_float(size * given.at(at)));
    }
  }
  return {it.result(shape)};
}

inline tensors grid_sample(const call& it) {
  tensor made = it.result({it.in(0).size(0), it.in(0).size(1)});
  require(it.in(1).rank() == it.in(0).rank());
  for (int axis = 1; axis + 1 < it.in(1).rank(); ++axis) made.shape.push_back(it.in(1).size(axis));
  return {made};
}

inline tensors affine_grid(const call& it) {
  amounts shape = it.list(1);
  require(shape.size() > 2);
  shape.erase(shape.begin() + 1);
  shape.emplace_back(static_cast<double>(shape.size() - 1));
  return {it.result(shape)};
}

inline tensors columns_to_image(const call& it) {
  amounts shape = it.list(1);
  shape.insert(shape.begin(), {it.in(0).size(0), it.in(0).size(1) / product_of(it.list(2))});
  return {it.result(shape)};
}

inline amount bins_of(const amount& length, bool one_sided) {
  return one_sided ? rounded_down(length / 2) + 1 : length;
}

inline amount frame_length(const call& it) { return it.has(3) ? it.in(3).scalar() : it.in(2).size(0); }

inline tensors stft(const call& it) {
  require(it.in(0).rank() >= 2);
  const amount frames = rounded_down((it.in(0).size(1) - frame_length(it)) / it.in(1).scalar()) + 1;
  const amount bins = bins_of(frame_length(it), it.flag("onesided", true));
  return {it.result({it.in(0).size(0), frames, bins, 2})};
}

inline amount dft_axis(const call& it) {
  return it.has(2) ? it.in(2).scalar() : it.number("axis", it.version >= 20 ? -2 : 1);
}

inline tensors dft(const call& it) {
  if (!dft_axis(it).known()) return {it.result_of_any_size()};
  amounts shape = it.shape(0);
  amount& size = shape[index_in(dft_axis(it), shape.size())];
  const bool gives_reals = it.flag("inverse") && it.flag("onesided");
  const amount implied = gives_reals ? (size - 1) * 2 : size;
  size = bins_of(it.has(1) ? it.in(1).scalar() : implied, it.flag("onesided") && !gives_reals);
  shape.back() = gives_reals ? 1 : 2;
  return {it.result(shape)};
}

}  // namespace flowpass::onnx_adapter::detail::rules
