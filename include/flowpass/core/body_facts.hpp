#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass {

/// The place of a body in `body_facts::list`. `no_id` stands for what is outside all bodies.
using body_id = std::uint32_t;

/// The most bodies that may lie one within another.
inline constexpr std::uint32_t max_body_depth = 256;

/// One body of one owner.
struct body_record {
  node_id owner = no_id;
  int number = 0;
  std::uint32_t depth = 0;  ///< 1 if its owner is in no body.
  node_id start = no_id;    ///< In a plan with brackets: the one before all its owner's bodies...
  node_id end = no_id;      ///< ...and the one after its own nodes.
};

/// The ids from `first` up to `last`, as a range.
struct body_range {
  body_id first = 0;
  body_id last = 0;

  [[nodiscard]] constexpr body_range begin() const { return *this; }
  [[nodiscard]] constexpr body_range end() const { return {last, last}; }
  [[nodiscard]] constexpr std::uint32_t size() const { return last - first; }
  constexpr body_id operator*() const { return first; }
  constexpr void operator++() { ++first; }
  constexpr bool operator==(const body_range&) const = default;
};

/// Which body each node is in. All of it is empty in a graph without owners.
struct body_facts {
  std::vector<body_record> list;  ///< By owner, and then by number. Every owner has a body 0.
  std::vector<body_id> of_node;
  std::vector<int> carried;   ///< For each of the user's nodes: the number of the value that it carries, or -1.
  bool has_brackets = false;  ///< True of the plan on which a pass has timed or ordered the nodes.

  /// The ids of an owner's bodies. Logarithmic time.
  [[nodiscard]] constexpr body_range of_owner(node_id owner) const { return {first_of(owner), first_of(owner + 1)}; }

  /// The bracket before an owner's bodies. `no_id` for any other node, and in a plan without brackets.
  [[nodiscard]] constexpr node_id start_of(node_id owner) const {
    const body_id first = first_of(owner);
    return first < list.size() && list[first].owner == owner ? list[first].start : no_id;
  }

 private:
  [[nodiscard]] constexpr body_id first_of(node_id owner) const {
    const auto is_earlier = [owner](const body_record& body) { return body.owner < owner; };
    return static_cast<body_id>(std::partition_point(list.begin(), list.end(), is_earlier) - list.begin());
  }
};

namespace detail {

/// What `describer::inside` was told.
struct membership {
  id node = none;
  id owner = none;
  int body = 0;
};

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
