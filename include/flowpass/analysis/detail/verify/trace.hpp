#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <flowpass/analysis/detail/verify/outcomes.hpp>

namespace flowpass::detail::proof {

/// The events of a run, each after its causes. An event follows all its causes, or in a race at least one.
class history {
 public:
  constexpr void clear() {
    events_.clear();
    causes_.clear();
  }

  /// Adds a cause to the event that the next `close` makes.
  constexpr void after(id cause) { causes_.push_back(cause); }

  constexpr id close(bool race = false) {
    events_.push_back({.end = count_of(causes_), .race = race});
    return size() - 1;
  }

  [[nodiscard]] constexpr id size() const { return count_of(events_); }
  [[nodiscard]] constexpr std::size_t cause_count() const { return causes_.size(); }

  [[nodiscard]] constexpr bool is_race(id event) const { return events_[event].race; }
  [[nodiscard]] constexpr std::span<const id> causes(id event) const {
    const id first = event == 0 ? 0 : events_[event - 1].end;
    return {causes_.data() + first, events_[event].end - first};
  }

 private:
  struct entry {
    id end = 0;  ///< Of its causes.
    bool race = false;
  };

  std::vector<entry> events_;
  std::vector<id> causes_;
};

enum class seen : std::uint8_t {
  result,    ///< An effect or keep node fired.
  value,     ///< A node gave a value that may be wanted.
  read,      ///< One input of a node got what was read from a variable. The value says who read it.
  write,     ///< One input of a node that may write. The value says whether it got the storage itself.
  carried,   ///< The first and the next value of one of a repeat's carriers.
  entry,     ///< An owner that is in no body started.
  waypoint,  ///< An end of a kept control edge ran.
};

struct observation {
  seen what = seen::result;
  site at;
  id input = 0;
  symbol value = unit;
  bool is_said = false;    ///< A write that the edge declares.
  bool is_steady = false;  ///< A read of what nothing inside the reader's outermost owner may write.
  bool is_own = false;     ///< A read that the node did itself.
  id start = none;         ///< The event that waits for its inputs.
  id end = none;  ///< The event that a control edge from it waits for. It follows `start` unless the node is opaque.

  /// Equal for the same observation of either graph.
  [[nodiscard]] constexpr tuple_key key() const {
    return {at.node->is.name, at.iteration, static_cast<id>(what), input};
  }
};

struct kept_order {
  site source;
  site target;
};

/// All that is remembered of one run.
struct trace {
  history events = {};
  std::vector<observation> observations = {};
  std::vector<kept_order> kept_orders = {};
  site waiting_recv = {};
  site unreceived_send = {};
  site cut_off = {};  ///< A next_iteration that would have gone past the last iteration.
  bool too_long = false;

  [[nodiscard]] constexpr bool ended() const {
    return waiting_recv.node == nullptr && unreceived_send.node == nullptr && cut_off.node == nullptr;
  }

  constexpr void clear() {
    events.clear();
    observations.clear();
    kept_orders.clear();
    waiting_recv = unreceived_send = cut_off = {};
    too_long = false;
  }
};

}  // namespace flowpass::detail::proof
