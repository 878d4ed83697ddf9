#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/lists.hpp>
#include <flowpass/core/search.hpp>
#include <flowpass/passes/detail/pack/skyline.hpp>

namespace flowpass::detail {

enum class search_outcome : std::uint8_t { found, impossible, gave_up };

/// Looks for offsets within a capacity, and given enough steps finds them or proves that there are none.
///
/// In a valley of the skyline it takes the section with the fewest choices, counting fewer where it has failed before.
/// It tries each slab that could lie on that section's floor, and then none. Slabs that share no section are separate
/// problems, so a failure in one never goes back into another. Alignments and fixed offsets come in at one place: a
/// slab that must rise goes on to the next offset that it is allowed.
class valley_search {
 public:
  constexpr valley_search(const sectioned& all, std::span<const offset_rule> rules, extent capacity,
                          random_source& random, step_budget& budget)
      : all_(all), capacity_(capacity), random_(random), budget_(budget), line_(all, rules, capacity) {}

  /// Starts again, with new preferences, after numbers of dead ends that follow Luby's sequence.
  constexpr search_outcome run(double most_steps) {
    last_step_ = std::min(budget_.used() + most_steps, budget_.total());
    for (std::uint64_t round = 1, length = 1; budget_.used() < last_step_;) {
      start_afresh(dead_ends_per_try * length);
      if (obey_rules() && descend()) return search_outcome::found;
      if (dead_ends_left_ > 0) return search_outcome::impossible;
      const bool is_longest = (round & (~round + 1)) == length;
      round += is_longest ? 1 : 0;
      length = is_longest ? 1 : 2 * length;
    }
    return search_outcome::gave_up;
  }

  [[nodiscard]] constexpr const std::vector<extent>& offsets() const { return offsets_; }

 private:
  static constexpr std::uint64_t dead_ends_per_try = 50;  ///< Times a number of Luby's sequence.
  static constexpr double most_noise = 1.44;              ///< A merit is in doublings of a slab's size or length.
  static constexpr double wall_merit = 0.72;

  /// One decision: what lies on the floor of `section`.
  struct frame {
    std::span<const id> open = {};  ///< By their starts, and joined by their sections.
    id from = 0;
    id to = 0;
    id section = none;
    bool may_stay_empty = false;
    std::vector<id> choices = {};  ///< Those that are left, the best last.
    std::vector<extent> saved = {};
    std::vector<id> rest = {};  ///< What is open after the choice that is being tried...
    std::size_t solved = 0;     ///< ...and how many of those have been placed.
  };

  struct valley {
    id from;
    id to;
    extent level;
    extent rim;
  };

  constexpr void start_afresh(std::uint64_t dead_ends) {
    dead_ends_left_ = dead_ends;
    line_.floor.assign(all_.sections, 0);
    line_.load = loads_;
    line_.lowest.assign(slabs_.size(), 0);
    for (double& failures : failures_) failures = (failures + 1) / 2;
    const double length_matters = random_.fraction();
    const double noise = most_noise * random_.fraction();
    for (id at = 0; at < slabs_.size(); ++at) {
      merit_[at] = (length_matters * rough_log2(slabs_[at].upper - slabs_[at].lower)) +
                   ((1 - length_matters) * rough_log2(static_cast<double>(slabs_[at].size))) +
                   (noise * random_.fraction());
    }
    frames_[0].solved = 0;
    if (!frames_[0].rest.empty()) return;
    frames_[0].rest = group(all_.sections, [&](auto emit) {
                        for (id at = 0; at < slabs_.size(); ++at) emit(slabs_[at].lower, at);
                      }).items;
  }

  /// Lifts each slab to its first allowed offset, and prefers those that have few. False if they cannot fit.
  constexpr bool obey_rules() {
    if (line_.allowed.are_all()) return true;
    const double alignment_matters = random_.fraction();
    for (id at = 0; at < slabs_.size(); ++at)
      merit_[at] += alignment_matters * rough_log2(static_cast<double>(line_.allowed.alignment_of(at)));
    line_.lowest.assign(slabs_.size(), -1);
    return raise(frames_[0].rest, 0, all_.sections, 0);
  }

