#pragma once

// Turns a plan into jobs, and a sequence of jobs back into nodes. The search never sees a view that only passes storage
// on: its readers read the storage itself, and it is made just before the first of them, and again whenever its storage
// has been.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <flowpass/detail/outlet_table.hpp>
#include <flowpass/passes/detail/memory/lifetimes.hpp>
#include <flowpass/passes/detail/recompute/copy_rules.hpp>
#include <flowpass/passes/detail/recompute/jobs.hpp>

namespace flowpass::detail {

struct posed_jobs {
  job_graph graph = {};
  adjacency members = {};       ///< For each job its nodes, and then those that go before all others.
  std::vector<id> viewed = {};  ///< For each view that follows its storage, the node that it stems from. Else itself.
};

class job_builder {
 public:
  /// `run` keeps each cluster and each owner together.
  constexpr job_builder(const basic_plan& source, const memory_model& model, const copy_rules& rules, const steps& run)
      : source_(source), model_(model), rules_(rules), run_(run) {}

  constexpr posed_jobs build(const std::vector<double>& cost) && {
    made_.graph.devices = model_.devices;
    form_jobs(cost);
    find_inner_lives();
    form_values();
    link_jobs();
    made_.graph.index();
    const run_units units = units_of(source_, run_, model_.clusters).value();
    const memory_model whole_clusters = model_.clusters.empty() ? memory_model{} : in_units(model_, units);
    lifetimes lives(model_.clusters.empty() ? model_ : whole_clusters, run_);
    choose_overwrites(lives);
    size_passing(lives);
    return std::move(made_);
  }

 private:
  [[nodiscard]] constexpr id source_of(id view) const { return graph_.edges[source_.inputs(view)[0]].source; }

  [[nodiscard]] constexpr bool is_hidden(id node) const {
    if (!rules_.follows_storage[node] || source_.inputs(node).size() > 1 || source_.outputs(node).empty()) return false;
    return std::ranges::all_of(source_.outputs(node), [&](id edge) { return graph_.edges[edge].is_data(); });
  }

  constexpr void form_jobs(const std::vector<double>& cost) {
    flags takes_room;
    for (const store& storage : model_.stores) takes_room.set(storage.made.maker);
    std::vector<job>& jobs = made_.graph.jobs;
    std::vector<id> of_cluster(model_.clusters.count, none);
    made_.viewed = first_ids(graph_.node_count());
    for (const id node : run_.node) {
      if (rules_.follows_storage[node]) {
        const id maker = made_.viewed[node] = made_.viewed[source_of(node)];
        if (job_of_[maker] != none) jobs[job_of_[maker]].cost += cost[node];
      }
      if (is_hidden(node)) {
        is_hidden_.set(node);
        job_of_[node] = job_of_[source_of(node)];
        continue;
      }
      const bool is_free = !takes_room[node] && source_.inputs(node).empty() && graph_.role_of(node) != role::recv;
      const id outermost = graph_.outermost(node);
      const id cluster = model_.clusters[outermost];
      if (is_free && cluster == none && outermost == node && !graph_.is_owner(node)) continue;
      id& number = cluster == none ? job_of_[outermost] : of_cluster[cluster];
      if (number == none) {
        number = count_of(jobs);
        jobs.push_back({cost[node], cost[node], rules_.may_repeat[node], model_.device[node]});
      }
      job_of_[node] = number;
    }
    made_.members = group(count_of(jobs) + 1, [&](auto emit) {
      for (const id node : run_.node) {
        if (!is_hidden_[node]) emit(std::min(job_of_[node], count_of(jobs)), node);
      }
    });
  }

  constexpr void find_inner_lives() {
    for (const store& storage : model_.stores) {
      const id life = storage.life;
      const id maker = job_of_[storage.made.maker];
      const bool is_first = first_maker_[life] == none;
      if (storage.prefilled || (!is_first && first_maker_[life] != maker)) outlasts_job_.set(life);
      first_maker_[life] = std::min(first_maker_[life], maker);
      const auto is_elsewhere = [&](id user) { return is_hidden_[user] || job_of_[user] != maker; };
      if (is_first && (model_.stays[life] || std::ranges::any_of(model_.users[life], is_elsewhere)))
        outlasts_job_.set(life);
    }
  }

  /// Storages that one merge may yield end together. Here they also start together, with the first.
  constexpr void form_values() {
    std::vector<job_value>& values = made_.graph.values;
    for (const store& storage : model_.stores) {
      if (!outlasts_job_[storage.life]) continue;
      const id number = lives_.intern(storage.life, 0, storage.device);
      if (number == values.size())
        values.push_back({first_maker_[storage.life], 0, storage.device, model_.stays[storage.life]});
      values[number].bytes += storage.bytes;
      if (storage.prefilled) values[number].maker = none;
      uses_.emplace_back(job_of_[storage.made.maker], number);
    }
    for (id number = 0; number < values.size(); ++number) {
      for (const id user : model_.users[lives_.source_of(number)]) {
        if (!is_hidden_[user]) uses_.emplace_back(job_of_[user], number);
      }
    }
    std::erase_if(uses_, [&](const auto& use) { return use.first == values[use.second].maker; });
    made_.graph.inputs = distinct_lists(uses_);
  }

