#pragma once

// Hands out the things that are limited, and keeps the tasks that wait for them, so that the end of one task does not
// make all the others look again.
//
// Tasks of one queue that claim the same are a kind, and wait as one, in a seat for the thing that they last lacked.
// The seats for one thing and one queue are a room, sorted by amount, so a tree finds the first in line of those that
// now fit. That one alone goes back to its queue, as the room's delegate. When it has had its try, the next one goes.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/claims.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass::detail {

/// A key and a task. The least goes first.
using ticket = std::pair<std::int64_t, id>;

inline constexpr ticket no_ticket{std::numeric_limits<std::int64_t>::max(), none};

/// A ticket for each seat, and the least of any run of seats.
class ticket_tree {
 public:
  constexpr explicit ticket_tree(id seats = 0) : seats_(seats), tree_(2 * seats_, no_ticket) {}

  constexpr void set(id seat, ticket shown) {
    std::size_t at = seats_ + seat;
    for (tree_[at] = shown; at > 1; at /= 2) tree_[at / 2] = std::min(tree_[at], tree_[at ^ 1U]);
  }

  [[nodiscard]] constexpr ticket least(id first, id end) const {
    ticket found = no_ticket;
    for (std::size_t left = seats_ + first, right = seats_ + end; left < right; left /= 2, right /= 2) {
      if (left % 2 == 1) found = std::min(found, tree_[left++]);
      if (right % 2 == 1) found = std::min(found, tree_[--right]);
    }
    return found;
  }

 private:
  std::size_t seats_;
  std::vector<ticket> tree_;
};

class stockroom {
 public:
  /// The holders of the `claims` are tasks. `queue` has the one that each task stands in.
  constexpr stockroom(claim_table claims, const std::vector<id>& queue)
      : free_(std::move(claims.supply)), kind_of_(queue.size(), none), sent_by_(queue.size(), none) {
    std::ranges::sort(claims.all, {}, [](const claim& made) { return std::pair(made.holder, made.thing); });
    claims_.assign(count_of(queue), [&](auto emit) {
      for (const claim& made : claims.all) emit(made.holder, made);
    });
    find_kinds(queue);
    form_rooms();
  }

  [[nodiscard]] constexpr std::span<const claim> claims_of(id task) const { return claims_[task]; }
  [[nodiscard]] constexpr bool has_waited(id task) const { return sent_by_[task] != none; }

  /// A task that still waits, or `none`.
  [[nodiscard]] constexpr id first_waiting() const { return heads_.least(0, count_of(seats_)).second; }

  /// Takes all that a task claims, or else keeps its ticket. `requeue(ticket)` is given those that should try again.
  constexpr bool try_take(ticket asker, const auto& requeue) {
    const id task = asker.second;
    const std::span<const claim> wanted = claims_[task];
    const auto lacking =
        std::ranges::find_if(wanted, [&](const claim& made) { return made.units > free_[made.thing]; });
    if (lacking == wanted.end()) {
      for (const claim& made : wanted) free_[made.thing] -= made.units;
    } else {
      keep(asker, lacking->thing);
    }
    if (const id number = sent_by_[task]; number != none && rooms_[number].delegate == asker) {
      rooms_[number].delegate = no_ticket;
      send_delegate(number, requeue);
    }
    return lacking == wanted.end();
  }

  constexpr void give_back(id task, const auto& requeue) {
    for (const claim& made : claims_[task]) {
      free_[made.thing] += made.units;
      for (const id number : rooms_of_thing_[made.thing]) send_delegate(number, requeue);
    }
  }

 private:
  struct seat {
    id thing = none;
    id queue = none;
    std::uint64_t units = 0;
    id kind = none;
  };

  struct room {
    id first = 0;
    id end = 0;
    ticket delegate = no_ticket;
  };

  struct kind {
    id seat = none;
    heap<ticket> waiting = {};
  };

  /// Each claim of a task leads from the kind of those before it to a longer one.
  constexpr void find_kinds(const std::vector<id>& queue) {
    id_table<tuple_key> numbers;
    flags is_seated;
    for (id task = 0; task < queue.size(); ++task) {
      if (claims_[task].empty()) continue;
      id number = numbers.intern({none, queue[task]});
      for (const claim& made : claims_[task])
        number = numbers.intern({number, made.thing, static_cast<id>(made.units >> 32U), static_cast<id>(made.units)});
      kind_of_[task] = number;
      if (is_seated[number]) continue;
      is_seated.set(number);
      for (const claim& made : claims_[task]) seats_.push_back({made.thing, queue[task], made.units, number});
    }
    kinds_.assign(numbers.size(), kind{});
  }

  constexpr void form_rooms() {
    std::ranges::sort(seats_, {},
                      [](const seat& one) { return std::tuple(one.thing, one.queue, one.units, one.kind); });
    for (id at = 0; at < seats_.size(); ++at) {
      const seat& one = seats_[at];
      if (at == 0 || one.thing != seats_[at - 1].thing || one.queue != seats_[at - 1].queue) rooms_.push_back({at});
      rooms_.back().end = at + 1;
      seat_numbers_.intern({one.kind, one.thing});
    }
    rooms_of_thing_.assign(count_of(free_), [&](auto emit) {
      for (id number = 0; number < rooms_.size(); ++number) emit(seats_[rooms_[number].first].thing, number);
    });
    heads_ = ticket_tree(count_of(seats_));
  }

  constexpr void keep(ticket asker, id lacking) {
    const id number = kind_of_[asker.second];
    kind& alike = kinds_[number];
    if (alike.seat != none) heads_.set(alike.seat, no_ticket);
    alike.seat = seat_numbers_.find({number, lacking});
    alike.waiting.push(asker);
    heads_.set(alike.seat, alike.waiting.top());
  }

  constexpr void send_delegate(id number, const auto& requeue) {
    room& own = rooms_[number];
    const std::span<const seat> seats = std::span<const seat>(seats_).subspan(own.first, own.end - own.first);
    const auto fitting = std::ranges::upper_bound(seats, free_[seats.front().thing], {}, &seat::units) - seats.begin();
    const ticket first = heads_.least(own.first, own.first + static_cast<id>(fitting));
    if (first >= own.delegate) return;
    kind& alike = kinds_[kind_of_[first.second]];
    alike.waiting.pop();
    heads_.set(alike.seat, alike.waiting.empty() ? no_ticket : alike.waiting.top());
    own.delegate = first;
    sent_by_[first.second] = number;
    requeue(first);
  }

  std::vector<std::uint64_t> free_;
  lists_of<claim> claims_;
  std::vector<id> kind_of_;
  std::vector<id> sent_by_;  ///< For each task, the room whose delegate it last was.
  std::vector<kind> kinds_;
  std::vector<seat> seats_;
  id_table<tuple_key> seat_numbers_;  ///< By kind and thing.
  std::vector<room> rooms_;
  adjacency rooms_of_thing_;
  ticket_tree heads_;
};

}  // namespace flowpass::detail