  constexpr bool descend() {
    bool needs_choice = false;
    for (std::size_t depth = 1; depth > 0 && dead_ends_left_ > 0;) {
      if (depth == frames_.size()) frames_.push_back({});
      frame& top = frames_[depth - 1];
      if (needs_choice) {
        needs_choice = !choose_next(top);
        if (needs_choice) --depth;
      } else if (top.solved == top.rest.size()) {
        --depth;
      } else {
        needs_choice = true;
        if (open_next_part(top, frames_[depth])) ++depth;
      }
      budget_.spend(std::exchange(line_.steps, 0));
      if (budget_.used() >= last_step_) dead_ends_left_ = 0;
    }
    return !needs_choice && dead_ends_left_ > 0;
  }

  constexpr bool fail(id section) {
    if (section != none) ++failures_[section];
    if (dead_ends_left_ > 0) --dead_ends_left_;
    return false;
  }

  constexpr bool raise(std::span<const id> open, id from, id to, extent level) {
    const id full = line_.raise(open, from, to, level);
    return full == none || fail(full);
  }

  /// False if the part cannot be placed.
  constexpr bool open_next_part(frame& parent, frame& decision) {
    const std::size_t first = parent.solved;
    decision.from = slabs_[parent.rest[first]].lower;
    for (decision.to = decision.from + 1; parent.solved < parent.rest.size(); ++parent.solved) {
      const slab& next = slabs_[parent.rest[parent.solved]];
      if (next.lower >= decision.to) break;
      decision.to = std::max(decision.to, next.upper);
    }
    decision.open = std::span(parent.rest).subspan(first, parent.solved - first);
    if (!flood_empty_valleys(decision)) return false;
    choose_section(decision);
    list_choices(decision);
    decision.saved.assign(line_.floor.begin() + decision.from, line_.floor.begin() + decision.to);
    decision.saved.insert(decision.saved.end(), line_.load.begin() + decision.from, line_.load.begin() + decision.to);
    for (const id at : decision.open) decision.saved.push_back(line_.lowest[at]);
    line_.steps += static_cast<double>((4 * decision.saved.size()) + 100);
    return true;
  }

  constexpr void list_valleys(const frame& decision) {
    valleys_.clear();
    const extent* const floor = line_.floor.data();
    for (id from = decision.from, to = from; from < decision.to; from = to) {
      while (to < decision.to && floor[to] == floor[from]) ++to;
      const extent rim = std::min(from > decision.from ? floor[from - 1] : sky, to < decision.to ? floor[to] : sky);
      if (rim > floor[from]) valleys_.push_back({from, to, floor[from], rim});
    }
  }

  /// The valley's rim, or the level of a slab within it that its rule holds off the floor.
  [[nodiscard]] constexpr extent next_level(const frame& decision, const valley& low) const {
    extent level = low.rim;
    if (line_.allowed.are_all()) return level;
    for (const id at : decision.open) {
      if (slabs_[at].lower >= low.to) break;
      if (slabs_[at].upper > low.from && line_.lowest[at] > low.level) level = std::min(level, line_.lowest[at]);
    }
    return level;
  }

  /// Where nothing may lie on a valley's floor, the lowest slab there must start at the next level.
  constexpr bool flood_empty_valleys(const frame& decision) {
    for (;;) {
      list_valleys(decision);
      const auto empty = std::ranges::find_if(valleys_, [](const valley& low) { return low.level % 2 == 1; });
      if (empty == valleys_.end()) return true;
      const extent level = next_level(decision, *empty);
      if (level == sky) return fail(none);
      if (!raise(decision.open, empty->from, empty->to, level)) return false;
    }
  }