  constexpr void link_jobs() {
    std::vector<std::pair<id, id>> arcs;
    std::vector<std::pair<id, id>> deadlines;
    for (const id node : run_.node) {
      if (job_of_[node] == none) continue;
      for (const id next : source_.successors()[node]) {
        if (job_of_[next] != job_of_[node]) arcs.emplace_back(job_of_[node], job_of_[next]);
      }
      for (const id writer : rules_.writers[node]) deadlines.emplace_back(job_of_[node], job_of_[writer]);
    }
    for (const auto& [reader, number] : uses_) {
      if (const id maker = made_.graph.values[number].maker; maker != none) arcs.emplace_back(maker, reader);
    }
    made_.graph.precedence = {distinct_lists(arcs)};
    made_.graph.deadlines = {distinct_lists(deadlines)};
  }

  [[nodiscard]] constexpr adjacency distinct_lists(const std::vector<std::pair<id, id>>& pairs) const {
    adjacency lists = group(made_.graph.size(), [&](auto emit) {
      for (const auto& [number, item] : pairs) emit(number, item);
    });
    std::vector<id> listed_for(std::max(made_.graph.jobs.size(), made_.graph.values.size()), none);
    lists.erase_if([&](id number, id item, id /*at*/) { return std::exchange(listed_for[item], number) == number; });
    return lists;
  }

  [[nodiscard]] constexpr bool is_one_node(id number) const {
    return made_.members[number].size() == 1 && model_.clusters[made_.members[number][0]] == none;
  }

  /// A job gets one overwrite: if it can, one that is possible in the given order.
  constexpr void choose_overwrites(const lifetimes& lives) {
    const auto offer = [&](const overwrite& reuse) {
      const id number = job_of_[reuse.node];
      const store& old = model_.stores[reuse.old];
      const std::int64_t saving = model_.stores[reuse.made].bytes;
      job& work = made_.graph.jobs[number];
      may_overwrite_.set(number);
      if (!is_one_node(number) || saving <= work.saving) return;
      work.overwritten = lives_.find(old.life, 0, old.device);
      work.saving = saving;
    };
    for (const overwrite& reuse : lives.possible_overwrites()) offer(reuse);
    for (const overwrite& reuse : model_.overwrites) offer(reuse);
  }

  /// What a job needs besides its outputs is the peak of all that it makes, less those.
  constexpr void size_passing(lifetimes& lives) {
    std::vector<overwrite> inner = lives.possible_overwrites();
    std::erase_if(inner, [&](const overwrite& reuse) { return outlasts_job_[model_.stores[reuse.old].life]; });
    lives.apply(inner);
    std::vector<std::int64_t> change(run_.size() + 1, 0);
    std::vector<std::int64_t> outputs(made_.graph.size(), 0);
    for (id number = 0; number < model_.stores.size(); ++number) {
      const store& storage = model_.stores[number];
      const id maker = job_of_[storage.made.maker];
      const buffer& span = lives.of_store[number];
      const std::int64_t end = std::min<std::int64_t>(span.upper, run_.of[made_.members[maker].back()] + 1);
      if (storage.prefilled || end <= span.lower) continue;
      change[static_cast<std::size_t>(span.lower)] += storage.bytes;
      change[static_cast<std::size_t>(end)] -= storage.bytes;
      if (outlasts_job_[storage.life] && end == run_.of[made_.members[maker].back()] + 1)
        outputs[maker] += storage.bytes;
    }
    std::int64_t alive = 0;
    for (id step = 0; step < run_.size(); ++step) {
      alive += change[step];
      const id number = job_of_[run_.node[step]];
      if (number == none || is_hidden_[run_.node[step]]) continue;
      job& work = made_.graph.jobs[number];
      work.passing = std::max(work.passing, alive - outputs[number]);
      if (is_one_node(number) && !graph_.may_have(role::merge)) work.certain = may_overwrite_[number] ? 0 : alive;
    }
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  const memory_model& model_;
  const copy_rules& rules_;
  const steps& run_;
  /// For each node. A hidden view has that of its source, and `none` goes before all others.
  std::vector<id> job_of_ = std::vector<id>(graph_.node_count(), none);
  flags is_hidden_;
  std::vector<id> first_maker_ = std::vector<id>(model_.users.size(), none);  ///< For each life.
  flags outlasts_job_;                                                        ///< Likewise.
  outlet_table lives_;                   ///< For each value, its life and its device.
  std::vector<std::pair<id, id>> uses_;  ///< Pairs of a job and a value.
  flags may_overwrite_;
  posed_jobs made_;
};

/// The nodes that a sequence of jobs runs, with the views that each job needs.
constexpr std::vector<id> nodes_run_by(const basic_plan& source, const posed_jobs& posed, const std::vector<id>& jobs) {
  const topology& graph = source.records();
  std::vector<id> nodes;
  std::vector<id> version(graph.node_count(), 0);  // How often a node has run. A view has that of its storage.
  const auto run = [&](id node) {
    version[node] = posed.viewed[node] == node ? version[node] + 1 : version[posed.viewed[node]];
    nodes.push_back(node);
  };
  std::vector<id> stale;
  const auto refresh = [&](id node) {
    for (; version[node] != version[posed.viewed[node]]; node = graph.edges[source.inputs(node)[0]].source)
      stale.push_back(node);
    for (; !stale.empty(); stale.pop_back()) run(stale.back());
  };
  for (const id node : posed.members[posed.graph.size()]) run(node);
  for (const id number : jobs) {
    for (const id node : posed.members[number]) {
      for (const id edge : source.inputs(node)) {
        if (graph.edges[edge].is_data()) refresh(graph.edges[edge].source);
      }
    }
    for (const id node : posed.members[number]) run(node);
  }
  return nodes;
}

}  // namespace flowpass::detail
