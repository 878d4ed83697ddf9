#include "model/runs.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include <flowpass/analysis/program_order.hpp>

#include "model/answers.hpp"
#include "model/passes.hpp"
#include "model/plan_keys.hpp"
#include "model/results.hpp"
#include "model/traits.hpp"

namespace tool {
namespace {

using timed_node = std::pair<double, node_index>;

/// The nodes by their starts, with each cluster whole.
std::vector<node_index> launch_order(const graph& source, const schedule& run) {
  std::vector<node_index> by_start(run.graph.order().begin(), run.graph.order().end());
  std::erase_if(by_start, [&](node_index index) { return index >= source.nodes.size(); });
  std::vector<std::size_t> place(source.nodes.size());
  for (std::size_t at = 0; at < by_start.size(); ++at) place[by_start[at]] = at;
  std::ranges::sort(by_start, {},
                    [&](node_index index) { return std::tuple(run[index].start, run[index].finish, place[index]); });
  const graph sorted = relisted(source, by_start);
  const auto whole = value_of(flowpass::program_order(validated(sorted), field_of(sorted, &node::cluster)), sorted);
  std::vector<node_index> order;
  order.reserve(whole.size());
  for (const node_index place : whole) order.push_back(by_start[place]);
  return order;
}

/// Finds the waits of each node, in launch order.
class wait_finder {
 public:
  wait_finder(const graph& source, const schedule& run)
      : source_(source), run_(run), devices_(run.devices.size()), waits_(source.nodes.size()) {
    for (node_index index = 0; index < source.nodes.size(); ++index)
      spans_.emplace_back(run[index].start, run[index].finish);
  }

  /// An owner waits, and is waited for, in place of all that is inside it.
  std::vector<std::vector<node_index>> find(std::vector<node_index> order) && {
    for (const node_index index : order) wait_for_edges_out_of(index);
    std::erase_if(order, [&](node_index index) { return source_.owner_of(index).has_value(); });
    for (std::size_t at = 0; at < order.size(); ++at) {
      const node_index index = order[at];
      if (at == 0 || !are_fused(order[at - 1], index)) pin(index);
      if (at + 1 == order.size() || !are_fused(index, order[at + 1])) note_end(index);
    }
    return std::move(waits_);
  }

 private:
  /// What has been launched on one device.
  struct launched {
    std::map<std::uint32_t, std::vector<timed_node>> by_slot;
    std::priority_queue<timed_node, std::vector<timed_node>, std::greater<>> unawaited;  ///< Those with no slot.
  };

  [[nodiscard]] bool has_slot(node_index index) const { return run_[index].slot != flowpass::no_id; }

  [[nodiscard]] bool are_fused(node_index one, node_index other) const {
    const std::optional<value> cluster = source_.nodes[one].cluster();
    return cluster && cluster == source_.nodes[other].cluster();
  }

  /// Both ends of a transfer need their bytes from when its send runs until its recv does.
  void wait_for_edges_out_of(node_index index) {
    if (source_.owner_of(index)) return;
    for (const flowpass::node_id next : run_.graph.successors()[index]) {
      // A trigger stands for the node that it was made for.
      const node_index later = source_.outermost(run_.graph.handle_of(next));
      if (source_.nodes[index].role == flowpass::role::send && source_.nodes[later].role == flowpass::role::recv) {
        spans_[index].second = std::max(spans_[index].second, run_[later].start);
        spans_[later].first = std::min(spans_[later].first, run_[index].finish);
      }
      const bool is_on_same_stream = run_[index].device == run_[later].device && run_[index].slot == run_[later].slot;
      if (has_slot(later) && !is_on_same_stream) waits_[later].push_back(index);
    }
  }

  /// A node waits for what had ended on its device when it began.
  void pin(node_index index) {
    launched& device = devices_[run_[index].device];
    const double begin = spans_[index].first;
    if (has_slot(index)) {
      for (; !device.unawaited.empty() && device.unawaited.top().first <= begin; device.unawaited.pop())
        waits_[index].push_back(device.unawaited.top().second);
    }
    for (const auto& [slot, ended] : device.by_slot) {
      const auto after = std::ranges::upper_bound(ended, begin, {}, &timed_node::first);
      if (slot != run_[index].slot && after != ended.begin()) waits_[index].push_back(std::prev(after)->second);
    }
  }

  void note_end(node_index index) {
    launched& device = devices_[run_[index].device];
    if (has_slot(index)) {
      // In a free run, other nodes may start and end while an owner's bodies run.
      std::vector<timed_node>& ended = device.by_slot[run_[index].slot];
      ended.emplace_back(std::max(spans_[index].second, ended.empty() ? 0 : ended.back().first), index);
    } else {
      device.unawaited.emplace(spans_[index].second, index);
    }
  }

  const graph& source_;
  const schedule& run_;
  std::vector<launched> devices_;
  std::vector<std::pair<double, double>> spans_;  ///< For each node, when it begins and ends to need its bytes.
  std::vector<std::vector<node_index>> waits_;
};

}  // namespace

schedule free_run(const graph& source, machine given, bool fuses_clusters) {
  given.slots = given.slots.value_or(1);
  given.fuses_clusters = fuses_clusters;
  return simulated(source, given);
}

graph with_streams_of(const graph& source, const schedule& run) {
  const std::vector<node_index> order = launch_order(source, run);
  std::vector<std::vector<node_index>> waits = wait_finder(source, run).find(order);
  graph result = source;
  std::map<std::pair<std::size_t, std::uint32_t>, std::uint64_t> streams;
  for (const node_index index : order) {
    std::ranges::sort(waits[index]);
    const auto repeats = std::ranges::unique(waits[index]);
    waits[index].erase(repeats.begin(), repeats.end());
    std::optional<std::uint64_t> stream;
    if (const auto& unit = run[source.outermost(index)]; unit.slot != flowpass::no_id)
      stream = streams.try_emplace({unit.device, unit.slot}, streams.size()).first->second;
    write_stream(result, index, stream, waits[index]);
  }
  set_count(result.attributes, streams_key, streams.size());
  return relisted(std::move(result), order);
}

planned_run planned_and_run(const graph& listed, const machine& given, const arena_rules& rules, double effort) {
  allocated_graph planned = allocated(listed, rules, effort);
  schedule run = simulated_as_listed(planned.graph, given);
  return {std::move(planned), std::move(run)};
}

}  // namespace tool
