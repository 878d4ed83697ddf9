#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/core/facts.hpp>
#include <flowpass/core/reason.hpp>
#include <flowpass/detail/outlet_table.hpp>

namespace flowpass {

/// One output of one node.
struct value {
  node_id maker = no_id;
  int output = 0;

  constexpr bool operator==(const value&) const = default;
};

/// As the number of an output: the bytes that a node needs only while it runs.
inline constexpr int scratch = -1;

/// As the number of an output: there is none.
inline constexpr int no_output = -2;

/// A node reads or writes one of `storage_facts::names`.
struct name_use {
  node_id node = no_id;
  std::uint32_t name = no_id;
  bool writes = false;
};

/// An order that reads and writes need, and that no other edge gave.
struct dependency {
  node_id earlier = no_id;
  node_id later = no_id;
  reason why = reason::none;
  value storage = {};          ///< The output that made the storage at stake...
  std::uint32_t name = no_id;  ///< ...or else which of `storage_facts::names` is.
  edge_id edge = no_id;        ///< The edge out of `earlier` that was added for it.
};

/// As an input slot: the output is no view.
inline constexpr int no_view = -1;

/// The views and names that the user's nodes declare, and the dependencies that came of them.
class storage_facts {
 public:
  static constexpr int all_outputs = -1;

  std::vector<label> names;
  std::vector<name_use> name_uses;
  std::vector<dependency> dependencies;  ///< By rising `edge`. A later pass may have replaced the edge.

  [[nodiscard]] constexpr bool has_views() const { return !inputs_.empty(); }

  /// The dependency that an edge was added for, or null.
  [[nodiscard]] constexpr const dependency* dependency_on(edge_id edge) const {
    const auto found = std::ranges::lower_bound(dependencies, edge, {}, &dependency::edge);
    return found != dependencies.end() && found->edge == edge ? &*found : nullptr;
  }

  /// The slot that an output is declared a view of, or `no_view`.
  [[nodiscard]] constexpr int viewed_input(node_id node, int output) const {
    std::uint32_t found = outputs_.find(node, output);
    if (found == no_id) found = outputs_.find(node, all_outputs);
    return found == no_id ? no_view : inputs_[found];
  }

  /// True if some output is declared a view of the slot.
  [[nodiscard]] constexpr bool is_viewed(node_id node, int input) const { return viewed_.find(node, input) != no_id; }

  /// Each node and slot of which that holds, by `at` from 0 to `viewed_count()`.
  [[nodiscard]] constexpr std::pair<node_id, int> viewed(std::uint32_t at) const {
    return {viewed_.source_of(at), viewed_.output_of(at)};
  }
  [[nodiscard]] constexpr std::uint32_t viewed_count() const { return viewed_.size(); }

  /// False if the output is a view of another input already.
  constexpr bool add_view(node_id node, view_facts view) {
    const std::uint32_t number = outputs_.intern(node, view.output);
    if (number == inputs_.size()) inputs_.push_back(view.input);
    viewed_.intern(node, view.input);
    return inputs_[number] == view.input;
  }

 private:
  detail::outlet_table outputs_;
  std::vector<int> inputs_;  ///< For each of `outputs_`.
  detail::outlet_table viewed_;
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
