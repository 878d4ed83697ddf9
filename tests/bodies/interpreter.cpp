// Runs a program on bytes. A statement scribbles on its outputs and scratch before it reads what it may not overwrite,
// so any bytes that are wrongly shared change the result.

#include "bodies/interpreter.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <stdexcept>
#include <utility>

namespace test::nested {
namespace {

using bytes = std::vector<std::uint8_t>;
using region = std::span<std::uint8_t>;

std::uint64_t stirred(std::uint64_t state, std::integral auto more) {
  state = (state + static_cast<std::uint64_t>(more) + 1) * 0x9e3779b97f4a7c15U;
  return state ^ (state >> 29U);
}

std::uint64_t digest_of(region value) {
  std::uint64_t digest = 0;
  for (const std::uint8_t byte : value) digest = stirred(digest, byte);
  return digest;
}

void fill(region value, std::uint64_t seed) {
  for (std::uint8_t& byte : value) byte = static_cast<std::uint8_t>((seed = stirred(seed, 0)) >> 32U);
}

/// A gathering output takes each trip's value further on.
void deposit(const bytes& value, region room, std::size_t trip) {
  if (room.size() >= (trip + 1) * value.size()) room = room.subspan(trip * value.size());
  std::copy_n(value.begin(), std::min(value.size(), room.size()), room.begin());
}

// NOLINTBEGIN(misc-no-recursion): bodies nest three deep.
class interpreter {
 public:
  interpreter(const program& code, const setup& how) : code_(code), how_(how), arena_(how.arena_size) {}

  record run() && {
    for (int at = 0; at < code_.size(); ++at) {
      if (const std::optional<int> carried = code_[at].carries) carriers_[{code_[at].owner, *carried}] = at;
      if (code_[at].does == action::input) fill(room(at, 0), stirred(how_.inputs, code_[at].name));
      if (is_outside_arena(at)) fill(room(at, 0), stirred(0, code_[at].name));
    }
    run_body(-1, 0, 0);
    return std::move(seen_);
  }

 private:
  [[nodiscard]] bool is_outside_arena(int at) const {
    return code_[at].does == action::constant || code_[at].does == action::variable;
  }

  region in_arena(std::uint64_t offset, std::size_t size) {
    if (offset + size > arena_.size()) throw std::runtime_error("a block lies outside the arena");
    return region(arena_).subspan(offset, size);
  }

  region room(int at, int output) {
    const std::size_t size = output == flowpass::scratch ? code_[at].scratch : code_.size_of(at, output);
    if (size > 0 && how_.offset_of && !is_outside_arena(at))
      return in_arena(how_.offset_of(code_[at].name, output).value_or(how_.arena_size), size);
    return apart_.try_emplace({at, output}, size).first->second;
  }

  region value_of(operand used) {
    const int maker = code_.maker_of(used.source);
    while (used.source != maker) used = code_[used.source].operands.at(0);
    return room(maker, used.output);
  }

  bytes copy_of(const operand& used) {
    const region value = value_of(used);
    return {value.begin(), value.end()};
  }

  /// The statements directly in a body, each after all that it or its contents use.
  [[nodiscard]] std::vector<int> order_of(int owner, int body) const {
    const auto is_member = [&](int at) { return code_[at].owner == owner && code_[at].body == body; };
    std::map<int, std::set<int>> awaited;
    for (int at = 0; at < code_.size(); ++at) {
      int member = at;
      while (member >= 0 && !is_member(member)) member = code_[member].owner;
      if (member < 0) continue;
      std::set<int>& sources = awaited[member];
      for (const operand& used : code_[at].operands) {
        if (is_member(used.source)) sources.insert(used.source);
      }
    }
    const auto urgency = [&](const auto& entry) {
      return std::pair(!entry.second.empty(), how_.turn_of ? how_.turn_of(code_[entry.first].name) : entry.first);
    };
    std::vector<int> order;
    while (!awaited.empty()) {
      order.push_back(std::ranges::min_element(awaited, {}, urgency)->first);
      awaited.erase(order.back());
      for (auto& [member, sources] : awaited) sources.erase(order.back());
    }
    return order;
  }

  void run_body(int owner, int body, int trip) {
    if (!orders_.contains({owner, body})) orders_[{owner, body}] = order_of(owner, body);
    const std::vector<int>& order = orders_.at({owner, body});
    for (const int at : order) execute(at, trip);
    for (const int at : order) {
      for (int output = 0; code_[at].keep && output < std::ssize(code_[at].sizes); ++output)
        seen_[code_[at].name].push_back(digest_of(room(at, output)));
    }
  }

  void execute(int at, int trip) {
    const action does = code_[at].does;
    if (does == action::own) run_owner(at);
    if (does == action::identity && code_.maker_of(at) == at) deposit(copy_of(code_[at].operands[0]), room(at, 0), 0);
    if (does == action::compute || does == action::write || does == action::print || does == action::tick)
      compute(at, trip);
  }

