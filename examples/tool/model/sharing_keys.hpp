#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <flowpass/core/error.hpp>

#include "model/graph.hpp"
#include "model/key_shapes.hpp"

/// The keys that say what nodes take from each other while they run: `share`, `uses` and `limits`.
namespace tool {

/// So much of each thing. The names are in the pool.
using amounts = std::vector<std::pair<std::string_view, double>>;

/// What a `share` says: a number from 0 to 1.
std::optional<double> fraction_in(const value& given);

/// What a `uses` or `limits` says: an object of numbers from 0, or text such as `link=1,cores=4`. Where
/// `takes_bare_names`, a name alone is one of that thing, also in a list.
std::optional<amounts> amounts_in(const value& given, bool takes_bare_names = false);

/// What the nodes of a graph use, and how much there is.
class limited_things {
 public:
  /// The `overrides` go before the graph's own `limits`.
  limited_things(const graph& source, const amounts& overrides);

  /// A name alone may be anything, so it counts only where something has a limit.
  [[nodiscard]] amounts uses_of(node_index index) const;
  [[nodiscard]] std::optional<double> limit_on(std::string_view name) const;

  /// As the library's options. They refer to this.
  [[nodiscard]] auto uses() const {
    return [this](node_index index) { return uses_of(index); };
  }
  [[nodiscard]] auto limits() const {
    return [this](std::string_view name) { return limit_on(name); };
  }

  /// Throws a `failure` that has the thing's name, if the error is about one.
  void explain(const flowpass::error<node_index>& why) const;

 private:
  const graph* source_;
  std::unordered_map<std::string_view, double> limits_;
};

/// As the library's option `share`.
inline auto share_in(const graph& source) {
  return [&source](node_index index) { return fraction_in(source.nodes[index].attributes.get("share")).value_or(0); };
}

/// For a command whose times leave out those of these keys that are not among the `known`.
std::string note_on_ignored_sharing(const graph& source, const keys_in_use& known);

/// For a command that knows limits: says which of the `overrides`, or that names with no amount, had no effect.
std::string note_on_idle_limits(const graph& source, const amounts& overrides);

}  // namespace tool
