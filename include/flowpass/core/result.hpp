#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <type_traits>
#include <utility>

#include <flowpass/core/detail/fault_text.hpp>
#include <flowpass/core/error.hpp>
#include <flowpass/detail/id_table.hpp>
#include <flowpass/detail/stop.hpp>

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

/// Writes an error to standard error. A handle is shown if it is an integer or a string, in printable ASCII.
template <class Node>
struct last_words {
  const error<Node>& why;

  static void text(std::string_view piece) {
    for (const char letter : piece) std::fputc(letter >= ' ' && letter <= '~' ? letter : '?', stderr);
  }
  static void number(std::int64_t value) { std::fprintf(stderr, "%lld", static_cast<long long>(value)); }
  void culprit([[maybe_unused]] std::size_t which) const {
    text("'");
    if constexpr (detail::text<Node>) {
      text(text_of(why.nodes[which]));
    } else if constexpr (std::is_integral_v<Node>) {
      number(static_cast<std::int64_t>(why.nodes[which]));
    } else {
      text("...");
    }
    text("'");
  }

  [[noreturn, gnu::noinline]] void say() const {
    text("flowpass: the value of a result was taken, but it is an error: ");
    spell(pattern_of(why.what), why.nodes.size(), why.number, why.step, *this);
    std::fputc('\n', stderr);
    std::abort();
  }
};

/// A value that is itself true or false, as a verdict is. A number is not: nobody takes its result for a test of it.
template <class Value>
concept yes_or_no = std::same_as<Value, bool> || (std::is_class_v<Value> && std::is_constructible_v<bool, Value>);

}  // namespace detail

/// The value of a `result` that has nothing to say but that all went well.
struct done {};

/// A value, or the error that prevented it. Taking the value of an error prints it and aborts, or at compile time names
/// the fault. A temporary result gives values and never references, so nothing taken from it can dangle.
template <class Value, class Node>
class [[nodiscard]] result {
 public:
  constexpr result(Value&& value) : value_(std::move(value)) {}
  // Cold, so that a compiler spends little on the many paths that only hand an error on.
  [[gnu::cold, gnu::noinline]] constexpr result(const flowpass::error<Node>& why) : error_(why) {}

  [[nodiscard]] constexpr bool has_value() const { return value_.has_value(); }

  /// The same, but not where the value is a bool or a verdict, which the test would seem to be of.
  constexpr explicit operator bool() const
    requires(!detail::yes_or_no<Value>)
  {
    return has_value();
  }
  explicit operator bool() const = delete;  // Test .value() for the answer, or .has_value() for an error.

  [[nodiscard]] constexpr const Value& value() const& { return checked(*this); }
  [[nodiscard]] constexpr Value& value() & { return checked(*this); }
  [[nodiscard]] constexpr Value value() && { return std::move(checked(*this)); }
  constexpr void value() &&
    requires std::same_as<Value, done>
  {
    checked(*this);
  }
  [[nodiscard]] constexpr Value value() const&& { return checked(*this); }
  constexpr const Value& operator*() const& { return value(); }
  constexpr Value& operator*() & { return value(); }
  constexpr Value operator*() && { return std::move(value()); }
  constexpr Value operator*() const&& { return value(); }
  constexpr const Value* operator->() const& { return &value(); }
  constexpr Value* operator->() & { return &value(); }
  const Value* operator->() const&& = delete;  // It would dangle: write .value(). in place of ->

  /// The result of `place`, `stages`, `cluster` or `coarsen` answers as its value does, so another pass takes it as a
  /// `device_of` or `cluster_of`, and hands its error on.
  template <std::same_as<Value> Map = Value>
    requires std::invocable<const Map&, const Node&>
  constexpr auto operator()(const Node& node) const {
    return value()(node);
  }

  /// Requires that there is no value.
  [[nodiscard]] constexpr const flowpass::error<Node>& error() const& {
    detail::require(!has_value(), "the error of a result was taken, but it has a value");
    return error_;
  }
  [[nodiscard]] constexpr flowpass::error<Node> error() const&& { return error(); }

 private:
  template <class Self>
  static constexpr auto& checked(Self& self) {
    if (self.value_.has_value()) return *self.value_;
    detail::stop_at(self.error_.what, std::make_integer_sequence<int, static_cast<int>(last_fault) + 1>{});
    detail::last_words<Node>{self.error_}.say();
  }

  std::optional<Value> value_;
  flowpass::error<Node> error_;
};

namespace detail {

/// An argument that the user may also give as the `result` of a pass, without the result round it.
template <class Argument>
constexpr const Argument& without_result(const Argument& argument) {
  return argument;  // NOLINT(bugprone-return-const-ref-from-parameter): it is a parameter of the pass that calls this.
}
template <class Value, class Node>
constexpr const Value& without_result(const result<Value, Node>& argument) {
  return argument.value();
}

template <class Argument>
using without_result_t = std::remove_cvref_t<decltype(detail::without_result(std::declval<const Argument&>()))>;

/// The error of the first argument that is a `result` and has no value.
template <class Node, class... Arguments>
constexpr std::optional<error<Node>> first_error(const Arguments&... arguments) {
  std::optional<error<Node>> found;
  const auto note = [&found]<class Argument>([[maybe_unused]] const Argument& argument) {
    if constexpr (!std::same_as<Argument, without_result_t<Argument>>) {
      if (!found && !argument.has_value()) found = argument.error();
    }
  };
  (note(arguments), ...);
  return found;
}

}  // namespace detail

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
