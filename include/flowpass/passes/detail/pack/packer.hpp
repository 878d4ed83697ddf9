#pragma once

// Offsets for buffers. No arena is smaller than the most bytes alive at once, and most problems can meet that bound.
//
// Best fit by falling size often does, and then that is all. Otherwise `valley_search` looks for offsets of the largest
// buffers below a target, and the others are fitted round them, since small buffers mostly find a gap. Any that stick
// out join the search. The first target is the bound, and later ones lie between the last that was missed and the best
// height. Fixed buffers go first, and are always among those that are searched.

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/sweeps.hpp>
#include <flowpass/passes/detail/pack/listed_occupancy.hpp>
#include <flowpass/passes/detail/pack/occupancy.hpp>
#include <flowpass/passes/detail/pack/valley_search.hpp>

namespace flowpass::detail {

constexpr double usual_pack_steps(double buffers) {
  constexpr double per_pair = 1e5;
  constexpr double base = 8e8;
  constexpr double per_buffer = 5e4;
  constexpr double most = 3e9;
  return std::min({per_pair * buffers * buffers, base + (per_buffer * buffers), most});
}

class packer {
  /// It stands before its callers, or clang could not evaluate them at compile time.
  template <class Occupancy>
  constexpr packed fit_into(Occupancy taken, const std::vector<extent>& given, bool tightest) {
    packed made{.offsets = std::vector<extent>(buffers_.size(), -1)};
    const auto put = [&](id at, extent offset) {
      taken.take(all_.slabs[at], offset);
      made.offsets[at] = offset;
      made.height = std::max(made.height, offset + exact_size(at));
    };
    for (id at = 0; at < given.size(); ++at) put(searched_[at], given[at]);
    constexpr std::uint64_t least_patience = 100;
    constexpr std::uint64_t shared_patience = 500'000'000;
    const std::uint64_t patience = least_patience + (shared_patience / buffers_.size());
    for (id at = 0; at < buffers_.size(); ++at) {
      if (made.offsets[at] >= 0) continue;
      const std::uint64_t before = taken.steps;
      const offset_rule rule = rule_of(at);
      put(at, rule.is_fixed() ? rule.fixed : taken.find_room(all_.slabs[at], rule.alignment, tightest, patience));
      budget_.spend(4 * static_cast<double>(taken.steps - before));
    }
    return made;
  }

 public:
  /// `buffers` take room, and come with the fixed ones first and then by falling size.
  constexpr packer(const std::vector<buffer>& buffers, const std::vector<offset_rule>& rules,
                   std::optional<extent> capacity, const search_effort& asked)
      : buffers_(buffers), rules_(rules), all_(buffers), capacity_(capacity), budget_(usual_steps(), asked) {}

  constexpr packed run() && {
    best_ = completed({}, true);
    best_.bound = first_bound();
    if (!capacity_ && 2 * budget_.used() > budget_.total()) return std::move(best_);  // No steps to fit them again.
    const extent goal = capacity_.value_or(best_.bound);
    if (best_.height <= goal) return std::move(best_);
    const auto fixed = static_cast<id>(std::ranges::count_if(rules_, &offset_rule::is_fixed));
    searched_ = first_ids(std::min(count_of(buffers_), fixed + first_searched));
    extent missed = goal;  // The greatest height that was tried in vain.
    extent target = goal;
    while (!budget_.is_spent() && best_.height > std::max(missed, best_.bound) && searched_.size() <= most_searched) {
      if (capacity_ && best_.bound > goal) break;
      const double parts = target == goal ? parts_for_goal : parts_for_others;
      const bool found = try_for(target, budget_.total() / (capacity_ ? 1 : parts));
      if (is_close_enough()) break;
      if (!found) missed = target;
      if (!found || best_.height <= target) target = std::max(missed + ((best_.height - missed + 1) / 3), best_.bound);
    }
    return std::move(best_);
  }

 private:
  static constexpr id first_searched = 1200;
  static constexpr id more_searched = 200;
  static constexpr id most_searched = 5000;
  static constexpr double parts_for_goal = 3;  ///< A target gets one of this many parts of the steps.
  static constexpr double parts_for_others = 10;

