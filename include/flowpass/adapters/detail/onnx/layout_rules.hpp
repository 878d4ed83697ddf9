#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <set>
#include <vector>

#include <flowpass/adapters/detail/onnx/call.hpp>

/// The shapes of the operators that work on each element, or move elements about.
namespace flowpass::onnx_adapter::detail::rules {

inline tensors same(const call& it) { return {it.result(it.shape(0))}; }
inline tensors cast(const call& it) { return {shaped(it.element("to", 0), it.shape(0))}; }
inline tensors cast_like(const call& it) { return {shaped(it.in(1).element, it.shape(0))}; }
inline tensors test(const call& it) { return {shaped(element_type::BOOL, it.shape(0))}; }

inline amounts broadcast_inputs(const call& it) {
  amounts shape = it.shape(0);
  if (it.has("broadcast")) return shape;  // Before opset 7, the second input was fitted to the first.
  for (int slot = 1; slot < it.node->input_size(); ++slot) shape = broadcast(shape, it.shape(slot));
  return shape;
}

inline tensors combine(const call& it) { return {it.result(broadcast_inputs(it))}; }
inline tensors compare(const call& it) { return {shaped(element_type::BOOL, broadcast_inputs(it))}; }
inline tensors where(const call& it) { return {shaped(it.in(1).element, broadcast_inputs(it))}; }
inline tensors combine_quantized(const call& it) { return {it.result(broadcast(it.shape(0), it.shape(3)))}; }
inline tensors expand(const call& it) { return {it.result(broadcast(it.shape(0), it.list(1)))}; }

inline tensors quantize(const call& it) {
  return {shaped(it.has(2) ? it.in(2).element : it.element("output_dtype", element_type::UINT8), it.shape(0))};
}

inline tensors dequantize(const call& it) {
  return {shaped(it.element("output_dtype", it.in(1).element), it.shape(0))};
}

inline tensors quantize_dynamically(const call& it) {
  return {shaped(element_type::UINT8, it.shape(0)), shaped(element_type::FLOAT, {}), shaped(element_type::UINT8, {})};
}

/// ONNX Runtime takes a scalar for a list of one.
inline tensors non_zero(const call& it) {
  return {shaped(element_type::INT64, {amount(std::max(it.in(0).rank(), 1)), amount()})};
}

inline tensors one_hot(const call& it) {
  amounts shape = it.shape(0);
  const auto axis = static_cast<std::ptrdiff_t>(index_in(it.number("axis", -1), shape.size() + 1));
  shape.insert(shape.begin() + axis, rounded_down(it.in(1).scalar()));
  return {shaped(it.in(2).element, shape)};
}

inline tensors constant_of_shape(const call& it) {
  const int element = it.has("value") ? attribute_of(*it.node, "value").t().data_type() : int{element_type::FLOAT};
  return {shaped(element, it.list(0))};
}

inline tensors range(const call& it) {
  const amount distance = it.in(1).scalar() - it.in(0).scalar();
  const bool is_float = it.in(0).element == element_type::FLOAT;
  const amount count = rounded_up((is_float ? as_float(distance) : distance) / it.in(2).scalar());
  return {it.result(amounts(1, greater_of(count, 0)))};
}

inline tensors reshape(const call& it) {
  amounts shape = it.list("shape", 1);
  amount rest = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].is(0) && !it.flag("allowzero")) shape[axis] = it.shape(0).at(axis);
    if (!shape[axis].is(-1)) rest = rest * shape[axis];
  }
  for (amount& size : shape) size = size.is(-1) ? it.in(0).elements() / rest : size;
  return {it.result(shape)};
}

/// An empty list of axes, like none, stands for every axis of size 1.
inline tensors squeeze(const call& it) {
  amounts shape = it.shape(0);
  const amounts axes = it.list("axes", 1);
  if (axes.empty() && !all_known(shape)) return {{.element = it.in(0).element}};
  if (axes.empty()) {
    std::erase(shape, amount(1));
    return {it.result(shape)};
  }
  require(axes.size() <= shape.size());
  if (!all_known(axes)) return {it.result(amounts(shape.size() - axes.size()))};
  std::set<std::size_t, std::greater<>> last_first;
  for (const amount& axis : axes) last_first.insert(index_in(axis, shape.size()));
  for (const std::size_t axis : last_first) shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
  return {it.result(shape)};
}

