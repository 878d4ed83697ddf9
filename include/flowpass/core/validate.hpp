#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <flowpass/core/describer.hpp>

namespace flowpass {
namespace detail {

/// Any graph as a valid plan.
template <graph Graph>
constexpr plan_result<Graph> open(const Graph& input) {
  auto source = numbered(input);
  if (!source || (planned<Graph> && !source->records().keeps_cycles)) return source;
  if (const std::optional<problem> found = find_flow_fault(*source)) return source->named(*found);
  return source;
}

/// The same, but first it hands on the error of any of a pass's other arguments that is a `result`.
template <graph Graph, class... Others>
  requires(sizeof...(Others) > 0)
constexpr plan_result<Graph> open(const Graph& input, [[maybe_unused]] const Others&... others) {
  if constexpr ((is_result<Others> || ...)) {
    if (const auto failed = first_error<node_t<Graph>>(input, others...)) return *failed;
  }
  return detail::open(input);
}

}  // namespace detail

/// Checks handles, input slots, roles, channels, cycles and frames, as every pass does first, and returns a plan, which
/// saves later passes from looking the handles up again. Its only edits are those of `infer_dependencies`, and without
/// writes it takes linear time. A plan is only shared. An error names the first broken rule that it finds, of those
/// under "Valid graphs" in docs/meaning.md, or is `unkept_dependency` or `too_many_dependencies`.
template <graph Graph>
constexpr plan_result<Graph> validate(const Graph& input) {
  auto source = detail::open(input);
  if (source && !detail::planned<Graph>) detail::access::state(*source)->make_room();
  return source;
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
