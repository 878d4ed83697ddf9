// After each of many random changes, a tracker says what the analyses say of the same graph.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <random>
#include <vector>

#include <flowpass/analysis/reachability.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/analysis/track.hpp>
#include <flowpass/core/adaptors.hpp>

#include "support/catch.hpp"

namespace {

struct lagged_edge {
  int source, target, delay;
};

/// A tracker, and the same graph as plain lists. Times are whole, so that they are exact as doubles too.
template <class Time>
class twin_graphs {
 public:
  twin_graphs(unsigned seed, int names) : random_(seed), names_(names) {}

  void change(bool grows) {
    const int one = below(names_);
    const int other = below(names_);
    const int kind = below(grows ? 16 : 24);
    if (kind < 3) return add_node(one);
    if (kind < 11) return add_edge(one, other);
    if (kind < 13) return set_cost(one);
    if (kind == 13) return set_delay(some_edge(one, other));
    if (kind % 2 == 0 || below(4) > (grows ? 0 : 2)) return remove_edge(some_edge(one, other));
    remove_node(one);
  }

  void check_times() {
    const auto times = flowpass::estimate_times(graph(), [&](int node) { return costs_.at(node); }).value();
    REQUIRE(live_.makespan() == times.makespan);
    const int first = below(3) == 0 ? 0 : below(names_);  // Often only a few, so that work is left for later.
    const int end = first == 0 ? names_ : first + 2;
    for (const auto& [node, cost] : costs_) {
      if (node >= first && node < end) REQUIRE((live_[node] == times[node]));
    }
    const std::vector<int> path = live_.critical_path();
    REQUIRE(path.empty() == costs_.empty());
    Time length = 0;
    for (std::size_t at = 0; at < path.size(); ++at)
      length += costs_.at(path[at]) + static_cast<Time>(at == 0 ? 0 : longest_delay(path[at - 1], path[at]));
    REQUIRE(length == times.makespan);
  }

  void check_order() {
    std::map<int, std::size_t> position;
    for (const int node : live_.order()) REQUIRE(position.emplace(node, position.size()).second);
    REQUIRE((position.size() == costs_.size() && live_.size() == costs_.size()));
    for (const lagged_edge& it : edges_) REQUIRE(position.at(it.source) < position.at(it.target));
    const int one = below(names_);
    const int other = below(names_);
    REQUIRE(live_.contains(one) == costs_.contains(one));
    if (has_both(one, other)) REQUIRE(live_.precedes(one, other) == precedes(one, other));
  }

 private:
  static constexpr int no_edge = -1000;

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  int some_delay() { return below(3) == 0 ? below(13) - 6 : 0; }
  [[nodiscard]] bool has_both(int one, int other) const { return costs_.contains(one) && costs_.contains(other); }

  lagged_edge some_edge(int one, int other) {
    if (edges_.empty() || below(8) == 0) return {one, other, 0};
    return edges_[static_cast<std::size_t>(below(static_cast<int>(edges_.size())))];
  }

  [[nodiscard]] auto graph() const {
    return flowpass::make_graph<int>([this](auto& out) {
      for (const auto& [node, cost] : costs_) out.node(node);
      for (const lagged_edge& it : edges_) out.control(it.source, it.target, {.delay = static_cast<double>(it.delay)});
    });
  }

  [[nodiscard]] bool precedes(int one, int other) const { return flowpass::precedes(graph(), one, other).value(); }

  [[nodiscard]] int longest_delay(int source, int target) const {
    int longest = no_edge;
    for (const lagged_edge& it : edges_) {
      if (it.source == source && it.target == target) longest = std::max(longest, it.delay);
    }
    return longest;
  }

  void add_node(int node) {
    const int cost = below(5);
    REQUIRE(live_.add_node(node, cost).has_value() == costs_.emplace(node, static_cast<Time>(cost)).second);
  }

  void set_cost(int node) {
    const int cost = below(9);
    REQUIRE(live_.set_cost(node, cost).has_value() == costs_.contains(node));
    if (costs_.contains(node)) costs_[node] = static_cast<Time>(cost);
  }

  void remove_node(int node) {
    REQUIRE(live_.remove_node(node).has_value() == (costs_.erase(node) == 1));
    std::erase_if(edges_, [&](const lagged_edge& it) { return it.source == node || it.target == node; });
  }

  void add_edge(int source, int target) {
    const int delay = some_delay();
    const auto added = live_.add_edge(source, target, delay);
    REQUIRE(added.has_value() == (has_both(source, target) && source != target && !precedes(target, source)));
    if (added) {
      edges_.push_back({source, target, delay});
      return;
    }
    REQUIRE(added.error().what == (has_both(source, target) ? flowpass::fault::cycle : flowpass::fault::unknown_node));
    if (has_both(source, target)) check_cycle(added.error().nodes, source, target);
  }

  void check_cycle(const std::vector<int>& cycle, int source, int target) const {
    REQUIRE((cycle.front() == source && cycle[1 % cycle.size()] == target));
    for (std::size_t at = 1; at < cycle.size(); ++at)
      REQUIRE(longest_delay(cycle[at], cycle[(at + 1) % cycle.size()]) != no_edge);
  }

  void set_delay(lagged_edge ends) {
    const int delay = some_delay();
    const bool exists = longest_delay(ends.source, ends.target) != no_edge;
    REQUIRE(live_.set_delay(ends.source, ends.target, delay).has_value() == exists);
    for (lagged_edge& it : edges_) it.delay = it.source == ends.source && it.target == ends.target ? delay : it.delay;
  }

  void remove_edge(lagged_edge ends) {
    const auto last = std::find_if(edges_.rbegin(), edges_.rend(), [&](const lagged_edge& it) {
      return it.source == ends.source && it.target == ends.target;
    });
    REQUIRE(live_.remove_edge(ends.source, ends.target).has_value() == (last != edges_.rend()));
    if (last != edges_.rend()) edges_.erase(last.base() - 1);
  }

  std::mt19937 random_;
  int names_;
  flowpass::tracker<int, Time> live_;
  std::map<int, Time> costs_;
  std::vector<lagged_edge> edges_;
};

}  // namespace

TEMPLATE_TEST_CASE("a tracker agrees with the analyses after every change", "", std::int64_t, double) {
  for (const int names : {3, 8, 20, 70}) {
    twin_graphs<TestType> twins(static_cast<unsigned>(names), names);
    for (int step = 0; step < 1500; ++step) {
      CAPTURE(names, step);
      twins.change(step / 500 != 1);
      twins.check_order();
      twins.check_times();
    }
  }
}

TEST_CASE("a tracker agrees with the analyses after batches of changes") {
  for (const int batch : {2, 9, 40, 300}) {
    twin_graphs<std::int64_t> twins(static_cast<unsigned>(batch), 150);
    for (int step = 1; step <= 3000; ++step) {
      CAPTURE(batch, step);
      twins.change(step / 1000 != 1);
      if (step % batch == 0) twins.check_times();
    }
    twins.check_order();
  }
}
