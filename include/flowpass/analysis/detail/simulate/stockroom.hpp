#pragma once

// Hands out the things that are limited, and keeps the tasks that wait for them, so that the end of one task does not
// make all the others look again.
//
// Tasks of one queue that claim the same are a kind, and wait as one, in a room for that queue and the thing that they
// last lacked. When some of it comes free, only the first in line of those that now fit goes back to its queue, as the
// room's delegate. When it has had its try, the next one goes.
//
// Things that are claimed in many amounts, such as cores and memory, make many kinds, which would go to and fro between
// their rooms. So those with the most amounts are one shelf, whose rooms know them all. Any other is a shelf by itself.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/simulate/claims.hpp>
#include <flowpass/analysis/detail/simulate/waiting_room.hpp>
#include <flowpass/core/sweeps.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass::detail {

/// Of the things that are claimed in more than one amount, those with the most, as many as `needs` holds.
constexpr std::vector<id> most_varied_things(const std::vector<claim>& claims, id things) {
  std::vector<id> amounts(things, 0);
  id_table<tuple_key> seen;
  for (const claim& made : claims) {
    const id known = seen.size();
    if (seen.intern(made.key_after(none)) == known) ++amounts[made.thing];
  }
  std::vector<id> varied = first_ids(things);
  std::erase_if(varied, [&](id thing) { return amounts[thing] < 2; });
  std::ranges::sort(varied, {}, [&](id thing) { return std::pair(none - amounts[thing], thing); });
  varied.resize(std::min(varied.size(), needs{}.size()), none);
  return varied;
}

class stockroom {
 public:
  /// The holders of the `claims` are tasks. `queue` has the one that each task stands in.
  constexpr stockroom(claim_table claims, const std::vector<id>& queue)
      : free_(std::move(claims.supply)),
        varied_(most_varied_things(claims.all, count_of(free_))),
        kind_of_(queue.size(), none),
        sent_by_(queue.size(), none) {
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
  [[nodiscard]] constexpr id first_waiting() const {
    ticket first = no_ticket;
    for (const room& own : rooms_) first = std::min(first, own.seats.first());
    return first.second;
  }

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
    for (const claim& made : claims_[task]) free_[made.thing] += made.units;
    for (const claim& made : claims_[task]) {
      for (const id number : rooms_of_shelf_[shelf_of(made.thing)]) send_delegate(number, requeue);
    }
  }

 private:
  struct seat {
    id shelf = none;
    id queue = none;
    id kind = none;
    id room = none;
    needs wanted = {};
  };

  struct room {
    id first_seat;
    waiting_room seats;
    ticket delegate = no_ticket;
  };

  struct kind {
    id seat = none;
    heap<ticket> waiting = {};
  };

  /// A shelf has the number of its first thing.
  [[nodiscard]] constexpr id shelf_of(id thing) const {
    return std::ranges::count(varied_, thing) > 0 ? varied_.front() : thing;
  }

  [[nodiscard]] constexpr std::span<const id> things_on(const id& shelf) const {
    return !varied_.empty() && shelf == varied_.front() ? std::span<const id>(varied_) : std::span<const id>(&shelf, 1);
  }

  /// Each claim of a task leads from the kind of those before it to a longer one.
  constexpr void find_kinds(const std::vector<id>& queue) {
    id_table<tuple_key> numbers;
    for (id task = 0; task < queue.size(); ++task) {
      if (claims_[task].empty()) continue;
      id number = numbers.intern({none, queue[task]});
      for (const claim& made : claims_[task]) number = numbers.intern(made.key_after(number));
      kind_of_[task] = number;
      for (const claim& made : claims_[task]) give_seat(number, queue[task], made);
    }
    kinds_.assign(numbers.size(), kind{});
  }

  constexpr void give_seat(id alike, id queue, const claim& made) {
    const id shelf = shelf_of(made.thing);
    const id number = seat_numbers_.intern({alike, shelf});
    if (number == seats_.size()) seats_.push_back({shelf, queue, alike});
    const std::span<const id> things = things_on(shelf);
    seats_[number].wanted[static_cast<std::size_t>(std::ranges::find(things, made.thing) - things.begin())] =
        made.units;
  }

  constexpr void form_rooms() {
    const auto room_of = [](const seat& one) { return std::pair(one.shelf, one.queue); };
    std::ranges::sort(seats_, {}, room_of);
    seat_numbers_ = {};
    for (id first = 0, end = 0; first < seats_.size(); first = end) {
      while (end < seats_.size() && room_of(seats_[end]) == room_of(seats_[first])) ++end;
      const std::span<seat> together = std::span<seat>(seats_).subspan(first, end - first);
      waiting_room::arrange(together, things_on(seats_[first].shelf).size());
      for (seat& one : together) {
        one.room = count_of(rooms_);
        seat_numbers_.intern({one.kind, one.shelf});
      }
      rooms_.push_back({first, waiting_room(together.size())});
    }
    rooms_of_shelf_.assign(count_of(free_), [&](auto emit) {
      for (id number = 0; number < rooms_.size(); ++number) emit(seats_[rooms_[number].first_seat].shelf, number);
    });
  }

  constexpr void show(id number, ticket shown) {
    room& own = rooms_[seats_[number].room];
    own.seats.set(number - own.first_seat, shown, seats_[number].wanted);
  }

  constexpr void keep(ticket asker, id lacking) {
    const id number = kind_of_[asker.second];
    kind& alike = kinds_[number];
    const id former = std::exchange(alike.seat, seat_numbers_.find({number, shelf_of(lacking)}));
    if (former != none && former != alike.seat) show(former, no_ticket);
    alike.waiting.push(asker);
    show(alike.seat, alike.waiting.top());
  }

  constexpr void send_delegate(id number, const auto& requeue) {
    room& own = rooms_[number];
    needs free = {};
    for (std::size_t axis = 0; const id thing : things_on(seats_[own.first_seat].shelf)) free[axis++] = free_[thing];
    const ticket first = own.seats.first_that_fits(free, own.delegate);
    if (first == own.delegate) return;
    kind& alike = kinds_[kind_of_[first.second]];
    alike.waiting.pop();
    show(alike.seat, alike.waiting.empty() ? no_ticket : alike.waiting.top());
    own.delegate = first;
    sent_by_[first.second] = number;
    requeue(first);
  }

  std::vector<std::uint64_t> free_;
  std::vector<id> varied_;  ///< The things that share a shelf.
  lists_of<claim> claims_;
  std::vector<id> kind_of_;
  std::vector<id> sent_by_;  ///< For each task, the room whose delegate it last was.
  std::vector<kind> kinds_;
  std::vector<seat> seats_;
  id_table<tuple_key> seat_numbers_;  ///< By kind and shelf.
  std::vector<room> rooms_;
  adjacency rooms_of_shelf_;
};

}  // namespace flowpass::detail
