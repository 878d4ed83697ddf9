#include <algorithm>

#include <fmt/core.h>

#include "commands/commands.hpp"
#include "commands/graph_file.hpp"
#include "commands/report.hpp"
#include "model/cluster.hpp"
#include "model/place.hpp"
#include "model/results.hpp"
#include "system/terminal.hpp"

namespace tool::commands {
namespace {

std::string tie_in_words(const flowpass::node_tie<node_index>& tie, const graph& source) {
  const node& culprit = source.nodes[tie.node];
  switch (tie.reason) {
    case flowpass::tie_reason::storage:
      return fmt::format("the storage of {}, which stays with all that use it", title_of(culprit));
    case flowpass::tie_reason::loop:
      return "the loop that starts at " + title_of(culprit);
    case flowpass::tie_reason::body:
      return "the bodies of " + title_of(culprit);
    case flowpass::tie_reason::cluster:
      return "the cluster " + bare(culprit.attributes.get("cluster"));
    case flowpass::tie_reason::inseparable:
      break;
  }
  return "the edges from " + title_of(culprit);
}

std::string note_on_ties(const staged_graph& after, const graph& source) {
  constexpr std::size_t most_shown = 3;
  if (after.ties.empty()) return "";
  std::string note = "The stages cannot be even, because part of the graph is tied together by:\n";
  for (std::size_t at = 0; at < std::min(after.ties.size(), most_shown); ++at)
    note += fmt::format("  {}\n", tie_in_words(after.ties[at], source));
  if (after.ties.size() > most_shown) note += fmt::format("  and {} more\n", after.ties.size() - most_shown);
  return note;
}

}  // namespace

void place(const options& given) {
  keys_in_use used{.decide = {"result_bytes", "not_on", "uses", "limits"}, .inform = {"share"}};
  if (given.placing.memory) used.decide.insert(used.decide.end(), "memory");
  const graph_file file(given, needs::costs, used);
  const placed_graph after = placed(file.graph(), given.placing, given.machine, given.effort);
  const census old = census_of(file.graph());
  const std::size_t pinned = given.placing.may_move ? 0 : old.nodes - old.unplaced;
  const census now = census_of(after.graph);
  file.write(after.graph, given);
  tell(fmt::format(
      "place: {} placed and {} pinned, on {} of {}, with {} and makespan {}, and at least {} is needed\n{}",
      counted(old.nodes - pinned, "node"), pinned, now.devices, counted(given.placing.devices, "device"),
      counted(now.transfers, "transfer"), rounded(after.makespan), rounded(after.lower_bound),
      note_on_costs(after.graph) + note_on_plans(file.graph(), after.graph) +
          note_on_unfollowed(after.graph, {plan_kind::stages}) + note_on_clusters(after.graph) + file.notes()));
}

void stages(const options& given) {
  keys_in_use used{.decide = {"result_bytes", "backward"}, .inform = {"memory"}};
  if (given.placing.memory) used.decide.insert(used.decide.end(), "memory");
  const graph_file file(given, needs::costs, used);
  const staged_graph after = staged(file.graph(), given.placing, given.machine, given.effort);
  file.write(after.graph, given);
  std::vector<row> rows{{"stage", "load", "memory"}};
  for (std::size_t at = 0; at < after.loads.size(); ++at)
    rows.push_back({std::to_string(at), rounded(after.loads[at]), std::to_string(after.memory[at])});
  tell(fmt::format("stages: {} with a greatest load of {}, and at least {} is needed\n{}",
                   counted(after.loads.size(), "stage"),
                   rounded(after.loads.empty() ? 0 : std::ranges::max(after.loads)), rounded(after.lower_bound),
                   table(">>>", rows) + note_on_ties(after, file.graph()) + note_on_costs(after.graph) +
                       note_on_plans(file.graph(), after.graph) + file.notes()));
}

void coarsen(const options& given) {
  const graph_file file(given, needs::costs);
  const coarsened_graph after = coarsened(file.graph(), given.placing, given.clusters.replace, given.effort);
  file.write(after.graph, given);
  tell(fmt::format("coarsen: {} in {}, makespan {} -> {}, and at least {} is needed\n{}",
                   counted(after.graph.nodes.size(), "node"), counted(after.tasks, "task"),
                   rounded(after.plain_makespan), rounded(after.makespan), rounded(after.lower_bound),
                   note_on_costs(after.graph) + note_on_plans(file.graph(), after.graph) + file.notes()));
}

void cluster(const options& given) {
  const graph_file file(given);
  const clustered_graph after = clustered(file.graph(), given.clusters);
  file.write(after.graph, given);
  tell(fmt::format("cluster: {} of {} in {}\n{}", census_of(after.graph).clustered,
                   counted(after.fusible, "fusible node"), counted(after.clusters, "cluster"),
                   after.fusible == 0 ? "No node has \"fusible\": true.\n" : "") +
       note_on_plans(file.graph(), after.graph) + file.notes());
}

}  // namespace tool::commands
