#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <onnx/onnx_pb.h>

#include <flowpass/adapters/detail/onnx/amounts.hpp>

namespace flowpass::onnx_adapter::detail {

using element_type = onnx::TensorProto;

/// Only small tensors decide shapes, so only their entries are followed.
inline constexpr double most_entries = 512;

/// What is known about a value.
struct tensor {
  int element = 0;
  bool has_shape = false;
  amounts shape = {};
  amounts entries = {};
  std::shared_ptr<const onnx::TypeProto> container = {};  ///< The type of what is no tensor, such as a sequence.

  [[nodiscard]] bool is_typed() const { return element != 0 || container; }
  [[nodiscard]] bool is_sized() const { return container || (element != 0 && elements().known()); }
  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] amount elements(std::size_t from = 0) const { return has_shape ? product_of(shape, from) : amount(); }
  [[nodiscard]] bool has_entries() const { return elements().is(static_cast<double>(entries.size())); }
  [[nodiscard]] amount scalar() const { return has_entries() && entries.size() == 1 ? entries[0] : amount(); }

  /// A negative axis counts from the end.
  [[nodiscard]] amount size(int axis) const {
    if (axis < -rank() || axis >= rank()) return {};
    return shape[static_cast<std::size_t>(axis < 0 ? axis + rank() : axis)];
  }
};

using tensors = std::vector<tensor>;

inline tensor shaped(int element, amounts shape) {
  return {.element = element, .has_shape = true, .shape = std::move(shape)};
}

/// What holds of a value that is one or the other.
inline tensor either(const tensor& one, const tensor& other) {
  if (one.container && other.container && one.container->SerializeAsString() == other.container->SerializeAsString()) {
    return one;
  }
  if (one.element != other.element) return {};
  if (!one.has_shape || !other.has_shape || one.rank() != other.rank()) return {.element = one.element};
  tensor made = shaped(one.element, one.shape);
  for (std::size_t axis = 0; axis < made.shape.size(); ++axis) {
    if (one.shape[axis] != other.shape[axis]) made.shape[axis] = {};
  }
  if (one.entries == other.entries) made.entries = one.entries;
  return made;
}

inline double element_bytes(int element) {
  using is = element_type;
  // The types from 21 on are newer than ONNX 1.12: three of four bits, and two of two.
  static const std::map<int, double> widths{
      {is::FLOAT, 4},    {is::UINT16, 2}, {is::INT16, 2},  {is::INT32, 4},  {is::INT64, 8},     {is::FLOAT16, 2},
      {is::DOUBLE, 8},   {is::UINT32, 4}, {is::UINT64, 8}, {is::STRING, 8}, {is::COMPLEX64, 8}, {is::COMPLEX128, 16},
      {is::BFLOAT16, 2}, {21, 0.5},       {22, 0.5},       {23, 0.5},       {25, 0.25},         {26, 0.25}};
  const auto found = widths.find(element);
  return found == widths.end() ? 1 : found->second;
}

/// A container only refers to its tensors.
inline amount bytes_in(const tensor& it) {
  return it.container ? amount(0) : rounded_up(it.elements() * element_bytes(it.element));
}

/// The bytes that a value needs in an arena. Those of a container and of strings are not known.
inline amount room_for(const tensor& value) {
  return value.element == 0 || value.element == element_type::STRING ? amount() : bytes_in(value);
}

/// The tensor type that a type is or holds, or null.
inline onnx::TypeProto::Tensor* tensor_in(onnx::TypeProto& type) {
  onnx::TypeProto* it = &type;
  while (it->has_sequence_type() || it->has_optional_type()) {
    it = it->has_sequence_type() ? it->mutable_sequence_type()->mutable_elem_type()
                                 : it->mutable_optional_type()->mutable_elem_type();
  }
  return it->has_tensor_type() ? it->mutable_tensor_type() : nullptr;
}

inline tensor container_of(onnx::TypeProto type) {
  onnx::TypeProto::Tensor* inner = tensor_in(type);
  const bool is_known = inner != nullptr ? inner->elem_type() != 0
                                         : type.has_map_type() || type.has_sparse_tensor_type() ||
                                               type.sequence_type().elem_type().has_map_type();
  if (!is_known) return {};
  for (int axis = 0; inner != nullptr && axis < inner->shape().dim_size(); ++axis) {
    if (inner->shape().dim(axis).dim_value() < 0) inner->mutable_shape()->mutable_dim(axis)->clear_dim_value();
  }
  return {.container = std::make_shared<const onnx::TypeProto>(std::move(type))};
}

/// The same rank and names of dimensions, but no numbers.
inline tensor without_sizes(tensor it) {
  it.entries.clear();
  for (amount& size : it.shape) size = size.known() ? amount() : size;
  if (!it.container) return it;
  onnx::TypeProto type = *it.container;
  onnx::TypeProto::Tensor* inner = tensor_in(type);
  for (int axis = 0; inner != nullptr && axis < inner->shape().dim_size(); ++axis) {
    inner->mutable_shape()->mutable_dim(axis)->clear_dim_value();
  }
  return container_of(std::move(type));
}

