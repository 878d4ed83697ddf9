#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/verify/reach.hpp>
#include <flowpass/analysis/detail/verify/steps.hpp>
#include <flowpass/analysis/detail/verify/trace.hpp>
#include <flowpass/analysis/detail/verify/wiring.hpp>

namespace flowpass::detail::proof {

inline constexpr std::size_t word = 64;

/// As many items from `first` on as a word has bits.
template <class Item>
constexpr std::span<const Item> block(const std::vector<Item>& items, std::size_t first) {
  return {items.data() + first, std::min(word, items.size() - first)};
}

/// Compares two runs under the same outcomes. Orders that cannot be proved step by step are checked 64 sources at a
/// time, so memory stays linear, and only as far as the later run's longest chain does not vouch for them.
class comparison {
 public:
  constexpr comparison(const trace& before, const trace& after)
      : before_(&before), after_(&after), chain_(after.events) {
    for (const observation& it : after.observations) keys_.intern(it.key());
    alike_ = group(keys_.size(), [&](auto emit) {
      for (id at = 0; const observation& it : after.observations) emit(keys_.find(it.key()), at++);
    });
  }

  constexpr finding first_difference() {
    if (const finding found = compare_ends()) return found;
    if (const finding found = compare_results()) return found;
    if (const finding found = keeps_each_step() ? finding() : compare_all_orders()) return found;
    if (!before_->kept_orders.empty()) new_ = wave(after_->events);
    for (std::size_t first = 0; first < before_->kept_orders.size(); first += word) {
      if (const finding found = compare_kept_orders(block(before_->kept_orders, first))) return found;
    }
    return compare_shared_reads();
  }

 private:
  struct pair {
    const observation* before;
    const observation* after;
    id start = before->start;  ///< The event of the earlier run whose causes it must still follow.
  };

  static constexpr std::uint64_t bit(std::size_t at) { return std::uint64_t{1} << at; }

  /// A dead effect does nothing, except that a send passes a dead mark on.
  static constexpr bool shows(const observation& it) {
    return it.value != dead || it.at.node->is.keep || it.at.node->role == role::send;
  }

  /// A variable with no inputs only names its state.
  static constexpr bool may_change_state(const instruction& it) {
    return it.effect && (it.role != role::variable || it.data + it.controls > 0);
  }

  static constexpr bool may_be_repeated(const observation& read) { return read.is_own && read.at.node->next_writers; }

  /// Of the reads in `lost`, those that had to come before an effect. For one that is repeated it must be a writer.
  static constexpr std::uint64_t without_repeated_reads(std::span<const pair> sources, std::uint64_t lost,
                                                        const instruction& effect) {
    const id name = effect.nest.outermost == none ? effect.is.name : effect.nest.outermost;
    for (std::uint64_t left = lost; left != 0; left &= left - 1) {
      const auto at = static_cast<std::size_t>(std::countr_zero(left));
      const observation& read = *sources[at].before;
      const std::optional<std::vector<id>>& writers = read.at.node->next_writers;
      if (read.is_own && writers && std::ranges::count(*writers, name) == 0) lost &= ~bit(at);
    }
    return lost;
  }

  /// The observations of `after` that are the same as this one.
  [[nodiscard]] constexpr std::span<const id> matches(const observation& it) const {
    const id number = keys_.find(it.key());
    return number == none ? std::span<const id>() : alike_[number];
  }

  [[nodiscard]] constexpr finding compare_ends() const {
    if (!before_->ended()) return {};
    if (after_->cut_off.node != nullptr) return difference{loss::never_stops, after_->cut_off};
    if (after_->waiting_recv.node != nullptr) return difference{loss::waits_for_ever, after_->waiting_recv};
    if (after_->unreceived_send.node != nullptr) return difference{loss::never_received, after_->unreceived_send};
    return {};
  }

