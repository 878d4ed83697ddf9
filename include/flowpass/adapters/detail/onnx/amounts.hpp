#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <string>
#include <vector>

namespace flowpass::onnx_adapter::detail {

/// A size, or an entry of a small tensor. One that is not known is NaN, so it spreads through arithmetic, and no
/// number in a model can cause an overflow. Integers are exact up to 2^53.
struct amount {
  double value = std::numeric_limits<double>::quiet_NaN();
  std::string symbol = {};  ///< The model's name for it, if it is not known.

  amount() = default;
  amount(double number) {  // NOLINT(google-explicit-constructor): it is a number.
    if (std::isfinite(number)) value = number;
  }

  static amount named(const std::string& name) {
    amount made;
    made.symbol = name;
    return made;
  }

  [[nodiscard]] bool known() const { return !std::isnan(value); }
  [[nodiscard]] bool is(double number) const { return value == number; }
  [[nodiscard]] double value_or(double otherwise) const { return known() ? value : otherwise; }

  /// True if the same is known of both.
  bool operator==(const amount& other) const {
    return known() ? is(other.value) : !other.known() && symbol == other.symbol;
  }

  friend amount operator+(const amount& one, const amount& other) {
    if (one.is(0)) return other;
    return other.is(0) ? one : amount(one.value + other.value);
  }
  friend amount operator-(const amount& one, const amount& other) {
    return other.is(0) ? one : amount(one.value - other.value);
  }
  friend amount operator*(const amount& one, const amount& other) {
    if (one.is(1)) return other;
    return other.is(1) ? one : amount(one.value * other.value);
  }
  friend amount operator/(const amount& one, const amount& other) {
    if (other.is(0)) return {};
    return other.is(1) ? one : amount(one.value / other.value);
  }
};

using amounts = std::vector<amount>;

inline amount rounded_down(const amount& it) { return it.known() ? amount(std::floor(it.value)) : it; }
inline amount rounded_up(const amount& it) { return it.known() ? amount(std::ceil(it.value)) : it; }
inline amount truncated(const amount& it) { return it.known() ? amount(std::trunc(it.value)) : it; }

inline amount greater_of(const amount& one, const amount& other) {
  return one.known() && other.known() ? amount(std::max(one.value, other.value)) : amount();
}

inline amount lesser_of(const amount& one, const amount& other) {
  return one.known() && other.known() ? amount(std::min(one.value, other.value)) : amount();
}

/// As a 32-bit float holds it.
inline amount as_float(const amount& it) {
  if (!it.known()) return it;
  return std::abs(it.value) > std::numeric_limits<float>::max() ? amount() : amount(static_cast<float>(it.value));
}

inline amount product_of(const amounts& factors, std::size_t from = 0) {
  amount product = 1;
  for (std::size_t at = from; at < factors.size(); ++at) product = product * factors[at];
  return product;
}

inline bool all_known(const amounts& list) { return std::ranges::all_of(list, &amount::known); }

inline amount broadcast(const amount& one, const amount& other) {
  if (one.is(1)) return other;
  if (other.is(1) || one == other) return one;
  if (one.known() == other.known()) return {};
  return one.known() ? one : other;
}

inline amounts broadcast(amounts one, amounts other) {
  if (one.size() < other.size()) one.swap(other);
  const std::size_t extra = one.size() - other.size();
  for (std::size_t at = 0; at < other.size(); ++at) one[extra + at] = broadcast(one[extra + at], other[at]);
  return one;
}

}  // namespace flowpass::onnx_adapter::detail
