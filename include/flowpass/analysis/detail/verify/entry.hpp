#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <flowpass/analysis/detail/read_windows.hpp>
#include <flowpass/analysis/detail/verify/declarations.hpp>
#include <flowpass/analysis/detail/verify/delays.hpp>
#include <flowpass/analysis/detail/verify/identities.hpp>
#include <flowpass/analysis/detail/verify/trial.hpp>

namespace flowpass::detail::proof {

/// Says which node a verdict is to name for one of either program.
struct namer {
  const topology& before;
  const topology& after;
  std::vector<id> nearest = {};  ///< For each node of `after`, where its handles are new.

  [[nodiscard]] constexpr std::optional<culprit> of_after(id node) const {
    if (nearest.empty()) return culprit{.node = node, .in_after = true};
    if (nearest[node] == none) return {};
    return culprit{nearest[node]};
  }

  [[nodiscard]] constexpr std::optional<occurrence<culprit>> operator()(site at, const world& shared) const {
    if (at.node == nullptr) return {};
    const instruction& node = *at.node;
    const std::optional<culprit> named = node.in_after ? of_after(node.source) : culprit{node.source};
    if (!named) return {};
    const id own = node.in_after ? after.user_nodes : before.user_nodes;
    const bool is_new = node.source >= own || (!nearest.empty() && !node.is.known);
    return occurrence<culprit>{*named, shared.iterations.spelt_out(at.iteration),
                               is_new ? std::optional(node.role) : std::nullopt};
  }
};

/// The difference that a trial found.
constexpr witness<culprit> witness_of(const difference& found, const world& shared, const namer& name) {
  witness<culprit> shown{.what = found.what};
  for (const site at : {found.first, found.second}) {
    if (const auto named = name(at, shared)) shown.nodes.push_back(*named);
  }
  std::vector<decision> decisions = shared.answers.decisions();
  std::sort(decisions.begin(), decisions.end(), [&](const decision& left, const decision& right) {
    const std::vector<id> first = shared.iterations.spelt_out(left.at.iteration);
    const std::vector<id> second = shared.iterations.spelt_out(right.at.iteration);
    return first != second ? first < second : left.at.node->is.name < right.at.node->is.name;
  });
  for (const decision& made : decisions) {
    if (const auto named = name(made.at, shared)) shown.outcomes.push_back({*named, made.at.node->role, made.value});
  }
  return shown;
}

/// A run follows only the storage that the first graph writes, so it would miss a copy that has become a view.
constexpr finding find_newly_written(const basic_plan& after, const program& code) {
  std::vector<identity> own(after.id_limit(), identity{});
  mark_written(after, own);
  for (const instruction& node : code.nodes) {
    if (node.nest.is_start) continue;
    if (node.is.known && node.role != role::identity && (own[node.source].written & ~node.is.written) != 0)
      return difference{loss::now_written, {&node}};
  }
  return {};
}

/// Tells the pure nodes that the second graph copies which writers their reads must precede.
constexpr void allow_repeated_reads(const basic_plan& before, const topology& after,
                                    const std::vector<identity>& matched, program& code) {
  flags is_copied;
  marks is_computed;
  for (id node = 0; node < after.node_count(); ++node) {
    if (after.live(node) && !is_computed.insert(matched[node].computes)) is_copied.set(matched[node].computes);
  }
  if (!is_copied.any()) return;
  const topology& graph = before.records();
  flags readers;
  for (const instruction& node : code.nodes) {
    const bool is_plain = node.role == role::ordinary && !node.effect && !graph.is_owner(node.source);
    if (is_copied[node.is.computes] && is_plain && graph.body_of(node.source) == none) readers.set(node.source);
  }
  const read_windows windows = read_window_finder(before, variables(before), readers).find();
  for (instruction& node : code.nodes) {
    if (!readers[node.source] || windows.is_racing[node.source]) continue;
    node.next_writers.emplace(windows.next_writers[node.source].begin(), windows.next_writers[node.source].end());
  }
}

constexpr verdict<culprit> acceptance(trial& held, const program& old, const topology& before) {
  verdict<culprit> accepted{.exhaustive = held.exhaustive, .runs = held.runs};
  for (id node = 0; node < old.nodes.size(); ++node) {
    const id source = old.nodes[node].source;
    if (held.was_live(node) || old.nodes[node].nest.is_start) continue;
    if (source < before.user_nodes) accepted.never_live.push_back({source});
  }
  return accepted;
}

constexpr result<program, id> compile_first(const basic_plan& before, const std::vector<identity>& known,
                                            const std::vector<id>& parts) {
  result<program, id> code = compile(before, known, parts);
  if (code && nests_too_deeply(*code)) return error<id>{.what = fault::too_deep};
  return code;
}

FLOWPASS_ENTRY std::optional<error<id>> find_fault(const basic_plan& before, const std::vector<id>& parts) {
  const result<program, id> code = compile_first(before, own_identities(before), parts);
  if (code) return {};
  return code.error();
}

FLOWPASS_ENTRY result<verdict<culprit>, id> judge(const basic_plan& before, const basic_plan& after,
                                                  const question& asked) {
  const std::vector<identity> known = own_identities(before);
  result<program, id> old = compile_first(before, known, asked.parts_before);
  if (!old) return old.error();

  const std::vector<identity> matched = matched_identities(known, after.records(), asked);
  namer name{before.records(), after.records()};
  if (asked.has_new_handles) name.nearest = nearest_names(after.records(), matched);
  result<program, id> now = compile(after, matched, asked.parts_after);
  if (!now) return invalid<culprit>(now.error(), [&](id node) { return name.of_after(node); });
  for (instruction& node : now->nodes) node.in_after = true;
  allow_repeated_reads(before, after.records(), matched, *old);

  trial held(*old, *now, asked.clusters, asked.most_trips);
  held.explore(asked.most_runs, asked.seed);
  if (!held.found && after.records().has_writes) held.found = find_newly_written(after, *now);
  if (!held.found && (before.records().has_delays() || after.records().has_delays())) {
    if (const auto lost = find_lost_delay(before, after, counterparts(known, after, matched))) {
      const occurrence<culprit> source{.node = {lost->first}};
      const occurrence<culprit> target{.node = {lost->second}};
      return verdict<culprit>{.witness = witness<culprit>{loss::delay, {target, source}}, .runs = held.runs};
    }
  }
  if (held.too_long) return error<id>{.what = fault::too_deep};
  if (held.found) return verdict<culprit>{.witness = witness_of(*held.found, held.shared, name), .runs = held.runs};
  return acceptance(held, *old, before.records());
}

}  // namespace flowpass::detail::proof
