#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/verify/trace.hpp>

namespace flowpass::detail::proof {

/// As `token::read`: the value is no variable's.
inline constexpr id plain = none;
/// As `token::read`: the token stands for a variable that is yet to be read.
inline constexpr id unread = none - 1;

struct token {
  symbol value = absent;
  id event = none;
  /// `plain`, `unread`, or the event at which the variable was read on behalf of whoever gets the token.
  id read = plain;
  symbol reader = absent;           ///< Who read it then.
  bool is_variable = false;         ///< Else, while it is unread, it is other storage that something writes.
  edge_use use = edge_use::unsaid;  ///< Of the edge that it came by.
  bool is_steady = true;            ///< Else it was read within an owner that may also write it.

  [[nodiscard]] constexpr bool live() const { return value > dead; }
};

/// All that an owner's bodies may yield as one output, and its first value if it is carried.
struct yielded {
  int output = 0;
  symbol values = 0;
  bool is_carried = false;
};

/// What a node gives when it fires.
struct firing {
  site at;
  bool live = false;
  token out = {.value = dead};
  symbol signature = dead;  ///< All that an observer can tell about it.
  symbol taken = absent;    ///< A switch's live output, or a merge's output 1.
  symbol asked = absent;    ///< The predicate that decided it.
  id start = none;
  id end = none;
  std::uint64_t views_state = 0;     ///< The `output_bit` of each view of storage that may change...
  std::uint64_t views_variable = 0;  ///< ...and of those that are views of a variable.
  std::vector<yielded> yields = {};  ///< Of an owner, by rising output.

  [[nodiscard]] constexpr token on(int output) const {
    const token nothing{.value = dead, .event = out.event};
    if (output == control_port) return {.value = live ? unit : dead, .event = end};
    if (!out.live()) return nothing;
    const role kind = at.node->role;
    const auto port = static_cast<symbol>(output);
    if (kind == role::switch_) return port == taken ? out : nothing;
    if (kind == role::merge) return output == 0 ? out : token{.value = taken, .event = out.event};
    token given = out;
    if (output > 0) given.value = combine(out.value, port);
    if (!yields.empty())
      given.value = combine(given.value, std::ranges::lower_bound(yields, output, {}, &yielded::output)->values);
    if (((at.node->is.written | views_state) & output_bit(output)) != 0 && given.read == plain) given.read = unread;
    given.is_variable = given.is_variable || (views_variable & output_bit(output)) != 0;
    return given;
  }
};

/// The table of roles in docs/meaning.md, for one node whose inputs are in.
class evaluator {
 public:
  constexpr evaluator(world& shared, trace& record, site at, std::span<token> inputs)
      : world_(&shared),
        trace_(&record),
        node_(at.node),
        inputs_(inputs),
        made_{.at = at},
        first_observation_(record.observations.size()) {}

  constexpr firing fire() && {
    if (node_->role == role::merge) {
      merge();
    } else {
      wait_for_all();
      if (made_.live) compute();
    }
    made_.start = trace_->events.close();
    node_->role == role::opaque && !node_->nest.is_start ? end_apart() : end_after_start();
    if (reads_for_another_) made_.out.read = made_.start;
    if (made_.live) made_.signature = combine(made_.signature, node_->effect ? 1U : 0U);
    return std::move(made_);
  }

 private:
  [[nodiscard]] constexpr std::span<token> data() const { return inputs_.first(node_->data); }
  [[nodiscard]] constexpr symbol now() const { return world_->iterations.symbol_of(made_.at.iteration); }

  [[nodiscard]] constexpr bool is_owner() const { return node_->nest.bodies != body_kind::none; }
  [[nodiscard]] constexpr id start_of_bodies() const { return inputs_[node_->data].event; }

  /// Names a data input alike in both graphs. What an owner reads from a body has no slot, so it goes by its value.
  [[nodiscard]] constexpr id input_name(id slot) const {
    if (!is_owner()) return slot;
    const owner_input& input = node_->nest.inputs[slot];
    if (input.body < 0) return input.key;
    return static_cast<id>(combine(input.key == none ? inputs_[slot].value : input.key, static_cast<id>(input.body)));
  }

  constexpr void after_all(std::span<const token> tokens) {
    for (const token& it : tokens) {
      if (it.value != absent) trace_->events.after(it.event);
    }
  }

  constexpr void end_after_start() {
    trace_->events.after(made_.start);
    made_.end = made_.out.event = trace_->events.close();
  }