  constexpr void choose_section(frame& decision) {
    double fewest = unlimited;
    auto next = decision.open.begin();
    for (const valley& low : valleys_) {
      // To leave a section empty wastes at least the smallest slab, or the depth of the valley.
      extent least_waste = (next_level(decision, low) - low.level) / 2;
      std::fill(starts_.begin() + low.from, starts_.begin() + low.to + 1, 0);
      for (; next != decision.open.end() && slabs_[*next].lower < low.to; ++next) {
        const slab& inner = slabs_[*next];
        if (inner.lower < low.from || inner.upper > low.to || line_.lowest[*next] != low.level) continue;
        ++starts_[inner.lower];
        --starts_[inner.upper];
        least_waste = std::min(least_waste, inner.size);
      }
      int count = 0;
      for (id section = low.from; section < low.to; ++section) {
        const extent spare = line_.spare(section);
        count += starts_[section];
        const double choices = count + (spare >= least_waste ? 1 : 0) + (static_cast<double>(spare) * per_byte_);
        if (choices >= fewest * failures_[section]) continue;
        fewest = choices / failures_[section];
        decision.section = section;
        decision.may_stay_empty = spare >= least_waste;
      }
    }
  }

  /// A slab is the better for each end that meets a wall. Of equal slabs one is tried.
  constexpr void list_choices(frame& decision) {
    const extent level = line_.floor[decision.section];
    ranked_.clear();
    for (const id at : decision.open) {
      const slab& one = slabs_[at];
      if (one.lower > decision.section) break;
      if (one.upper <= decision.section || line_.lowest[at] != level) continue;
      const bool left = one.lower == decision.from || line_.floor[one.lower - 1] != level;
      const bool right = one.upper == decision.to || line_.floor[one.upper] != level;
      const double merit = 1 + merit_[at] + (left ? wall_merit : 0) + (right ? wall_merit : 0);
      ranked_.push_back({std::bit_cast<std::uint64_t>(merit), at});  // The bits of positive doubles sort as they do.
    }
    sort_by_key(ranked_);
    decision.choices.clear();
    for (const keyed_id& choice : ranked_) decision.choices.push_back(choice.item);
    line_.steps += static_cast<double>(20 * ranked_.size());
  }

  constexpr void restore(const frame& decision) {
    const id width = decision.to - decision.from;
    std::copy_n(decision.saved.data(), width, line_.floor.data() + decision.from);
    std::copy_n(decision.saved.data() + width, width, line_.load.data() + decision.from);
    for (std::size_t at = 2 * std::size_t{width}; const id one : decision.open)
      line_.lowest[one] = decision.saved[at++];
    line_.steps += static_cast<double>(decision.saved.size());
  }

  /// False if no choice is left.
  constexpr bool choose_next(frame& decision) {
    while (dead_ends_left_ > 0 && (!decision.choices.empty() || decision.may_stay_empty)) {
      restore(decision);
      const extent level = line_.floor[decision.section];
      decision.rest.assign(decision.open.begin(), decision.open.end());
      decision.solved = 0;
      if (decision.choices.empty()) {
        decision.may_stay_empty = false;
        return raise(decision.rest, decision.section, decision.section + 1, level + 1);
      }
      const id chosen = decision.choices.back();
      const slab& one = slabs_[chosen];
      std::erase_if(decision.choices,
                    [&](id other) { return slabs_[other] == one && line_.allowed.are_alike(chosen, other); });
      decision.rest.erase(std::find(decision.rest.begin(), decision.rest.end(), chosen));
      offsets_[chosen] = level / 2;
      for (id section = one.lower; section < one.upper; ++section) line_.load[section] -= one.size;
      if (raise(decision.rest, one.lower, one.upper, level + (2 * one.size))) return true;
    }
    return false;
  }

  const sectioned& all_;
  const std::vector<slab>& slabs_ = all_.slabs;
  extent capacity_;
  double per_byte_ = 1 / static_cast<double>(capacity_);
  random_source& random_;
  step_budget& budget_;
  skyline line_;
  std::vector<extent> loads_ = all_.loads();
  double last_step_ = 0;
  std::uint64_t dead_ends_left_ = 0;
  std::vector<extent> offsets_ = std::vector<extent>(slabs_.size(), 0);
  std::vector<double> merit_ = std::vector<double>(slabs_.size(), 0);
  std::vector<double> failures_ = std::vector<double>(all_.sections, 1);
  std::vector<int> starts_ = std::vector<int>(all_.sections + 1, 0);
  /// The first has no choices, and all slabs as its rest.
  std::vector<frame> frames_ = std::vector<frame>(1, frame{});
  std::vector<valley> valleys_;
  std::vector<keyed_id> ranked_;
};

}  // namespace flowpass::detail
