// A program that only walks includes nothing of plans, and can do so at compile time.

#include <array>
#include <span>

#include <flowpass/analysis/implied_edges.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/detail/walk/time_sweeps.hpp>
#include <flowpass/core/detail/walk/two_way_search.hpp>

namespace {

template <class Type>
concept is_defined = requires { sizeof(Type); };

static_assert(!is_defined<flowpass::basic_plan> && !is_defined<flowpass::describer<int>>);

/// Each node comes before the next two.
template <int Nodes>
constexpr std::size_t implied_in_ladder() {
  std::array<std::array<int, 2>, Nodes> targets{};
  std::array<std::span<const int>, Nodes> lists;
  for (int node = 0; node < Nodes; ++node) {
    targets.at(node) = {node + 1, node + 2};
    lists.at(node) = std::span(targets.at(node)).first(static_cast<std::size_t>(std::min(2, Nodes - 1 - node)));
  }
  return flowpass::implied_edges(lists).value().size();
}

static_assert(implied_in_ladder<20>() == 18 && implied_in_ladder<260>() == 258);

}  // namespace

int main() { return implied_in_ladder<4000>() == 3998 ? 0 : 1; }