  void compute(int at, int trip) {
    const statement& step = code_[at];
    const auto outputs = static_cast<int>(step.sizes.size());
    std::vector<operand> data = step.operands;
    std::erase_if(data, [](const operand& used) { return used.output < 0; });
    std::uint64_t digest = stirred(stirred(0, step.name), data.empty() ? trip : 0);
    for (const bool is_early : {true, false}) {
      for (int output = flowpass::scratch; output < outputs; ++output) {
        const auto gives_way = [&](const operand& used) { return used.overwritten_by == output; };
        if (!is_early || std::ranges::none_of(data, gives_way)) fill(room(at, output), 1);
      }
      for (std::size_t slot = 0; slot < data.size(); ++slot) {
        if (data[slot].overwritten_by.has_value() == is_early) digest += stirred(digest_of(value_of(data[slot])), slot);
      }
    }
    if (step.does == action::tick) digest = stirred(digest, ++clock_);
    if (step.does != action::compute) seen_[step.name].push_back(digest);
    for (const operand& used : data) {
      if (used.writes) fill(value_of(used), digest);
    }
    for (int output = outputs; output-- > flowpass::scratch;) fill(room(at, output), stirred(digest, output));
  }

  /// Of what an owner reads itself: from outside if `body` is -1. Empty if it reads nothing there.
  std::optional<std::uint64_t> decision_of(int owner, int body) {
    std::optional<std::uint64_t> digest;
    for (const operand& used : code_[owner].operands) {
      if (used.output < 0 || used.yields || body_giving(owner, used) != body || carriers_.contains({owner, used.slot}))
        continue;
      digest = digest.value_or(0) + stirred(digest_of(value_of(used)), used.slot);
    }
    return digest;
  }

  [[nodiscard]] int body_giving(int owner, const operand& used) const {
    return code_[used.source].owner == owner ? code_[used.source].body : -1;
  }

  void run_owner(int owner) {
    const statement& step = code_[owner];
    fill(room(owner, flowpass::scratch), 2);
    const std::uint64_t scratch = digest_of(room(owner, flowpass::scratch));
    hand_over(owner, -1, 0);
    const auto choice = static_cast<int>(stirred(decision_of(owner, -1).value_or(how_.inputs), step.name) >> 40U);
    const int body = step.bodies == flowpass::body_kind::one_of ? choice % step.arms : 0;
    const int trips =
        step.bodies == flowpass::body_kind::repeat ? std::max(step.least_trips, choice % (most_trips + 1)) : 1;
    bool goes_on = true;
    for (int trip = 0; trip < trips && goes_on; ++trip) {
      run_body(owner, body, trip);
      goes_on = decision_of(owner, body).value_or(1) % 3 != 0;
      hand_over(owner, body, static_cast<std::size_t>(trip));
    }
    if (digest_of(room(owner, flowpass::scratch)) != scratch) seen_[step.name].push_back(0);
  }

  /// Moves the first values into the carriers if `body` is -1, and otherwise what that body yields.
  void hand_over(int owner, int body, std::size_t trip) {
    std::map<int, bytes> values;
    for (const operand& used : code_[owner].operands) {
      if (used.output >= 0 && body_giving(owner, used) == body &&
          (used.yields || carriers_.contains({owner, used.slot})))
        values[used.yields.value_or(used.slot)] = copy_of(used);
    }
    if (how_.copies != nullptr) {
      do_listed_copies(owner, body, trip, values);
      return;
    }
    for (const auto& [output, value] : values) {
      deposit(value, room(owner, output), trip);
      if (carriers_.contains({owner, output})) deposit(value, room(carriers_.at({owner, output}), 0), 0);
    }
  }

  /// `values` serves only for those that lie outside the arena.
  void do_listed_copies(int owner, int body, std::size_t trip, const std::map<int, bytes>& values) {
    for (const flowpass::body_copy<int>& copy : *how_.copies) {
      if (copy.owner != code_[owner].name || (copy.when == flowpass::copy_time::entry ? -1 : copy.body) != body)
        continue;
      const region source = copy.from ? in_arena(*copy.from, copy.size) : region();
      const bytes value = copy.from ? bytes(source.begin(), source.end()) : values.at(copy.output);
      deposit(value, in_arena(copy.to + (copy.gathers ? trip * copy.size : 0), copy.size), 0);
    }
  }

  const program& code_;
  const setup& how_;
  bytes arena_;
  std::map<std::pair<int, int>, bytes> apart_;
  std::map<std::pair<int, int>, int> carriers_;  ///< By owner and number.
  std::map<std::pair<int, int>, std::vector<int>> orders_;
  int clock_ = 0;
  record seen_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

record run(const program& code, const setup& how) { return interpreter(code, how).run(); }

}  // namespace test::nested
