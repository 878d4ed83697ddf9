#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/graph.hpp"

/// The keys that say what nodes take from each other while they run: `share`, `uses` and `limits`.
namespace tool {

/// So much of each thing. The names are in the pool.
using amounts = std::vector<std::pair<std::string_view, double>>;

/// What a `share` says: a number from 0 to 1.
std::optional<double> fraction_in(const value& given);

/// What a `uses` or `limits` says: an object of numbers from 0, or text such as `link=1,cores=4`. Where
/// `takes_bare_names`, a name alone is one of that thing, also in a list.
std::optional<amounts> amounts_in(const value& given, bool takes_bare_names = false);

/// The graph's `limits`, and after them those that override them.
amounts limits_in(const graph& source, const amounts& overrides);

/// What one node uses. A name alone may be anything, so it counts only where something has a limit.
amounts uses_of(const node& user, bool has_limits);

/// As the library's option `share`.
inline auto share_in(const graph& source) {
  return [&source](node_index index) { return fraction_in(source.nodes[index].attributes.get("share")).value_or(0); };
}

/// For a command whose times leave out those of these keys that are not among the `known`.
std::string note_on_ignored_sharing(const graph& source, const std::vector<key>& known);

}  // namespace tool