  [[nodiscard]] constexpr std::optional<loss> compare_result(const observation& old) const {
    const observation* same = nullptr;
    for (const id at : matches(old)) {
      const observation& it = after_->observations[at];
      if (!shows(it)) continue;
      if (same != nullptr && old.what == seen::result) return loss::runs_twice;
      if (same == nullptr || it.value != old.value) same = &it;
    }
    if (same == nullptr) return matches(old).empty() ? loss::no_longer_runs : loss::now_dead;
    if (same->value == old.value) return {};
    if (old.value == dead) return loss::now_runs;
    return same->value == dead ? loss::now_dead : loss::other_value;
  }

  /// A carrier that has gone has no readers left, whose values would show it.
  [[nodiscard]] constexpr bool is_excused(const observation& old) const {
    return old.what == seen::read || (old.what == seen::carried && matches(old).empty());
  }

  /// What an owner only reads may be read once as it starts, which is all that a reader on another part can do.
  [[nodiscard]] constexpr id binding_start(const observation& old, const observation& now) const {
    if (!old.is_steady || old.at.node->nest.outermost == none) return old.start;
    const tuple_key entry{old.at.node->nest.outermost, old.at.iteration, static_cast<id>(seen::entry)};
    const id number = keys_.find(entry);
    const bool is_early = number != none && now.start < after_->observations[alike_[number][0]].start;
    return is_early ? std::min(old.start, entries_.get(entry)) : old.start;
  }

  constexpr void pair_up(const observation& old, flags& expected) {
    const bool has_order = old.what == seen::result || old.what == seen::read;
    for (const id at : matches(old)) {
      expected.set(at);
      const observation& now = after_->observations[at];
      if (has_order && now.value != dead) pairs_.push_back({&old, &now, binding_start(old, now)});
    }
  }

  /// Also pairs up all that has an order to keep. A read may go, with its reader, or be done by several copies.
  constexpr finding compare_results() {
    flags expected(count_of(after_->observations));
    finding lost_write;  // Its node may not have run at all, which is the better thing to say.
    for (const observation& old : before_->observations) {
      if (old.what == seen::entry) entries_[old.key()] = old.start;
      if (old.what == seen::waypoint || old.what == seen::entry || !shows(old)) continue;
      if (const std::optional<loss> lost = is_excused(old) ? std::nullopt : compare_result(old)) {
        if (old.what != seen::write) return difference{*lost, old.at};
        if (!lost_write) lost_write = difference{loss::writes_copy, old.at};
      }
      pair_up(old, expected);
    }
    return find_unexpected(expected, lost_write);
  }

  /// A result that only the rewritten graph has, or else the first write that was lost or gained.
  constexpr finding find_unexpected(const flags& expected, finding lost_write) {
    for (id at = 0; const observation& it : after_->observations) {
      if (expected[at++] || !shows(it)) continue;
      if (it.what == seen::result || it.what == seen::value)
        return difference{it.value == dead ? loss::now_dead : loss::now_runs, it.at};
      if (it.is_said && !lost_write) lost_write = difference{loss::now_writes, it.at};
    }
    return lost_write;
  }

  /// Inputs that got one read of a variable saw one value, which two reads need not give.
  [[nodiscard]] constexpr finding compare_shared_reads() const {
    id_map<symbol, const observation*> first(nullptr);
    for (const auto& [old, now, start] : pairs_) {
      if (old->what != seen::read || may_be_repeated(*old)) continue;
      const observation*& other = first[old->value];
      if (other == nullptr) other = now;
      if (other->value != now->value || other->start != now->start)
        return difference{loss::two_reads, other->at, now->at};
    }
    return {};
  }

  /// True proves that no order is lost.
  [[nodiscard]] constexpr bool keeps_each_step() const {
    step_proof steps(before_->events, after_->events, chain_);
    for (const auto& [old, now, start] : pairs_) {
      if (!steps.match(start, now->start) || !steps.match(old->end, now->end)) return false;
    }
    return steps.holds();
  }

  constexpr finding compare_all_orders() {
    old_ = wave(before_->events);
    new_ = wave(after_->events);
    index_pairs();
    for (std::size_t first = 0; first < pairs_.size(); first += word) {
      if (const finding found = compare_orders(block(pairs_, first))) return found;
    }
    return {};
  }

