#include "commands/report.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <numeric>
#include <tuple>
#include <vector>

#include <fmt/core.h>

#include "model/results.hpp"
#include "model/simulate.hpp"
#include "model/traits.hpp"
#include "system/terminal.hpp"

namespace tool {

census census_of(const graph& it) {
  census found{.nodes = it.nodes.size()};
  for (const node& member : it.nodes) {
    if (!member.attributes.get("cluster").is_null()) ++found.clustered;
    if (member.device().is_null()) ++found.unplaced;
    if (member.role == flowpass::role::send) ++found.transfers;
  }
  const std::vector<std::uint32_t> device_of = device_numbers(it);
  found.devices = device_of.empty() ? 0 : std::size_t{std::ranges::max(device_of)} + 1;
  std::vector<std::uint64_t> signalled(it.nodes.size(), 0);  // The first 64 devices that a node's control edges reach.
  std::vector<std::tuple<node_index, int, std::uint32_t>> crossings;
  for (const edge& link : it.edges) {
    ++(link.is_data ? found.data_edges : found.control_edges);
    const std::uint32_t to = device_of[link.target];
    if (device_of[link.source] == to) continue;
    if (link.is_data || to >= 64) {
      crossings.emplace_back(link.source, link.is_data ? link.output : -1, to);
    } else {
      signalled[link.source] |= std::uint64_t{1} << to;
    }
  }
  std::ranges::sort(crossings);
  found.transfers += crossings.size() - std::ranges::unique(crossings).size();
  for (const std::uint64_t bits : signalled) found.transfers += static_cast<std::size_t>(std::popcount(bits));
  return found;
}

std::string summary(std::string_view command, const graph& before, const graph& after) {
  const census old = census_of(before);
  const census now = census_of(after);
  std::string line = fmt::format("{}: nodes {} -> {}, data edges {} -> {}, control edges {} -> {}", command, old.nodes,
                                 now.nodes, old.data_edges, now.data_edges, old.control_edges, now.control_edges);
  if (old.transfers + now.transfers > 0) line += fmt::format(", transfers {} -> {}", old.transfers, now.transfers);
  if (old.clustered != now.clustered) line += fmt::format(", clustered nodes {} -> {}", old.clustered, now.clustered);
  if (old.devices > 1) line += fmt::format(", on {} devices", old.devices);
  if (old.devices > 1 && old.unplaced > 0)
    line += fmt::format(" (one for {} with none)", counted(old.unplaced, "node"));
  return line + '\n' + note_on_plans(before, after);
}

std::string note_on_clusters(const graph& it) {
  const bool has_clusters =
      std::ranges::any_of(it.nodes, [](const node& member) { return member.cluster().has_value(); });
  return has_clusters ? "These figures time each node alone, and not each cluster as one task.\n" : "";
}

std::string note_on_results(const allocated_graph& planned) {
  const std::vector<node_index>& left = planned.offsets.without_room;
  if (left.empty()) return "";
  const std::string first = shown(planned.graph.nodes[left[0]].id);
  if (left.size() == 1)
    return fmt::format("1 result has no room: give {} a \"result_bytes\" if it yields a value.\n", first);
  return fmt::format("{} results have no room, such as {}: give a \"result_bytes\" to each that yields a value.\n",
                     left.size(), first);
}

std::string note_on_simulated_plans(const graph& it, const machine& given) {
  std::string notes = note_on_unfollowed(it, {plan_kind::stages});
  if (!notes.empty()) notes += "With --key device=stage, each stage is a device.\n";
  if (follows_plan(it, given))
    return notes + (has_streams(it) ? "The run follows the graph's streams.\n"
                                    : "The run follows the order that the offsets are for.\n");
  if (has_streams(it) || has_offsets(it))
    notes += "With --policy or --slots, these figures do not follow the graph's plan.\n";
  if (given.fuses_clusters || note_on_clusters(it).empty()) return notes;
  return notes + note_on_clusters(it) + "With --fused, each cluster runs as one.\n";
}

std::string explanation(const graph& before, const plan& edits, const graph& after) {
  std::vector<const value*> id_in_result(edits.id_limit());
  for (std::size_t at = 0; const auto& it : edits.nodes()) id_in_result[it.id] = &after.nodes[at++].id;
  std::string lines;
  for (const flowpass::edit& change : edits.edits()) {
    lines += flowpass::explain(edits, change, name_in(before));
    if (change.what == flowpass::action::add_node)
      lines += fmt::format(" (its id is {})", shown(*id_in_result[change.id]));
    lines += '\n';
  }
  return lines;
}

std::string note_on_costs(const graph& it) {
  const auto missing = std::ranges::count_if(it.nodes, [](const node& member) { return member.cost().is_null(); });
  if (missing == 0) return "";
  if (!it.has_costs()) return "No node has a cost, so each that computes counts as 1.\n";
  return fmt::format("A missing cost counts as 0 ({}).\n", counted(static_cast<std::size_t>(missing), "node"));
}

std::string rounded(const number& amount) {
  const auto* exact = std::get_if<std::int64_t>(&amount);
  return exact != nullptr ? std::to_string(*exact) : fmt::format("{:.10g}", as_double(amount));
}

std::vector<std::size_t> greatest(std::size_t count, std::size_t size,
                                  const std::function<double(std::size_t)>& weight) {
  std::vector<std::size_t> positions(size);
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::sort(positions, {}, [&](std::size_t at) { return std::pair(-weight(at), at); });
  positions.resize(std::min(size, count));
  std::ranges::sort(positions);
  return positions;
}

std::string beside_bound(std::uint64_t bytes, std::uint64_t bound) {
  if (bytes == bound) return fmt::format("{} bytes, the least possible", bytes);
  return fmt::format("{} bytes, and at least {} are needed", bytes, bound);
}

void tell(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace tool
