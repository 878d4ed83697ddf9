#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <flowpass/core/facts.hpp>

#include "model/attributes.hpp"

namespace tool {

/// A position in `graph::nodes`. This is the handle that the library is given.
using node_index = std::uint32_t;

/// An amount, exact if it is an integer that fits.
using number = std::variant<std::int64_t, double>;

double as_double(const number& amount);

/// The value of a number's text.
number number_in(std::string_view text);

/// The fields after `attributes` are read from it by `read_keys`, which also checks what the functions read.
struct node {
  attribute_list attributes;

  value id = {};
  flowpass::role role = flowpass::role::ordinary;
  bool pure = false;
  bool keep = false;
  bool loop_invariant = false;
  bool must_compile = false;
  bool reads_shape_only = false;
  bool fusible = false;
  bool has_storage_keys = false;

  /// Null if it is not placed. In a body it is the owner's.
  [[nodiscard]] const value& device() const {
    const value& own = attributes.get("device");
    return own.is_null() ? attributes.get(inherited_device_key) : own;
  }
  [[nodiscard]] std::optional<value> cluster() const;
  [[nodiscard]] std::optional<bool> taken() const;
  [[nodiscard]] std::optional<int> trips() const;
  /// Null, a number, or an object with a number for each device.
  [[nodiscard]] const value& cost() const;
  /// Gives it a cost that is never written.
  void override_cost(const value& cost) { attributes.set("cost from elsewhere", cost); }
};

/// The fields after `attributes` are read from it, by `read_keys`.
struct edge {
  static constexpr int no_yield = -1;

  node_index source = 0;
  node_index target = 0;
  attribute_list attributes = {};

  int output = 0;
  int input = flowpass::next_input;
  int yields = no_yield;
  std::optional<bool> writes = {};
  bool is_data = false;
  bool has_own_value = false;  ///< It has `bytes` alone, so its `output` is one that no other edge reads.
  bool keep = false;
  bool from_host = false;
  bool to_host = false;
  bool must_be_constant = false;
  std::uint8_t source_place = 0;  ///< How many attributes stand before each end, in a format that mixes them.
  std::uint8_t target_place = 0;
  bool has_target_first = false;

  [[nodiscard]] double bytes() const;
  /// 0 unless it is a number.
  [[nodiscard]] double delay() const;
};

/// What a node says about bodies: those that it owns, and the one that it is in.
struct body_keys {
  flowpass::body_kind bodies = flowpass::body_kind::none;
  std::optional<int> carries = {};
  std::optional<int> trips = {};
  std::optional<int> taken = {};
  std::optional<node_index> owner = {};
  int body = 0;
};

/// The plans that a file can hold. Each rests on the graph, and on those before it.
enum class plan_kind : std::uint8_t { stages, streams, offsets };

/// A graph as the tool holds it, whatever file it came from.
struct graph {
  attribute_list attributes;
  std::vector<node> nodes;
  std::vector<edge> edges;
  std::vector<body_keys> nesting = {};  ///< For each node, or empty if none is an owner.
  std::optional<double> bandwidth = {};
  std::optional<double> microseconds_per_tick = {};  ///< From `time_unit`.
  std::optional<bool> outputs_marked = {};
  bool dependencies_explicit = false;
  std::optional<plan_kind> first_spoilt = {};  ///< From this one on, the plans that it was read with may not hold.

  [[nodiscard]] bool has_bodies() const { return !nesting.empty(); }
  [[nodiscard]] flowpass::body_kind bodies_of(node_index index) const {
    return has_bodies() ? nesting[index].bodies : flowpass::body_kind::none;
  }
  [[nodiscard]] std::optional<node_index> owner_of(node_index index) const {
    return has_bodies() ? nesting[index].owner : std::nullopt;
  }
  /// The node outside all bodies that is this one, or holds it.
  [[nodiscard]] node_index outermost(node_index index) const;
  /// Such an edge fills no input slot.
  [[nodiscard]] bool is_from_body(const edge& link) const { return owner_of(link.source) == link.target; }

  /// If no node has a cost and no edge a delay, each node that computes counts as 1; otherwise a missing cost is 0.
  [[nodiscard]] bool has_costs() const;

  /// Whether a node's values are in the arena before the run, if the file says.
  [[nodiscard]] std::optional<bool> prefilled(node_index index) const;
  /// What a node's `result_bytes` says of one output, or else 0.
  [[nodiscard]] std::uint64_t result_bytes(node_index index, int output = 0) const;
};

/// For each node, the number of its device. They are numbered as they come up, and having none counts as one.
std::vector<std::uint32_t> device_numbers(const graph& it);

/// What a node of a DOT file shows: its `label`, if that is plain text. Else its id.
std::string label_of(const node& it, char line_break = ' ');

/// The same, as a table or a message shows it.
std::string title_of(const node& it);

/// The names of the units of time, and how many microseconds each is.
const std::map<std::string, double, std::less<>>& time_units();

/// Fills in the typed fields of every node and edge. Throws a `failure` that names a key with a wrong value.
void read_keys(graph& it);

}  // namespace tool