  /// To miss a capacity is to fail, so that is worth more steps.
  [[nodiscard]] constexpr double usual_steps() const {
    constexpr double capacity_factor = 8;
    constexpr double most = 6e9;
    const double steps = usual_pack_steps(static_cast<double>(buffers_.size()));
    return capacity_ ? std::min(capacity_factor * steps, most) : steps;
  }

  /// Among more buffers than are searched, the last few bytes would take all the steps. Only a capacity is worth that.
  [[nodiscard]] constexpr bool is_close_enough() const {
    constexpr extent parts_of_bound = 4096;
    return !capacity_ && buffers_.size() > first_searched && best_.height - best_.bound <= best_.bound / parts_of_bound;
  }

  [[nodiscard]] constexpr offset_rule rule_of(id at) const { return rules_.empty() ? offset_rule{} : rules_[at]; }
  [[nodiscard]] constexpr extent exact_size(id at) const { return buffers_[at].size - rule_of(at).padding; }

  /// The peak, less the padding of whichever buffer is on top then, or the end of a fixed one.
  [[nodiscard]] constexpr extent first_bound() const {
    extent padding = 0;
    extent fixed_top = 0;
    for (id at = 0; at < rules_.size(); ++at) {
      if (buffers_[at].lower <= all_.peak_step && all_.peak_step < buffers_[at].upper)
        padding = std::max(padding, rules_[at].padding);
      if (rules_[at].is_fixed()) fixed_top = std::max(fixed_top, rules_[at].fixed + exact_size(at));
    }
    return std::max(all_.peak - padding, fixed_top);
  }

  /// False if the searched buffers were not fitted.
  constexpr bool try_for(extent target, double steps) {
    std::vector<buffer> some;
    some.reserve(searched_.size());
    for (const id at : searched_) some.push_back(buffers_[at]);
    std::vector<offset_rule> their_rules;
    for (id at = 0; at < searched_.size() && !rules_.empty(); ++at) their_rules.push_back(rules_[searched_[at]]);
    const sectioned few(some);
    valley_search search(few, their_rules, target, random_, budget_);
    const search_outcome outcome = search.run(steps);
    if (outcome == search_outcome::impossible) best_.bound = target + 1;
    if (outcome != search_outcome::found) return false;
    packed made = completed(search.offsets(), false);
    for (id at = 0, room = more_searched; at < buffers_.size() && room > 0; ++at) {
      if (made.offsets[at] + exact_size(at) <= target) continue;
      searched_.push_back(at);
      --room;
    }
    made.bound = best_.bound;
    if (made.height < best_.height) best_ = std::move(made);
    return true;
  }

  /// `given` has the offsets of the searched buffers.
  constexpr packed completed(const std::vector<extent>& given, bool tightest) {
    if (buffers_.size() <= listed_occupancy::most_slabs)
      return fit_into(listed_occupancy(buffers_.size()), given, tightest);
    return fit_into(occupancy(all_.sections), given, tightest);
  }

