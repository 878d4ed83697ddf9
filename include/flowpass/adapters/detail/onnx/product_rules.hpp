#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/onnx/call.hpp>

/// The shapes of matrix products.
namespace flowpass::onnx_adapter::detail::rules {

/// An operand of a product, after the transpositions that the node asks for.
inline amounts operand(const call& it, int slot, const char* transposes, const char* transposes_batch) {
  amounts shape = it.shape(slot);
  require(!shape.empty());
  if (shape.size() == 1) return shape;
  if (it.flag(transposes_batch)) std::rotate(shape.begin(), shape.begin() + 1, shape.end() - 1);
  if (it.flag(transposes)) std::swap(shape.back(), shape[shape.size() - 2]);
  return shape;
}

inline amounts left_operand(const call& it) { return operand(it, 0, "transA", "transBatchA"); }

inline amounts product_shape(const call& it, int right_slot) {
  const amounts left = left_operand(it);
  const amounts right = operand(it, right_slot, "transB", "transBatchB");
  const auto batch = [](const amounts& of) { return amounts(of.begin(), of.end() - (of.size() > 1 ? 2 : 1)); };
  amounts shape = broadcast(batch(left), batch(right));
  if (left.size() > 1) shape.push_back(left[left.size() - 2]);
  if (right.size() > 1) shape.push_back(right.back());
  return shape;
}

inline tensors product(const call& it) { return {it.result(product_shape(it, 1))}; }
inline tensors product_to_float(const call& it) { return {shaped(it.in(2).element, product_shape(it, 1))}; }

inline tensors quantized_gemm(const call& it) {
  return {shaped(it.has(8) ? it.in(8).element : int{element_type::FLOAT}, product_shape(it, 3))};
}

inline tensors packed_product(const call& it) {
  amounts shape = it.shape(0);
  shape[index_in(-1, shape.size())] = it.number(it.flag("transB", true) ? "N" : "K");
  return {it.result(shape)};
}

/// An Einsum with a letter for every axis. The axes under an ellipsis get the characters from 1 up, counted from the
/// last.
struct equation {
  std::vector<std::string> terms;
  std::string result;
  std::map<char, amount> sizes;
};

inline std::string spelled_out(std::string term, std::size_t hidden_axes) {
  const std::size_t ellipsis = term.find("...");
  if (ellipsis == std::string::npos) return term;
  require(hidden_axes < 32);
  term.erase(ellipsis, 3);
  for (std::size_t axis = 1; axis <= hidden_axes; ++axis) term.insert(ellipsis, 1, static_cast<char>(axis));
  return term;
}

/// Without an arrow, the result has the ellipsis and then the letters that occur once.
inline std::string implicit_result(const std::string& left) {
  std::string letters;
  for (const char letter : left) {
    if (letter >= 'A' && std::ranges::count(left, letter) == 1) letters += letter;
  }
  std::ranges::sort(letters);
  return "..." + letters;
}

inline equation equation_of(const call& it) {
  std::string text = it.text("equation");
  require(text.size() < 4096);
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  const std::string left = text.substr(0, arrow);
  equation made;
  std::size_t most_hidden = 0;
  for (std::size_t from = 0; from <= left.size();) {
    const std::size_t comma = std::min(left.find(',', from), left.size());
    const std::string term = left.substr(from, comma - from);
    const amounts& shape = it.shape(static_cast<int>(made.terms.size()));
    const std::size_t hidden = term.find("...") == std::string::npos ? 0 : shape.size() + 3 - term.size();
    const std::string& letters = made.terms.emplace_back(spelled_out(term, hidden));
    require(letters.size() == shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      amount& size = made.sizes.try_emplace(letters[axis], 1).first->second;
      size = broadcast(size, shape[axis]);
    }
    most_hidden = std::max(most_hidden, hidden);
    from = comma + 1;
  }
  made.result = spelled_out(arrow == std::string::npos ? implicit_result(left) : text.substr(arrow + 2), most_hidden);
  return made;
}

inline tensors einsum(const call& it) {
  const equation given = equation_of(it);
  tensor made = it.result({});
  for (const char letter : given.result) made.shape.push_back(given.sizes.at(letter));
  return {made};
}

}  // namespace flowpass::onnx_adapter::detail::rules