  constexpr void index_pairs() {
    const auto place = [&](const pair& it) { return std::tuple(chain_.joins[it.after->end], it.before, it.after); };
    if (pairs_.size() > word) std::ranges::sort(pairs_, {}, place);
    starting_at_ = group(before_->events.size(), [&](auto emit) {
      for (id at = 0; const pair& it : pairs_) emit(it.start, at++);
    });
    least_below_.assign(before_->events.size(), none);
    for (id event = before_->events.size(); event-- > 0;) {
      id& least = least_below_[event];
      for (const id at : starting_at_[event]) least = std::min(least, chain_.leaves[pairs_[at].after->start]);
      for (const id cause : before_->events.causes(event)) least_below_[cause] = std::min(least_below_[cause], least);
    }
  }

  /// A read has an order only against effects.
  constexpr finding compare_orders(std::span<const pair> sources) {
    old_.clear();
    new_.clear();
    std::uint64_t reads = 0;
    std::uint64_t effects = 0;
    id link = 0;  // It follows all the sources.
    for (std::size_t at = 0; at < sources.size(); ++at) {
      const observation& old = *sources[at].before;
      old_.mark(old.end, bit(at));
      new_.mark(sources[at].after->end, bit(at));
      link = std::max(link, chain_.joins[sources[at].after->end]);
      if (old.what == seen::read) reads |= bit(at);
      if (old.what == seen::result && may_change_state(*old.at.node)) effects |= bit(at);
    }
    old_.spread([&](id event) { return least_below_[event] >= link; });
    new_.spread([&](id event) { return chain_.leaves[event] >= link; });
    for (const id event : old_.reached()) {
      for (const id at : starting_at_[event]) {
        const auto& [old, now, start] = pairs_[at];
        std::uint64_t lost = chain_.leaves[now->start] >= link ? 0 : old_[event] & ~new_[now->start];
        if (old->what == seen::read) lost &= effects;
        if (!old->at.node->effect) lost &= ~reads;
        lost = without_repeated_reads(sources, lost, *old->at.node);
        if (lost != 0)
          return lost_order(*sources[word - 1 - static_cast<std::size_t>(std::countl_zero(lost))].before, *old);
      }
    }
    return {};
  }

  static constexpr difference lost_order(const observation& source, const observation& target) {
    if (target.what == seen::read) return {loss::early_read, target.at, source.at};
    return {source.what == seen::read ? loss::late_read : loss::order, target.at, source.at};
  }

  constexpr finding compare_kept_orders(std::span<const kept_order> orders) {
    const auto passing = [&](site at) { return matches({.what = seen::waypoint, .at = at}); };
    new_.clear();
    id last = 0;
    for (std::size_t at = 0; at < orders.size(); ++at) {
      for (const id source : passing(orders[at].source)) new_.mark(after_->observations[source].end, bit(at));
      for (const id target : passing(orders[at].target)) last = std::max(last, after_->observations[target].start);
    }
    new_.spread([&](id event) { return event > last; });
    for (std::size_t at = 0; at < orders.size(); ++at) {
      for (const id found : passing(orders[at].target)) {
        if ((new_[after_->observations[found].start] & bit(at)) != 0) continue;
        return difference{loss::kept_order, orders[at].target, orders[at].source};
      }
    }
    return {};
  }

  const trace* before_;
  const trace* after_;
  id_table<tuple_key> keys_;
  adjacency alike_;
  std::vector<pair> pairs_;
  id_map<tuple_key, id> entries_{none};  ///< When each outermost owner started in the earlier run.
  landmarks chain_;                      ///< Of the later run.
  adjacency starting_at_;                ///< The pairs at each event of the earlier run.
  std::vector<id> least_below_;          ///< For each such event, the least `leaves` among the pairs at or after it.
  wave old_;
  wave new_;
};

}  // namespace flowpass::detail::proof