inline tensors tile(const call& it) {
  amounts shape = it.list(1);
  require(it.version >= 6 && shape.size() == it.shape(0).size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = shape[axis] * it.shape(0)[axis];
  return {it.result(shape)};
}

/// The indices that a Slice takes along one axis.
struct stretch {
  amount first = 0;
  amount step = 1;
  amount count = {};
};

/// ONNX Runtime takes the greatest integer of either width for the far end, whichever way a Slice goes.
inline bool is_far_end(const amount& end) { return end.is(std::numeric_limits<std::int32_t>::max()) || end.is(0x1p63); }

inline stretch stretch_of(const amount& size, const amount& start, const amount& end, const amount& step) {
  if (start.is(0) && step.is(1) && end.value >= 0x1p62) return {.count = size};
  const double back = step.value < 0 ? 1 : 0;
  const auto clamped = [&](const amount& index, double least) {
    return greater_of(lesser_of(index.value < 0 ? index + size : index, size - back), least);
  };
  const amount first = clamped(start, 0);
  const amount stop = step.value < 0 && is_far_end(end) ? amount(-1) : clamped(end, -back);
  const amount count = greater_of(rounded_up((stop - first) / step), 0);
  return {.first = first, .step = step, .count = lesser_of(count, size)};
}

inline std::vector<stretch> stretches_of(const call& it) {
  std::vector<stretch> made(it.shape(0).size());
  for (std::size_t axis = 0; axis < made.size(); ++axis) made[axis].count = it.shape(0)[axis];
  const amounts starts = it.list("starts", 1);
  const amounts ends = it.list("ends", 2);
  const amounts axes = it.axes(3);
  const amounts steps = it.has(4) ? it.list(4) : amounts(starts.size(), 1);
  if (!all_known(axes)) return std::vector<stretch>(made.size());
  for (std::size_t at = 0; at < starts.size(); ++at) {
    stretch& along = made[index_in(axes.at(at), made.size())];
    along = stretch_of(along.count, starts[at], ends.at(at), steps.at(at));
  }
  return made;
}

inline tensors slice(const call& it) {
  tensor made = it.result({});
  for (const stretch& along : stretches_of(it)) made.shape.push_back(along.count);
  return {made};
}

inline tensors split(const call& it) {
  const std::size_t axis = index_in(it.number("axis", 0), it.shape(0).size());
  const amounts sizes = it.list("split", 1);
  tensors made(static_cast<std::size_t>(it.node->output_size()), it.result(it.shape(0)));
  amount left = it.shape(0)[axis];
  const amount each = rounded_up(left / static_cast<double>(made.size()));
  for (std::size_t at = 0; at < made.size(); ++at) {
    made[at].shape[axis] = sizes.empty() ? lesser_of(each, left) : sizes.at(at);
    left = left - made[at].shape[axis];
  }
  return made;
}

inline tensors concat_quantized(const call& it) {
  amounts shape = it.shape(2);
  const std::size_t axis = index_in(it.number("axis"), shape.size());
  for (int slot = 5; it.has(slot); slot += 3) shape[axis] = shape[axis] + it.shape(slot).at(axis);
  return {shaped(it.in(2).element, shape)};
}

inline tensors pad(const call& it) {
  const amounts axes = it.axes(3);
  if (!all_known(axes)) return {it.result_of_any_size()};
  const amounts pads = it.list("pads", 1);
  amounts shape = it.shape(0);
  for (std::size_t at = 0; at < axes.size(); ++at) {
    amount& size = shape[index_in(axes[at], shape.size())];
    size = size + pads.at(at) + pads.at(at + axes.size());
  }
  return {it.result(shape)};
}

inline tensors center_crop_pad(const call& it) {
  const amounts axes = it.axes(no_slot);
  const amounts sizes = it.list(1);
  amounts shape = it.shape(0);
  for (std::size_t at = 0; at < axes.size(); ++at) shape[index_in(axes[at], shape.size())] = sizes.at(at);
  return {it.result(shape)};
}

inline tensors reduce(const call& it) {
  if (it.flag("noop_with_empty_axes") && it.list("axes", 1).empty()) return same(it);
  const bool keeps = it.flag("keepdims", true);
  const amounts axes = it.axes(1);
  if (keeps && !all_known(axes)) return {it.result_of_any_size()};
  std::vector<bool> is_reduced(it.shape(0).size(), false);
  for (const amount& axis : axes) is_reduced[index_in(axis, is_reduced.size())] = true;
  amounts shape;
  for (std::size_t axis = 0; axis < is_reduced.size(); ++axis) {
    if (keeps || !is_reduced[axis]) shape.push_back(is_reduced[axis] ? amount(1) : it.shape(0)[axis]);
  }
  return {it.result(shape)};
}

/// The mean or deviation that a normalization may also give.
inline tensor statistic(const call& it) {
  amounts shape = it.shape(0);
  for (std::size_t axis = index_in(it.number("axis", -1), shape.size()); axis < shape.size(); ++axis) shape[axis] = 1;
  return shaped(it.element("stash_type", element_type::FLOAT), shape);
}

inline tensors rms_normalization(const call& it) { return {shaped(it.in(1).element, it.shape(0)), statistic(it)}; }

inline tensors skip_normalization(const call& it) {
  return {it.result(it.shape(0)), statistic(it), statistic(it), it.result(it.shape(0))};
}

inline tensors skip_group_normalization(const call& it) { return {it.result(it.shape(0)), it.result(it.shape(0))}; }

inline tensors embed_normalization(const call& it) {
  const tensor embedded = shaped(it.in(2).element, {it.in(0).size(0), it.in(0).size(1), it.in(2).size(1)});
  return {embedded, shaped(element_type::INT32, amounts(1, it.in(0).size(0))), embedded};
}

inline tensors halve_last(const call& it) {
  amounts shape = it.shape(0);
  amount& last = shape[index_in(-1, shape.size())];
  last = last / 2;
  return {it.result(shape)};
}

inline tensors gather_quantized(const call& it) {
  amounts shape = it.shape(0);
  const auto axis = static_cast<std::ptrdiff_t>(index_in(it.number("gather_axis", 0), shape.size()));
  if (it.in(0).element == element_type::UINT8) shape.back() = shape.back() * (amount(8) / it.number("bits", 4));
  shape.insert(shape.erase(shape.begin() + axis), it.shape(1).begin(), it.shape(1).end());
  return {shaped(it.in(2).element, shape)};
}

}  // namespace flowpass::onnx_adapter::detail::rules
