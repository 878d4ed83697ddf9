#pragma once

#include <utility>

namespace flowpass::detail {

/// How the code behind an entry asks what no table could hold, such as the time of any transfer. It hides the type of
/// a callable, and unlike std::function it works in constant evaluation.
template <class Answer, class... Arguments>
class callback {
 public:
  constexpr virtual Answer operator()(Arguments... arguments) const = 0;

  /// The callback that calls `F`.
  template <class F>
  class to;

 protected:
  constexpr callback() = default;
  constexpr callback(const callback&) = default;
  constexpr callback& operator=(const callback&) = default;
  constexpr ~callback() = default;
};

template <class Answer, class... Arguments>
template <class F>
class callback<Answer, Arguments...>::to final : public callback<Answer, Arguments...> {
 public:
  constexpr explicit to(F function) : function_(std::move(function)) {}

  constexpr Answer operator()(Arguments... arguments) const override { return function_(arguments...); }

 private:
  F function_;
};

template <class Callback, class F>
constexpr auto make_callback(F function) {
  return typename Callback::template to<F>(std::move(function));
}

}  // namespace flowpass::detail