  /// An opaque node's values show nothing, and its end only that it has done its own reads.
  constexpr void end_apart() {
    made_.out.event = trace_->events.close();
    made_.end = trace_->events.close();
    for (observation& it : std::span(trace_->observations).subspan(first_observation_)) it.end = made_.end;
  }

  /// Which of several live inputs wins is not known, so the value stands for the set of them.
  constexpr void merge() {
    symbol values = 0;
    bool alike = true;
    for (id slot = 0; slot < node_->data; ++slot) {
      const token& it = inputs_[slot];
      if (!it.live()) continue;
      if (it.read < unread) take_read(slot, it.read, it.reader);
      if (!made_.live) made_.out = it;
      made_.live = true;
      made_.out.read = std::min(made_.out.read, it.read);
      alike = alike && it.value == made_.out.value;
      values += combine(unit, it.value);
      made_.taken = combine(made_.taken, slot);
      trace_->events.after(it.event);
    }
    if (!made_.live) {
      after_all(inputs_);
      return;
    }
    if (!alike) made_.out.value = combine(values, 0);
    made_.signature = combine(made_.out.value, made_.taken);
    trace_->events.after(trace_->events.close(true));
    after_all(inputs_.subspan(node_->data));
  }

  constexpr void wait_for_all() {
    made_.live = node_->role == role::trigger || node_->role == role::recv ||
                 std::all_of(inputs_.begin(), inputs_.end(), [](const token& it) { return it.live(); });
    after_all(node_->role == role::opaque ? inputs_.subspan(node_->data) : inputs_);
    if (!made_.live || node_->nest.is_start) return;
    note_writes();
    note_views();
    read_variables();
  }

  constexpr void note_views() {
    for (id slot = 0; slot < node_->views.size(); ++slot) {
      if (inputs_[slot].read == unread) made_.views_state |= node_->views[slot].value_or(0);
      if (inputs_[slot].is_variable) made_.views_variable |= node_->views[slot].value_or(0);
    }
  }

  [[nodiscard]] constexpr bool only_forwards() const {
    const role kind = node_->role;
    return kind == role::identity || kind == role::cast || node_->peer != none;
  }

  [[nodiscard]] constexpr bool hands_on(id slot) const {
    if (slot < node_->views.size()) return node_->only_views && node_->views[slot].has_value();
    if (node_->role == role::identity) return node_->is.known && inputs_[0].read == unread && !inputs_[0].is_variable;
    return is_control_flow(node_->role) && node_->role != role::loop_cond && slot == 0;
  }

  constexpr void note_writes() {
    for (id slot = 0; slot < node_->data; ++slot) {
      const token& it = inputs_[slot];
      const bool says = it.use == edge_use::writes;
      const bool may = it.use == edge_use::unsaid && it.is_variable && it.read == unread && node_->has_effects &&
                       node_->role != role::send;
      const bool is_copied = is_owner() && node_->nest.inputs[slot].output >= 0;
      if (!says && (!may || is_copied)) continue;
      trace_->observations.push_back({.what = seen::write,
                                      .at = made_.at,
                                      .input = input_name(slot),
                                      .value = it.read == unread ? unit : unit + 1,
                                      .is_said = says});
    }
  }

  /// A node that only forwards, and that nobody looks at, reads on behalf of its consumers. So it may come or go.
  constexpr void read_variables() {
    const auto own_read = [&](id input) { return combine(combine(combine(unit, node_->is.name), input), now()); };
    if (node_->nest.captures_state) note_read(none, start_of_bodies(), own_read(none));
    if (only_forwards() && !node_->is.keep && !node_->is.wanted && node_->is.written == 0) {
      reads_for_another_ = node_->data == 1 && inputs_[0].read == unread && !hands_on(0);
      if (!reads_for_another_) return;
      inputs_[0].reader = own_read(0);
      note_inner_writes(0);
      return;
    }
    id ready = none;
    for (id slot = 0; slot < node_->data; ++slot) {
      const token& it = inputs_[slot];
      if (it.read < unread) take_read(slot, it.read, it.reader);
      if (it.read == plain || hands_on(slot)) continue;
      if (ready == none) {
        ready = trace_->events.close();
        trace_->events.after(ready);
      }
      const bool is_read_first = is_owner() && node_->nest.inputs[slot].body < 0;
      note_inner_writes(slot);
      take_read(slot, is_read_first ? start_of_bodies() : ready, own_read(input_name(slot)));
      trace_->observations.back().is_own = true;
    }
  }

