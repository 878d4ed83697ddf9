#pragma once

#include <vector>

#include <flowpass/detail/id_table.hpp>

namespace flowpass::detail {

/// Numbers the ways out of nodes: one output, to one place. Most nodes have only one, so a node's first is not hashed.
class outlet_table {
 public:
  [[nodiscard]] constexpr id size() const { return count_of(outlets_); }
  [[nodiscard]] constexpr id source_of(id outlet) const { return outlets_[outlet].a; }
  [[nodiscard]] constexpr int output_of(id outlet) const { return static_cast<int>(outlets_[outlet].b); }

  /// Makes room for one outlet of each of that many sources.
  constexpr void reserve(id sources) {
    outlets_.reserve(sources);
    if (sources > first_.size()) first_.resize(sources, none);
  }

  /// The outlet's number, or `none`.
  [[nodiscard]] constexpr id find(id source, int output, id place = 0, id manner = 0) const {
    const tuple_key key{source, static_cast<id>(output), place, manner};
    const id first = source < first_.size() ? first_[source] : none;
    return first == none || outlets_[first] == key ? first : others_.get(key);
  }

  /// The outlet's number, which is new if the outlet is.
  [[gnu::always_inline]] constexpr id intern(id source, int output, id place = 0, id manner = 0) {
    const tuple_key key{source, static_cast<id>(output), place, manner};
    const id first = source < first_.size() ? first_[source] : none;
    return first != none && outlets_[first] == key ? first : intern_another(key);
  }

 private:
  constexpr id intern_another(const tuple_key& key) {
    if (key.a >= first_.size()) first_.resize((2 * std::size_t{key.a}) + 1, none);
    id& number = first_[key.a] == none ? first_[key.a] : others_[key];
    if (number == none) {
      number = size();
      outlets_.push_back(key);
    }
    return number;
  }

  std::vector<tuple_key> outlets_;
  std::vector<id> first_;  ///< For each node.
  id_map<tuple_key, id> others_{none};
};

}  // namespace flowpass::detail