  const std::vector<buffer>& buffers_;
  const std::vector<offset_rule>& rules_;
  sectioned all_;
  std::optional<extent> capacity_;
  step_budget budget_;
  random_source random_;
  std::vector<id> searched_;
  packed best_;
};

/// The buffers that take room: the largest first, and of equal ones the earliest.
constexpr std::vector<id> by_falling_size(const std::vector<buffer>& buffers) {
  std::vector<id> order;
  order.reserve(buffers.size());
  for (id at = 0; at < buffers.size(); ++at) {
    if (buffers[at].takes_room()) order.push_back(at);
  }
  std::sort(order.data(), order.data() + order.size(), [&](id left, id right) {
    const buffer& one = buffers[left];
    const buffer& other = buffers[right];
    if (one.size != other.size) return one.size > other.size;
    return one.lower != other.lower ? one.lower < other.lower : left < right;
  });
  return order;
}

/// Divides all sizes and rules by the greatest number that keeps them whole, and returns that. Rules that then say
/// nothing are dropped.
constexpr extent scale_down(std::vector<buffer>& buffers, std::vector<offset_rule>& rules) {
  extent unit = 0;
  for (const buffer& item : buffers) unit = std::gcd(unit, item.size);
  for (const offset_rule& rule : rules) unit = std::gcd(unit, rule.is_fixed() ? rule.fixed : 0);
  if (std::ranges::any_of(rules, [&](const offset_rule& rule) { return unit % rule.alignment != 0; })) {
    for (const offset_rule& rule : rules) unit = std::gcd(unit, rule.alignment > 1 ? rule.alignment : 0);
  }
  for (buffer& item : buffers) item.size /= unit;
  for (offset_rule& rule : rules) {
    rule.alignment = std::max<extent>(rule.alignment / unit, 1);
    if (rule.is_fixed()) rule.fixed /= unit;
  }
  if (std::ranges::all_of(rules, [](const offset_rule& rule) { return rule == offset_rule{}; })) rules.clear();
  return unit;
}

/// If the rules make every offset a multiple of some number, sizes are rounded up to it, so that bounds count the gaps.
constexpr void pad(std::vector<buffer>& buffers, std::vector<offset_rule>& rules) {
  extent grid = 0;
  for (const offset_rule& rule : rules) grid = std::gcd(grid, rule.is_fixed() ? rule.fixed : rule.alignment);
  for (id at = 0; at < rules.size() && grid > 1; ++at) {
    rules[at].padding = aligned_up(buffers[at].size, grid) - buffers[at].size;
    buffers[at].size += rules[at].padding;
  }
}

/// Offsets for any valid buffers, of which the fixed ones must not overlap. They may exceed the capacity. Without
/// `rules` each is a multiple of the sizes' greatest common divisor, so it is aligned if they are.
constexpr packed pack_buffers(const std::vector<buffer>& buffers, std::optional<std::uint64_t> capacity,
                              const search_effort& asked, const std::vector<offset_rule>& rules = {}) {
  packed made{.offsets = std::vector<extent>(buffers.size(), 0)};
  for (id at = 0; at < rules.size(); ++at) made.offsets[at] = rules[at].is_fixed() ? rules[at].fixed : 0;
  std::vector<id> order = by_falling_size(buffers);
  if (order.empty()) return made;
  std::vector<offset_rule> scaled_rules;
  if (!rules.empty()) {
    order = group(2, [&](auto emit) {
              for (const id at : order) emit(rules[at].is_fixed() ? 0 : 1, at);
            }).items;
    for (const id at : order) scaled_rules.push_back(rules[at]);
  }
  std::vector<buffer> scaled;
  scaled.reserve(order.size());
  for (const id at : order) scaled.push_back(buffers[at]);
  const extent unit = scale_down(scaled, scaled_rules);
  pad(scaled, scaled_rules);
  std::optional<extent> limit;
  if (capacity) limit = static_cast<extent>(std::min(*capacity, too_many_bytes)) / unit;
  const packed found = packer(scaled, scaled_rules, limit, asked).run();
  for (id at = 0; at < order.size(); ++at) made.offsets[order[at]] = found.offsets[at] * unit;
  made.height = found.height * unit;
  made.bound = found.bound * unit;
  return made;
}

/// Why `made` exceeds the capacity. The culprits are positions in `buffers`, the largest first.
constexpr problem misfit(const std::vector<buffer>& buffers, const packed& made, std::uint64_t capacity) {
  const std::vector<id> order = by_falling_size(buffers);
  std::vector<buffer> real;
  real.reserve(order.size());
  for (const id at : order) real.push_back(buffers[at]);
  const sectioned all(real);
  problem why{.what = fault::out_of_steps, .number = all.peak, .step = all.peak_step};
  if (std::cmp_greater(made.bound, capacity)) why.what = fault::no_packing;
  if (std::cmp_greater(all.peak, capacity)) why.what = fault::over_capacity;
  for (const id at : order) {
    if (buffers[at].lower <= why.step && why.step < buffers[at].upper) why.nodes.push_back(at);
  }
  return why;
}

}  // namespace flowpass::detail