  /// A read within a loop that writes the same storage sees what earlier trips left there, which one outside does not.
  constexpr void note_inner_writes(id slot) {
    if (node_->nest.writes.empty()) return;
    const auto [loop, any] = node_->nest.writes[slot];
    inputs_[slot].is_steady = !any;
    if (loop != none) inputs_[slot].value = combine(inputs_[slot].value, loop);
  }

  constexpr void note_read(id input, id event, symbol reader) {
    trace_->observations.push_back(
        {.what = seen::read, .at = made_.at, .input = input, .value = reader, .start = event, .end = event});
  }

  /// Each read yields a value of its own, which in both graphs is named for whoever read it in the first.
  constexpr void take_read(id slot, id event, symbol reader) {
    note_read(input_name(slot), event, reader);
    trace_->observations.back().is_steady = std::exchange(inputs_[slot].is_steady, true);
    symbol& name = world_->reads[trace_->observations.back().key()];
    if (name == absent) name = reader;
    inputs_[slot].value = combine(inputs_[slot].value, name);
    inputs_[slot].read = plain;
    inputs_[slot].is_variable = false;
  }

  constexpr void compute() {
    made_.signature = combine(unit, static_cast<std::uint64_t>(node_->role));
    if (is_owner()) {
      compute_owner();
      return;
    }
    if (node_->nest.carries >= 0) {
      compute_carrier();
      return;
    }
    for (const token& it : data()) made_.signature = combine(made_.signature, it.value);
    if (node_->data > 0 && (only_forwards() || is_control_flow(node_->role))) {
      made_.out = inputs_[0];
      steer();
      return;
    }
    made_.out.value = combine(combine(made_.signature, node_->is.computes), node_->effect ? now() : absent);
    made_.out.is_variable = node_->role == role::variable;
    if (made_.out.is_variable) made_.out.read = unread;
    if (node_->role == role::recv && !ask(made_.out.value)) made_.out.value = dead;
  }

  constexpr void compute_carrier() {
    made_.signature = combine(combine(made_.signature, node_->nest.owner), static_cast<id>(node_->nest.carries));
    made_.out.value = combine(made_.signature, now());
  }

  /// An output that nothing needs may go, so the outputs show in the signature only if they are all wanted.
  constexpr void compute_owner() {
    symbol decides = 0;
    std::vector<yielded> parts;
    for (id slot = 0; slot < node_->data; ++slot) {
      const owner_input& input = node_->nest.inputs[slot];
      const symbol value = combine(combine(inputs_[slot].value, input.key), static_cast<id>(input.body));
      if (input.output < 0) decides += value;
      if (input.output >= 0) parts.push_back({input.output, value, input.body < 0});
    }
    std::ranges::sort(parts, {}, &yielded::output);
    for (const yielded& part : parts) {
      if (made_.yields.empty() || made_.yields.back().output != part.output) made_.yields.push_back({part.output});
      made_.yields.back().values += part.values;
      made_.yields.back().is_carried = made_.yields.back().is_carried || part.is_carried;
    }
    made_.signature = combine(combine(made_.signature, static_cast<std::uint64_t>(node_->nest.bodies)), decides);
    made_.out.value = combine(combine(made_.signature, node_->is.computes), node_->effect ? now() : absent);
    for (const auto& [output, values, is_carried] : made_.yields) {
      if (node_->is.keep || node_->is.wanted) made_.signature = combine(made_.signature, values);
      if (!is_carried) continue;
      trace_->observations.push_back(
          {.what = seen::carried, .at = made_.at, .input = static_cast<id>(output), .value = combine(unit, values)});
    }
  }

  constexpr bool ask(symbol predicate, bool must_stop = false) {
    return world_->answers.ask(made_.asked = predicate, made_.at, must_stop);
  }

  constexpr void steer() {
    if (node_->role == role::switch_) {
      made_.taken = ask(inputs_[1].value) ? 1 : 0;
    } else if (node_->role == role::loop_cond) {
      const bool must_stop = world_->iterations.index(made_.at.iteration) == world_->last_iteration;
      made_.taken = ask(made_.out.value, must_stop) ? 1 : 0;
    } else if (node_->role == role::next_iteration) {
      // Each iteration gets values of its own, so that a loop whose body changes nothing may still end after any.
      made_.out.value = combine(made_.out.value, now());
    }
  }

  world* world_;
  trace* trace_;
  const instruction* node_;
  std::span<token> inputs_;
  firing made_;
  std::size_t first_observation_;
  bool reads_for_another_ = false;
};

}  // namespace flowpass::detail::proof
