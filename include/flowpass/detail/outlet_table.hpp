#pragma once

#include <vector>

#include <flowpass/detail/id_table.hpp>

namespace flowpass::detail {

/// Numbers the ways out of nodes: one output, to one place. Most nodes have few, so a node's first few are chained, and
/// only the rest are hashed.
class outlet_table {
 public:
  [[nodiscard]] constexpr id size() const { return count_of(outlets_); }
  [[nodiscard]] constexpr id source_of(id outlet) const { return outlets_[outlet].key.a; }
  [[nodiscard]] constexpr int output_of(id outlet) const { return static_cast<int>(outlets_[outlet].key.b); }

  /// Makes room for one outlet of each of that many sources.
  constexpr void reserve(id sources) {
    outlets_.reserve(sources);
    if (sources > chains_.size()) chains_.resize(sources, chain{});
  }

  /// The outlet's number, or `none`.
  [[nodiscard]] constexpr id find(id source, int output, id place = 0, id manner = 0) const {
    const tuple_key key{source, static_cast<id>(output), place, manner};
    const id chained = find_chained(key);
    return chained != none ? chained : others_.get(key);
  }

  /// The outlet's number, which is new if the outlet is.
  [[gnu::always_inline]] constexpr id intern(id source, int output, id place = 0, id manner = 0) {
    const id chained = find_chained({source, static_cast<id>(output), place, manner});
    return chained != none ? chained : intern_another({source, static_cast<id>(output), place, manner});
  }

 private:
  static constexpr id longest_chain = 8;

  struct record {
    tuple_key key;
    id next = none;
  };

  struct chain {
    id first = none;
    id length = 0;
  };

  [[nodiscard, gnu::always_inline]] constexpr id find_chained(const tuple_key& key) const {
    id outlet = key.a < chains_.size() ? chains_[key.a].first : none;
    while (outlet != none && outlets_[outlet].key != key) outlet = outlets_[outlet].next;
    return outlet;
  }

  constexpr id intern_another(const tuple_key& key) {
    if (key.a >= chains_.size()) chains_.resize((2 * std::size_t{key.a}) + 1, chain{});
    if (chain& own = chains_[key.a]; own.length < longest_chain) {
      outlets_.push_back({key, own.first});
      own = {.first = size() - 1, .length = own.length + 1};
      return own.first;
    }
    id& number = others_[key];
    if (number == none) {
      number = size();
      outlets_.push_back({key});
    }
    return number;
  }

  std::vector<record> outlets_;
  std::vector<chain> chains_;  ///< For each node.
  id_map<tuple_key, id> others_{none};
};

}  // namespace flowpass::detail
