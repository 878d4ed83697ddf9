#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <optional>
#include <utility>

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass {

/// Edits a graph. It can be read as a plan can, and `finish` makes it one.
template <handle Node>
class rewriter : public plan<Node, basic_rewriter> {
 public:
  /// Copies the graph only if another plan shares it.
  constexpr explicit rewriter(plan<Node> source)
      : plan<Node, basic_rewriter>(detail::access::handles(source), std::move(detail::access::state(source))) {}
  constexpr rewriter(rewriter&&) = default;

  /// The edited plan, or the error that `validate` would give for it. At worst it has the complexity of `validate`.
  constexpr result<plan<Node>, Node> finish() && {
    if (const std::optional<error<node_id>> found = this->check()) return this->named(*found);
    this->settle();
    return detail::access::make<plan<Node>>(std::move(this->handles_), std::move(this->state_));
  }
};

/// A rewriter for any graph, which it validates. It moves from a temporary plan, and leaves a named one as it is. Its
/// errors and complexity are those of `validate`, and copying a plan takes linear time.
template <graph Graph>
constexpr result<rewriter<node_t<Graph>>, node_t<Graph>> rewrite(Graph&& input) {
  if constexpr (detail::is_result<std::remove_cvref_t<Graph>>) {
    if (!input) return input.error();
    return rewrite(*std::forward<Graph>(input));
  } else if constexpr (detail::planned<Graph>) {
    if (input.records().keeps_cycles) return detail::open(input).error();
    return rewriter<node_t<Graph>>(std::forward<Graph>(input));
  } else {
    auto source = detail::open(input);
    if (!source) return source.error();
    return rewriter<node_t<Graph>>(std::move(*source));
  }
}

/// The same, but first it hands on the error of any of a pass's other arguments that is a `result`.
template <graph Graph, class... Others>
  requires(sizeof...(Others) > 0)
constexpr result<rewriter<node_t<Graph>>, node_t<Graph>> rewrite(Graph&& input,
                                                                 [[maybe_unused]] const Others&... others) {
  if constexpr ((detail::is_result<Others> || ...)) {
    if (const auto failed = detail::first_error<node_t<Graph>>(input, others...)) return *failed;
  }
  return rewrite(std::forward<Graph>(input));
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
