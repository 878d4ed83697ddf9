#pragma once

#include <algorithm>
#include <vector>

#include <flowpass/analysis/dag.hpp>
#include <flowpass/passes/detail/memory/model.hpp>

namespace flowpass::detail {

/// The most bytes that are alive on one device, and the first step at which they are.
struct high_water {
  std::int64_t bytes = 0;
  id step = 0;
};

constexpr std::int64_t highest(const std::vector<high_water>& peaks) {
  std::int64_t most = 0;
  for (const high_water& peak : peaks) most = std::max(most, peak.bytes);
  return most;
}

/// When each store is alive, if the nodes run one after another.
struct lifetimes {
  const memory_model* model;
  id step_count;
  std::vector<buffer> of_store = {};
  std::vector<id> successor =
      std::vector<id>(model->stores.size(), none);  ///< The store that takes over the bytes of each.

  constexpr lifetimes(const memory_model& memory, const steps& run) : model(&memory), step_count(run.size()) {
    std::vector<id> end(memory.users.size(), 0);
    for (id life = 0; life < end.size(); ++life) {
      for (const id user : memory.users[life]) end[life] = std::max(end[life], run.of[user] + 1);
      if (memory.stays[life]) end[life] = step_count;
    }
    of_store.reserve(memory.stores.size());
    for (const store& storage : memory.stores)
      of_store.push_back({storage.prefilled ? 0 : run.of[storage.born], end[storage.life], storage.bytes});
  }

  /// The overwrites whose nodes are the last to use the old storage.
  [[nodiscard]] constexpr std::vector<overwrite> possible_overwrites() const {
    std::vector<overwrite> found = model->overwrites;
    std::erase_if(found,
                  [&](const overwrite& reuse) { return of_store[reuse.old].upper != of_store[reuse.made].lower + 1; });
    return found;
  }

  /// Each new store takes one of those that it may, the smallest, and counts from the step after. Then the ties
  /// join what has come of that.
  constexpr void apply(const std::vector<overwrite>& allowed) {
    if (allowed.empty() && model->ties.empty()) return;
    std::vector<id> taken(of_store.size(), none);
    for (const overwrite& reuse : allowed) {
      if (taken[reuse.made] == none || of_store[reuse.old].size < of_store[taken[reuse.made]].size)
        taken[reuse.made] = reuse.old;
    }
    for (id made = 0; made < taken.size(); ++made) {
      if (taken[made] == none) continue;
      successor[taken[made]] = made;
      ++of_store[made].lower;
    }
    for (auto [last, first] : model->ties) {
      while (successor[last] != none) last = successor[last];
      while (taken[first] != none) first = taken[first];
      successor[last] = first;
      taken[first] = last;
      of_store[first].lower = std::max(of_store[first].lower, of_store[last].upper);
    }
  }

  [[nodiscard]] constexpr std::vector<high_water> peaks() const {
    const adjacency events = group(2 * (step_count + 1), [&](auto emit) {
      for (id at = 0; at < of_store.size(); ++at) {
        if (!of_store[at].takes_room()) continue;
        emit(2 * static_cast<id>(of_store[at].upper), at);
        emit((2 * static_cast<id>(of_store[at].lower)) + 1, at);
      }
    });
    std::vector<high_water> most(model->devices, high_water{});
    std::vector<std::int64_t> alive(model->devices, 0);
    for (id moment = 0; moment < events.size(); ++moment) {
      for (const id at : events[moment]) {
        const id device = model->stores[at].device;
        alive[device] += moment % 2 == 0 ? -of_store[at].size : of_store[at].size;
        if (alive[device] > most[device].bytes) most[device] = {alive[device], moment / 2};
      }
    }
    return most;
  }
};

/// The peak of each device, with every overwrite that the run allows.
constexpr std::vector<high_water> peaks_of(const memory_model& model, const steps& run) {
  lifetimes lives(model, run);
  lives.apply(lives.possible_overwrites());
  return lives.peaks();
}

}  // namespace flowpass::detail
