#pragma once

// What `simulate` and `place` ask about the things that nodes take from each other while they run.

#include <concepts>
#include <functional>
#include <optional>
#include <ranges>
#include <type_traits>
#include <vector>

#include <flowpass/core/time.hpp>
#include <flowpass/detail/id_table.hpp>

namespace flowpass::detail {

/// So much of one thing, for one node.
struct limited_use {
  id node = none;
  id position = 0;  ///< In the node's answer.
  id thing = none;
  double amount = 0;
};

/// The things are numbered as they come up.
struct limit_answers {
  std::vector<limited_use> uses = {};
  std::vector<double> limit = {};  ///< For each thing.
};

constexpr auto name_in_use(const auto& use) {
  const auto& [name, amount] = use;
  return name;
}

template <class Uses, class Node>
using used_name_t = decltype(name_in_use(*std::ranges::begin(std::declval<const answer_t<Uses, Node>&>())));

inline constexpr auto read_share = [](number auto share) {
  const auto fraction = static_cast<double>(share);
  return fraction >= 0 && fraction <= 1 ? std::optional(fraction) : std::nullopt;
};

/// Negative if there is none.
template <class Limits, class Name>
constexpr double limit_on([[maybe_unused]] const Limits& limits, [[maybe_unused]] const Name& name) {
  if constexpr (!given<Limits>) {
    return -1;
  } else if constexpr (number<answer_t<Limits, Name>>) {
    return static_cast<double>(std::invoke(limits, name));
  } else {
    const auto limit = std::invoke(limits, name);
    return limit.has_value() ? static_cast<double>(*limit) : -1;
  }
}

/// Asks each node what it uses, and once for each name how much there is.
template <class Node, class Uses, class Limits>
constexpr limit_answers limit_answers_of([[maybe_unused]] const plan<Node>& source, [[maybe_unused]] const Uses& uses,
                                         [[maybe_unused]] const Limits& limits) {
  limit_answers found;
  if constexpr (given<Uses>) {
    id_table<used_name_t<Uses, Node>> names;
    for (id node = 0; node < source.id_limit(); ++node) {
      if (!source.records().does_users_work(node)) continue;
      id position = 0;
      for (const auto& [name, amount] : std::invoke(uses, source.handle_of(node))) {
        const id thing = names.intern(name);
        if (thing == found.limit.size()) found.limit.push_back(limit_on(limits, names[thing]));
        found.uses.push_back({node, position++, thing, static_cast<double>(amount)});
      }
    }
  }
  return found;
}

}  // namespace flowpass::detail

namespace flowpass {

/// Gives how much of its device a node fills, from 0 to 1, or is `unset` for 0.
template <class F, class Node>
concept optional_share_map = !given<F> || detail::number<answer_t<F, Node>>;

/// Gives what a node holds while it runs, as a range of pairs of a name and an amount. Any `handle` can be a name.
template <class F, class Node>
concept optional_uses_map =
    !given<F> || (std::ranges::input_range<const answer_t<F, Node>> && handle<detail::used_name_t<F, Node>>);

/// Gives how much there is of a name that `Uses` gives: a number, or a std::optional that is empty for an unknown name.
template <class F, class Uses, class Node>
concept optional_limit_map = !given<F> || !given<Uses> || std::invocable<const F&, detail::used_name_t<Uses, Node>>;

}  // namespace flowpass
