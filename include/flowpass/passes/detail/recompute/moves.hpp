#pragma once

// The random edits of a timeline. To make one value again seldom helps, since its inputs must then be held instead. So
// a move makes a value again together with the ancestors that are dead by then, and a copy that goes takes along all
// that only fed it.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <vector>

#include <flowpass/core/search.hpp>
#include <flowpass/passes/detail/recompute/timeline.hpp>

namespace flowpass::detail {

class timeline_moves {
 public:
  constexpr timeline_moves(const job_graph& graph, timeline& now, random_source& random)
      : graph_(graph), now_(now), random_(random) {
    double mean = 0;
    for (const job_value& value : graph.values)
      mean += static_cast<double>(value.bytes) / static_cast<double>(graph.values.size());
    tiny_ = static_cast<std::int64_t>(mean * tiny_share);
    for (id value = 0; value < graph.values.size(); ++value) {
      if (is_worth_remaking(value)) candidates_.push_back(value);
    }
  }

  /// Edits the timeline at random. False if the edit came to nothing or is not allowed.
  constexpr bool propose() {
    if (candidates_.empty() || random_.fraction() < shift_share) return shift(random_.below(graph_.size())) && settle();
    if (random_.one_in(2)) return remake_any() && settle();
    const id number = repeated_job();
    if (number == none || !drop(random_.pick(now_.runs(number).subspan(1)))) return false;
    if (random_.fraction() >= trade_share) return true;
    return (random_.one_in(2) ? remake_any() : remake_near(number)) && settle();
  }

  /// Removes a copy, and those that only fed it.
  constexpr bool drop(id slot) {
    now_.remove(slot);
    return settle();
  }

 private:
  static constexpr double tiny_share = 0.01;  ///< A value below this share of the mean is not made again.
  static constexpr double shift_share = 0.5;
  static constexpr double trade_share = 0.6;  ///< Of the moves that drop a copy, those that add others.
  static constexpr id longest_chain = 63;
  static constexpr id most_dragged = 24;
  static constexpr id most_tries = 16;
  static constexpr id room = timeline::room;

  /// From 1 to `most`, with each power of two as likely as the next.
  constexpr id of_any_scale(id most) {
    const id low = id{1} << random_.below(static_cast<id>(std::bit_width(most)));
    return std::min(most, low + random_.below(low));
  }

  [[nodiscard]] constexpr id maker_of(id value) const { return graph_.values[value].maker; }

  [[nodiscard]] constexpr bool is_worth_remaking(id value) const {
    return graph_.values[value].bytes > tiny_ && maker_of(value) != none && graph_.jobs[maker_of(value)].may_repeat;
  }

  constexpr void join(id member) {
    if (std::ranges::find(group_, member) == group_.end()) group_.push_back(member);
  }

  /// A first run is needed by all that follows the job, and a copy only by the readers of its larger outputs.
  [[nodiscard]] constexpr bool is_needed(id number, std::size_t which) const {
    const std::span<const id> runs = now_.runs(number);
    if (which == 0) {
      return std::ranges::any_of(graph_.precedence.after[number],
                                 [&](id later) { return now_.run_after(later, 0) < runs[1]; });
    }
    return std::ranges::any_of(graph_.outputs[number], [&](id value) {
      return graph_.values[value].bytes > tiny_ && now_.next_event(value, runs[which] + 1).is_read;
    });
  }

  constexpr void drop_needless_runs(id number) {
    for (std::size_t which = now_.runs(number).size(); which-- > 0 && now_.runs(number).size() > 1;) {
      if (!is_needed(number, which)) now_.remove(now_.runs(number)[which]);
    }
  }

  /// Drops the runs that the edit has made needless. False if it is not allowed.
  constexpr bool settle() {
    for (std::size_t at = 0; at < now_.changes().size(); ++at) {
      const timeline::run_change change = now_.changes()[at];
      if (change.is_added) {
        drop_needless_runs(change.job);
        continue;
      }
      for (const id earlier : graph_.precedence.before[change.job]) drop_needless_runs(earlier);
    }
    return now_.is_valid();
  }

  constexpr id repeated_job() {
    for (id tries = 0; tries < most_tries; ++tries) {
      const id number = maker_of(random_.pick(candidates_));
      if (now_.runs(number).size() > 1) return number;
    }
    return none;
  }

  /// The slot of a read for which a value has waited a while, or 0.
  constexpr id late_read(id value) {
    constexpr id long_wait = 2 * room;
    const std::span<const value_event> events = now_.events(value);
    const id inner = count_of(events) - 2;
    for (id tries = 0, at = random_.below(inner); tries < std::min(inner, most_tries); ++tries) {
      at = at == inner ? 1 : at + 1;
      const bool may_gain = events[at - 1].is_read || random_.one_in(8);
      if (events[at].is_read && may_gain && events[at].slot - events[at - 1].slot >= long_wait) return events[at].slot;
    }
    return 0;
  }

  constexpr bool remake_any() {
    for (id tries = 0; tries < most_tries; ++tries) {
      const id value = random_.pick(candidates_);
      if (const id slot = late_read(value); slot != 0) return remake(value, slot);
    }
    return false;
  }