/// Some exporters write -1, `?` or `None` for a size that has no name.
inline amount size_in(const onnx::TensorShapeProto::Dimension& it) {
  if (it.has_dim_value() && it.dim_value() >= 0) return static_cast<double>(it.dim_value());
  return it.dim_param() == "?" || it.dim_param() == "None" ? amount() : amount::named(it.dim_param());
}

inline tensor tensor_of(const onnx::TypeProto& type) {
  if (!type.has_tensor_type()) return container_of(type);
  tensor made{.element = type.tensor_type().elem_type(), .has_shape = type.tensor_type().has_shape()};
  for (const auto& it : type.tensor_type().shape().dim()) made.shape.push_back(size_in(it));
  return made;
}

inline std::int64_t as_integer(double number) {
  if (number >= 0x1p63) return std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::max(number, -0x1p63));
}

inline onnx::TypeProto type_of(const tensor& it) {
  if (it.container) return *it.container;
  onnx::TypeProto type;
  type.mutable_tensor_type()->set_elem_type(it.element);
  if (!it.has_shape) return type;
  onnx::TensorShapeProto& shape = *type.mutable_tensor_type()->mutable_shape();
  for (const amount& size : it.shape) {
    auto& dimension = *shape.add_dim();
    if (size.known()) dimension.set_dim_value(as_integer(size.value));
    if (!size.symbol.empty()) dimension.set_dim_param(size.symbol);
  }
  return type;
}

inline amounts amounts_of(const auto& numbers) {
  amounts made;
  made.reserve(static_cast<std::size_t>(numbers.size()));
  for (const auto number : numbers) made.emplace_back(static_cast<double>(number));
  return made;
}

/// The numbers in little-endian bytes, or if there are none those that are `listed`.
template <class Number, class Bits>
amounts decoded(const std::string& raw, const auto& listed) {
  if (raw.empty()) return amounts_of(listed);
  std::vector<Number> numbers(raw.size() / sizeof(Bits));
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    std::uint64_t bits = 0;
    for (std::size_t byte = sizeof(Bits); byte-- > 0;) {
      bits = bits << 8U | static_cast<unsigned char>(raw[at * sizeof(Bits) + byte]);
    }
    numbers[at] = std::bit_cast<Number>(static_cast<Bits>(bits));
  }
  return amounts_of(numbers);
}

inline amounts entries_in(const onnx::TensorProto& it) {
  switch (it.data_type()) {
    case element_type::INT64:
      return decoded<std::int64_t, std::uint64_t>(it.raw_data(), it.int64_data());
    case element_type::INT32:
      return decoded<std::int32_t, std::uint32_t>(it.raw_data(), it.int32_data());
    case element_type::BOOL:
      return decoded<std::uint8_t, std::uint8_t>(it.raw_data(), it.int32_data());
    case element_type::FLOAT:
      return decoded<float, std::uint32_t>(it.raw_data(), it.float_data());
    case element_type::DOUBLE:
      return decoded<double, std::uint64_t>(it.raw_data(), it.double_data());
    default:
      return {};
  }
}

/// True of the types that `entries_in` reads.
inline bool is_followed(int element) {
  return element == element_type::INT64 || element == element_type::INT32 || element == element_type::BOOL ||
         element == element_type::FLOAT || element == element_type::DOUBLE;
}

inline tensor tensor_of(const onnx::TensorProto& weight) {
  tensor made = shaped(weight.data_type(), amounts_of(weight.dims()));
  for (amount& size : made.shape) size = size.value < 0 ? amount() : size;
  const bool is_small = made.elements().value <= most_entries && weight.ByteSizeLong() < 16384;
  if (is_small) made.entries = entries_in(weight);
  return made;
}

inline tensor tensor_of(const onnx::SparseTensorProto& weight) {
  return shaped(weight.values().data_type(), amounts_of(weight.dims()));
}

/// All its entries must be known.
inline onnx::TensorProto weight_of(const tensor& it) {
  onnx::TensorProto made;
  made.set_data_type(it.element);
  for (const amount& size : it.shape) made.add_dims(as_integer(size.value));
  for (const amount& entry : it.entries) {
    if (it.element == element_type::INT64) {
      made.add_int64_data(as_integer(entry.value));
    } else if (it.element == element_type::FLOAT) {
      made.add_float_data(static_cast<float>(entry.value));
    } else if (it.element == element_type::DOUBLE) {
      made.add_double_data(entry.value);
    } else {
      made.add_int32_data(static_cast<std::int32_t>(as_integer(entry.value)));
    }
  }
  return made;
}

}  // namespace flowpass::onnx_adapter::detail
