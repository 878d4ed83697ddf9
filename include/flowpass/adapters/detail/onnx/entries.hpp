#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include <flowpass/adapters/detail/onnx/layout_rules.hpp>
#include <flowpass/adapters/detail/onnx/operators.hpp>

/// Computes the small tensors from which exporters make shapes, trip counts and conditions.
namespace flowpass::onnx_adapter::detail::entries {

/// The result of a Constant node.
inline tensor of_constant(const onnx::NodeProto& node) {
  if (node.attribute_size() != 1) return {};
  const onnx::AttributeProto& it = node.attribute(0);
  const auto listed = [](int element, const auto& numbers) {
    tensor made = shaped(element, amounts(1, numbers.size()));
    if (numbers.size() <= most_entries) made.entries = amounts_of(numbers);
    return made;
  };
  const auto single = [](int element, double number) {
    return tensor{.element = element, .has_shape = true, .entries = amounts(1, number)};
  };
  if (it.name() == "value_int") return single(element_type::INT64, static_cast<double>(it.i()));
  if (it.name() == "value_float") return single(element_type::FLOAT, it.f());
  if (it.name() == "value_ints") return listed(element_type::INT64, it.ints());
  if (it.name() == "value_floats") return listed(element_type::FLOAT, it.floats());
  if (it.name() == "value_string") return shaped(element_type::STRING, {});
  if (it.name() == "value_strings") return shaped(element_type::STRING, amounts(1, it.strings_size()));
  return it.has_sparse_tensor() ? tensor_of(it.sparse_tensor()) : tensor_of(it.t());
}

/// The entry at an index, which is broadcast.
inline amount entry_at(const tensor& from, const amounts& index) {
  if (!from.has_entries()) return {};
  require(index.size() >= from.shape.size());
  amount flat = 0;
  for (std::size_t axis = 0; axis < from.shape.size(); ++axis) {
    const amount& size = from.shape[axis];
    if (!size.is(1)) flat = flat * size + index[index.size() - from.shape.size() + axis];
  }
  return flat.known() ? from.entries[index_in(flat, from.entries.size())] : amount();
}

/// Gives the entry of a node's result at an index.
using entry_rule = amount (*)(const call&, const amounts& index);

inline amount shape(const call& it, const amounts& index) {
  const amount rank = static_cast<double>(it.shape(0).size());
  const amount start = rules::stretch_of(rank, it.number("start", 0), rank, 1).first;
  return it.shape(0)[index_in(start + index.at(0), it.shape(0).size())];
}

inline amount gather(const call& it, const amounts& index) {
  const auto axis = static_cast<std::ptrdiff_t>(index_in(it.number("axis", 0), it.shape(0).size()));
  require(index.size() + 1 == it.shape(0).size() + it.shape(1).size());
  const auto first = index.begin() + axis;
  const amount picked = entry_at(it.in(1), amounts(first, first + it.in(1).rank()));
  amounts from(index.begin(), first);
  from.push_back(picked.value < 0 ? picked + it.in(0).size(static_cast<int>(axis)) : picked);
  from.insert(from.end(), first + it.in(1).rank(), index.end());
  return entry_at(it.in(0), from);
}

inline amount slice(const call& it, const amounts& index) {
  const std::vector<rules::stretch> along = rules::stretches_of(it);
  amounts from = index;
  for (std::size_t axis = 0; axis < from.size(); ++axis)
    from[axis] = along.at(axis).first + from[axis] * along[axis].step;
  return entry_at(it.in(0), from);
}

inline amount concat(const call& it, const amounts& index) {
  const std::size_t axis = index_in(it.number("axis"), index.size());
  amounts from = index;
  int slot = 0;
  while (from[axis].value >= it.shape(slot).at(axis).value) from[axis] = from[axis] - it.shape(slot++)[axis];
  return entry_at(it.in(slot), from);
}

inline amount transpose(const call& it, const amounts& index) {
  amounts from(index.size());
  for (int axis = 0; const amount& position : index) {
    from[index_in(it.entry("perm", axis, -1 - axis), from.size())] = position;
    ++axis;
  }
  return entry_at(it.in(0), from);
}

inline amount where(const call& it, const amounts& index) {
  const amount condition = entry_at(it.in(0), index);
  return condition.known() ? entry_at(it.in(condition.is(0) ? 2 : 1), index) : amount();
}

inline amount copy(const call& it, const amounts& index) { return entry_at(it.in(0), index); }
inline amount size(const call& it, const amounts& /*index*/) { return it.in(0).elements(); }
inline amount range(const call& it, const amounts& index) {
  return it.in(0).scalar() + index.at(0) * it.in(2).scalar();
}

inline amount filler(const call& it, const amounts& /*index*/) {
  return it.has("value") ? tensor_of(attribute_of(*it.node, "value").t()).scalar() : amount(0);
}

inline amount product(const call& it, const amounts& /*index*/) {
  require(it.in(0).rank() == 1 && it.in(0).has_entries() && !it.flag("noop_with_empty_axes"));
  return product_of(it.in(0).entries);
}

inline amount unary(const call& it, const amounts& index) {
  const double given = entry_at(it.in(0), index).value;
  const std::string& type = it.node->op_type();
  if (std::isnan(given)) return {};
  if (type == "Not") return given == 0 ? 1 : 0;
  if (type == "Neg") return -given;
  if (type == "Abs") return std::abs(given);
  if (type == "Relu") return std::max(given, 0.0);
  if (type == "Sqrt") return std::sqrt(given);
  return type == "Floor" ? std::floor(given) : std::ceil(given);
}

inline bool holds(const std::string& type, double one, double other) {
  if (type == "And") return one != 0 && other != 0;
  if (type == "Or") return one != 0 || other != 0;
  if (one == other) return type.ends_with("Equal");
  return type.starts_with(one < other ? "Less" : "Greater");
}

inline amount comparison(const call& it, const amounts& index) {
  const amount one = entry_at(it.in(0), index);
  const amount other = entry_at(it.in(1), index);
  if (!(std::abs(one.value) <= 0x1p53) || !other.known()) return {};
  return holds(it.node->op_type(), one.value, other.value) ? 1 : 0;
}

inline amount calculated(const call& it, const amount& one, const amount& other) {
  const std::string& type = it.node->op_type();
  if (type == "Add") return one + other;
  if (type == "Sub") return one - other;
  if (type == "Mul") return one * other;
  if (type == "Div") return one / other;
  if (type == "Max") return greater_of(one, other);
  if (type == "Min") return lesser_of(one, other);
  if (type == "Pow") return std::pow(one.value, other.value);
  return it.flag("fmod") ? amount(std::fmod(one.value, other.value)) : one - rounded_down(one / other) * other;
}

inline amount arithmetic(const call& it, const amounts& index) {
  require(!it.has("broadcast"));
  amount result = entry_at(it.in(0), index);
  for (int slot = 1; it.has(slot); ++slot) result = calculated(it, result, entry_at(it.in(slot), index));
  return std::abs(result.value) > 0x1p53 ? amount() : result;
}

inline entry_rule entry_rule_for(const std::string& key) {
  static const std::unordered_map<std::string, entry_rule> table{{"Shape", shape},
                                                                 {"Size", size},
                                                                 {"Gather", gather},
                                                                 {"Slice", slice},
                                                                 {"Concat", concat},
                                                                 {"Transpose", transpose},
                                                                 {"Where", where},
                                                                 {"Cast", copy},
                                                                 {"CastLike", copy},
                                                                 {"Expand", copy},
                                                                 {"Range", range},
                                                                 {"ConstantOfShape", filler},
                                                                 {"ReduceProd", product},
                                                                 {"Not", unary},
                                                                 {"Neg", unary},
                                                                 {"Abs", unary},
                                                                 {"Relu", unary},
                                                                 {"Sqrt", unary},
                                                                 {"Floor", unary},
                                                                 {"Ceil", unary},
                                                                 {"And", comparison},
                                                                 {"Or", comparison},
                                                                 {"Equal", comparison},
                                                                 {"Less", comparison},
                                                                 {"LessOrEqual", comparison},
                                                                 {"Greater", comparison},
                                                                 {"GreaterOrEqual", comparison},
                                                                 {"Add", arithmetic},
                                                                 {"Sub", arithmetic},
                                                                 {"Mul", arithmetic},
                                                                 {"Div", arithmetic},
                                                                 {"Mod", arithmetic},
                                                                 {"Pow", arithmetic},
                                                                 {"Max", arithmetic},
                                                                 {"Min", arithmetic}};
  const auto found = table.find(key);
  return found == table.end() ? nullptr : found->second;
}

/// A number as a type of element holds it.
inline amount stored_as(int element, const amount& number) {
  if (element == element_type::BOOL) return number.known() ? amount(number.is(0) ? 0 : 1) : amount();
  if (element == element_type::FLOAT) return as_float(number);
  if (element == element_type::DOUBLE || !number.known()) return number;
  return element == element_type::INT32 && std::abs(number.value) > 0x1p31 ? amount()
                                                                           : amount(std::trunc(number.value));
}

inline amounts each_entry(const call& it, entry_rule rule, const tensor& result) {
  amounts made(static_cast<std::size_t>(result.elements().value));
  amounts index(result.shape.size(), 0);
  for (amount& entry : made) {
    entry = stored_as(result.element, rule(it, index));
    for (std::size_t axis = index.size(); axis-- > 0;) {
      if (++index[axis].value < result.shape[axis].value) break;
      index[axis] = 0;
    }
  }
  return made;
}

/// Deals a list out among the results of a Split.
inline void deal(const amounts& list, tensors& results) {
  auto next = list.begin();
  for (tensor& result : results) {
    if (!(result.elements().value <= static_cast<double>(list.end() - next))) return;
    result.entries.assign(next, next + static_cast<std::ptrdiff_t>(result.elements().value));
    next += std::ssize(result.entries);
  }
}

/// Gives entries to the results of a node, whose shapes are inferred already.
inline void follow(const call& it, tensors& results) {
  if (results.empty() || !is_followed(results[0].element) || !(results[0].elements().value <= most_entries)) return;
  const std::string key = key_of(*it.node);
  const bool has_source = key == "Shape" || key == "Size" || key == "Concat" || it.in(0).has_entries();
  if (!has_source) return;
  if (is_view(*it.node)) results[0].entries = it.in(0).entries;
  if (key == "Split" && it.in(0).rank() == 1) deal(it.in(0).entries, results);
  if (const entry_rule rule = entry_rule_for(key)) results[0].entries = attempt(each_entry, it, rule, results[0]);
}

}  // namespace flowpass::onnx_adapter::detail::entries
