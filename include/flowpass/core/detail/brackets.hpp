#pragma once

// In a plan an owner stands for the end of its bodies, and no edge says that they wait for its inputs. Brackets are
// nodes of no cost that do say so, which lets a pass that times or orders nodes take the edges for the whole truth.
//
// An owner's start reads its inputs, in their order, and then its captures, and comes before all that is inside. The
// end of a body reads what that gives to the owner, and comes after all that is in it.

#include <flowpass/detail/macros_off.hpp>

#include <flowpass/core/validate.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY shared_ptr<plan_state> bracketed_state(const basic_plan& source);

/// As `open`, and with brackets round the bodies.
template <graph Graph, class... Others>
constexpr plan_result<Graph> open_to_run(const Graph& input, const Others&... others) {
  auto source = detail::open(input, others...);
  if (source && source->records().has_bodies() && !source->records().bodies.has_brackets)
    access::state(*source) = bracketed_state(*source);
  return source;
}

}  // namespace flowpass::detail

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/brackets/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