  /// Tries the values at the ends of short random walks from a job.
  constexpr bool remake_near(id start) {
    constexpr id longest_walk = 4;
    for (id tries = 0; tries < longest_walk; ++tries) {
      id number = start;
      for (id hops = 1 + random_.below(longest_walk); hops > 0; --hops) {
        const std::span<const id> next = graph_.precedence.toward(any_direction())[number];
        if (!next.empty()) number = random_.pick(next);
      }
      if (graph_.outputs[number].empty()) continue;
      const id value = random_.pick(graph_.outputs[number]);
      if (const id slot = is_worth_remaking(value) ? late_read(value) : 0; slot != 0) return remake(value, slot);
    }
    return false;
  }

  constexpr direction any_direction() { return random_.one_in(2) ? direction::forward : direction::backward; }

  /// Puts in `group_` a job, and some of the ancestors whose values are dead after a slot.
  constexpr void gather_chain(id number, id slot) {
    const id most = of_any_scale(longest_chain);
    const bool takes_all = random_.one_in(2);
    group_.assign(1, number);
    for (std::size_t at = 0; at < group_.size();) {
      for (const id input : graph_.inputs[group_[at++]]) {
        if (group_.size() == most) return;
        if (!is_worth_remaking(input) || now_.next_event(input, slot + 1).is_read) continue;
        if (takes_all || !random_.one_in(3)) join(maker_of(input));
      }
    }
  }

  /// Makes a value again shortly before one of its reads. An ancestor that ran again later may do so now instead.
  constexpr bool remake(id value, id read) {
    id slot = read - std::min(read, random_.one_in(5) ? of_any_scale(32 * room) : 1);
    gather_chain(maker_of(value), slot);
    std::ranges::sort(group_, std::greater{});
    const bool brings_forward = !random_.one_in(3);
    for (const id number : group_) {
      slot = now_.gap_from(slot, direction::backward);
      if (slot == 0) return false;
      const id later = now_.run_after(number, slot);
      if (brings_forward && later != now_.end() && number != group_.front()) now_.remove(later);
      now_.add(number, slot);
    }
    return true;
  }

  /// The slot of the nearest run that one cannot pass.
  [[nodiscard]] constexpr id obstacle(id slot, direction way) const {
    id nearest = way == direction::forward ? now_.end() : 0;
    for (const id other : graph_.precedence.toward(way)[now_.job_at(slot)]) {
      nearest = way == direction::forward ? std::min(nearest, now_.run_after(other, slot))
                                          : std::max(nearest, now_.run_before(other, slot));
    }
    return nearest;
  }

  /// Puts in `group_` the slot of a run, and of those that it would pass on its way and must push along. With
  /// `is_followed`, runs that nothing else needs so early go too. False if they are too many.
  constexpr bool gather_dragged(id from, id to, bool is_followed) {
    const direction way = to > from ? direction::forward : direction::backward;
    group_.assign(1, from);
    for (std::size_t at = 0; at < group_.size();) {
      const id slot = group_[at++];
      const id number = now_.job_at(slot);
      const id last = std::min(to, now_.run_after(number, slot) - 1);
      now_.steps += graph_.precedence.toward(way)[number].size();
      for (const id other : graph_.precedence.toward(way)[number]) {
        if (group_.size() > most_dragged) return false;
        const id run = way == direction::forward ? now_.run_after(other, slot) : now_.run_before(other, slot);
        if (way == direction::forward ? run <= last : run >= to) join(run);
      }
      if (is_followed && way == direction::forward) gather_followers(slot, to);
    }
    return true;
  }

  constexpr void gather_followers(id slot, id to) {
    for (const id value : graph_.inputs[now_.job_at(slot)]) {
      if (maker_of(value) == none || group_.size() >= most_dragged) continue;
      const id made = now_.run_before(maker_of(value), slot);
      const bool is_first_reader = now_.next_event(value, made + 1).slot == slot;
      if (is_first_reader && now_.next_event(value, slot + 1).slot > to && !random_.one_in(5)) join(made);
    }
  }

  /// How far a run moves without passing an obstacle, or 0.
  constexpr id free_distance(id from, direction way) {
    const id stop = obstacle(from, way);
    const id span = std::max(stop, from) - std::min(stop, from) - 1;
    now_.steps += graph_.precedence.toward(way)[now_.job_at(from)].size() / 2;
    if (span < room) return 0;
    if (random_.one_in(3)) return span;
    return random_.one_in(2) ? 1 + random_.below(span) : std::min(span, (room / 2) + of_any_scale(span));
  }

  constexpr bool shift(id number) {
    const id from = random_.pick(now_.runs(number));
    const direction way = any_direction();
    const bool drags = random_.fraction() < 0.3;
    const bool is_followed = random_.fraction() < 0.3;
    const id distance = drags ? (room / 2) + of_any_scale(64 * room) : free_distance(from, way);
    if (distance == 0 || distance >= (way == direction::forward ? now_.end() - from : from)) return false;
    id to = way == direction::forward ? from + distance : from - distance;
    group_.assign(1, from);
    if ((drags || is_followed) && !gather_dragged(from, to, is_followed)) return false;
    std::ranges::sort(group_,
                      [&](id left, id right) { return way == direction::forward ? left > right : left < right; });
    for (const id slot : group_) {
      const id moved = now_.job_at(slot);
      now_.remove(slot);
      to = now_.gap_from(to, opposite(way));
      if (to == 0) return false;
      now_.add(moved, to);
    }
    return true;
  }

  const job_graph& graph_;
  timeline& now_;
  random_source& random_;
  std::int64_t tiny_ = 0;
  std::vector<id> candidates_;  ///< The values that are worth making again.
  std::vector<id> group_;
};

}  // namespace flowpass::detail
