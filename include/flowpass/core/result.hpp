#pragma once

#include <cstdlib>
#include <optional>
#include <type_traits>
#include <utility>

#include <flowpass/core/error.hpp>

namespace flowpass {
namespace detail {

/// Not constexpr, so a compiler that gets here stops and prints this name with the fault in it.
template <fault What>
[[noreturn]] void the_result_is_the_error() {
  std::abort();
}

template <int... Faults>
constexpr void stop_at(fault what, std::integer_sequence<int, Faults...> /*all*/) {
  if (std::is_constant_evaluated())
    ((what == static_cast<fault>(Faults) ? the_result_is_the_error<static_cast<fault>(Faults)>() : void()), ...);
}

}  // namespace detail

/// A value, or the error that prevented it. Taking the value of an error aborts, or at compile time names the fault.
template <class Value, class Node>
class [[nodiscard]] result {
 public:
  constexpr result(Value&& value) : value_(std::move(value)) {}
  constexpr result(flowpass::error<Node> why) : error_(std::move(why)) {}

  [[nodiscard]] constexpr bool has_value() const { return value_.has_value(); }
  constexpr explicit operator bool() const { return has_value(); }

  [[nodiscard]] constexpr const Value& value() const& { return checked(*this); }
  [[nodiscard]] constexpr Value& value() & { return checked(*this); }
  [[nodiscard]] constexpr Value value() && { return std::move(checked(*this)); }
  constexpr const Value& operator*() const& { return value(); }
  constexpr Value& operator*() & { return value(); }
  constexpr Value operator*() && { return std::move(value()); }
  constexpr const Value* operator->() const { return &value(); }
  constexpr Value* operator->() { return &value(); }

  /// Requires that there is no value.
  [[nodiscard]] constexpr const flowpass::error<Node>& error() const {
    if (has_value()) std::abort();
    return error_;
  }

 private:
  template <class Self>
  static constexpr auto& checked(Self& self) {
    if (self.value_.has_value()) return *self.value_;
    detail::stop_at(self.error_.what, std::make_integer_sequence<int, static_cast<int>(last_fault) + 1>{});
    std::abort();
  }

  std::optional<Value> value_;
  flowpass::error<Node> error_;
};

}  // namespace flowpass
