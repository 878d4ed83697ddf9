#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/verify/coverage.hpp>
#include <flowpass/analysis/detail/verify/firing.hpp>
#include <flowpass/detail/heap.hpp>

namespace flowpass::detail::proof {

/// Moves the tokens of one program, and records what happens.
///
/// Three things could depend on which token moves first, so each is put off until nothing else can move: a switch on
/// a new predicate, which a loop_cond may yet settle; a merge that has not heard from all its inputs; and an exit.
class machine {
 public:
  constexpr machine(const program& code, world& shared) : code_(&code), world_(&shared), covered_(code) {}

  [[nodiscard]] constexpr coverage& covered() { return covered_; }

  constexpr const trace& run() {
    reset();
    const id root = block_of(root_frame, iteration_table::outside);
    // Nested loops multiply, so there must be a size at which a run is given up.
    const std::size_t limit = (std::size_t{1} << 20U) + (100 * (code_->nodes.size() + code_->wires.items.size()));
    for (id node = 0; node < count_of(code_->nodes); ++node) {
      if (code_->nodes[node].data + code_->nodes[node].controls == 0) ready_.push_back({node, root});
    }
    while (!trace_.too_long && step()) trace_.too_long = cells_.size() + tokens_.size() > limit;
    find_loose_ends();
    return trace_;
  }

 private:
  /// The nodes of one frame in one iteration.
  struct block {
    id frame = root_frame;
    id iteration = iteration_table::outside;
    id first_cell = 0;
    id first_token = 0;
    bool went_on = false;
  };
  struct cell {
    id data = 0;
    id controls = 0;
    bool has_live_data = false;
    bool put_off = false;
    bool fired = false;
  };
  struct task {
    id node = none;
    id block = none;
  };
  /// One run of a loop on one part.
  struct instance {
    id iterations = 1;
    id last_invariant = none;
  };
  struct invariant {
    firing gives;
    id previous = none;
  };
  /// A merge or exit that was put off. Its `place` sorts it after all that could still send it a token.
  struct late_task {
    std::vector<id> place;
    task job;
    firing leaving;

    constexpr bool operator<(const late_task& other) const {
      return std::lexicographical_compare(place.begin(), place.end(), other.place.begin(), other.place.end());
    }
  };

  constexpr void reset() {
    trace_.clear();
    covered_.start_run();
    blocks_.clear();
    cells_.clear();
    tokens_.clear();
    invariants_.clear();
    block_numbers_ = left_ = {};
    instances_ = id_map<tuple_key, instance>(instance{});
  }

  constexpr id block_of(id frame, id iteration) {
    const id number = block_numbers_.intern({frame, iteration});
    if (number < blocks_.size()) return number;
    blocks_.push_back({frame, iteration, count_of(cells_), count_of(tokens_)});
    cells_.resize(cells_.size() + code_->frames[frame].cells, cell{});
    tokens_.resize(tokens_.size() + code_->frames[frame].inputs, token{});
    return number;
  }

  constexpr cell& cell_of(task job) { return cells_[blocks_[job.block].first_cell + code_->nodes[job.node].cell]; }

  constexpr std::span<token> inputs_of(task job) {
    const instruction& it = code_->nodes[job.node];
    return {tokens_.data() + blocks_[job.block].first_token + it.first_input, it.data + it.controls};
  }

  [[nodiscard]] constexpr id number_of(const firing& made) const {
    return static_cast<id>(made.at.node - code_->nodes.data());
  }

  static constexpr task pop(std::vector<task>& tasks) {
    const task last = tasks.back();
    tasks.pop_back();
    return last;
  }

  constexpr bool step() {
    if (!ready_.empty()) {
      const task job = pop(ready_);
      if (code_->nodes[job.node].role == role::switch_ && !world_->answers.knows(inputs_of(job)[1].value)) {
        undecided_.push_back(job);
      } else {
        fire(job);
      }
    } else if (!undecided_.empty()) {
      fire(pop(undecided_));
    } else if (!late_.empty()) {
      const late_task next = late_.pop();
      if (code_->nodes[next.job.node].role == role::exit) {
        leave(next.leaving, next.job);
      } else {
        fire(next.job);
      }
    } else {
      return false;
    }
    return true;
  }

  constexpr void put_off(task job, const firing& leaving = {}) {
    const iteration_table& iterations = world_->iterations;
    const bool is_exit = leaving.at.node != nullptr;
    std::size_t size = is_exit ? 2 : 1;
    for (id at = blocks_[job.block].iteration; at != iteration_table::outside; at = iterations.parent(at)) size += 2;
    // Each loop around it with its iteration, then the node. An exit has `none` first, to follow every iteration.
    std::vector<id> place(size, none);
    place[--size] = code_->rank[job.node];
    id iteration = blocks_[job.block].iteration;
    for (id frame = blocks_[job.block].frame; frame != root_frame; frame = code_->frames[frame].parent) {
      place[--size] = iterations.index(iteration);
      if (is_exit && frame == blocks_[job.block].frame) --size;
      place[--size] = code_->rank[code_->nodes.size() + frame];
      iteration = iterations.parent(iteration);
    }
    late_.push({std::move(place), job, leaving});
  }

  constexpr void deliver(const wire& edge, id to, const token& value) {
    const task job{edge.target, to};
    const instruction& it = code_->nodes[job.node];
    const bool is_data = edge.input < it.data;
    const bool loops_back = it.back_edges > 0 && world_->iterations.index(blocks_[to].iteration) > 0;
    if (is_data && edge.back != loops_back) return;
    cell& state = cell_of(job);
    inputs_of(job)[edge.input] = value;
    inputs_of(job)[edge.input].use = edge.use;
    ++(is_data ? state.data : state.controls);
    state.has_live_data = state.has_live_data || (is_data && value.live());
    if (state.controls < it.controls) return;
    if (state.data == (loops_back ? it.back_edges : it.data - it.back_edges)) {
      ready_.push_back(job);
    } else if (state.has_live_data && it.role == role::merge && !std::exchange(state.put_off, true)) {
      put_off(job);
    }
  }

  constexpr void emit(const firing& made, id to) {
    for (const wire& edge : code_->wires[number_of(made)]) {
      deliver(edge, to, made.on(edge.output));
      if (!edge.kept || !made.live) continue;
      trace_.kept_orders.push_back({made.at, {&code_->nodes[edge.target], blocks_[to].iteration}});
    }
  }

  constexpr void observe(const firing& made, id iteration) {
    const instruction& it = *made.at.node;
    observation noted{.at = {&it, iteration}, .value = made.signature, .start = made.start, .end = made.end};
    if (it.is.keep || it.effect) trace_.observations.push_back(noted);
    noted.what = seen::value;
    if (it.is.wanted && !it.effect && made.live) trace_.observations.push_back(noted);
    noted.what = seen::entry;
    if (it.nest.is_start && it.nest.outermost != none) trace_.observations.push_back(noted);
    noted.what = seen::waypoint;
    noted.at = made.at;
    if (it.is.watched && made.live) trace_.observations.push_back(noted);
  }

  constexpr void fire(task job) {
    if (std::exchange(cell_of(job).fired, true)) return;
    const instruction& it = code_->nodes[job.node];
    const firing made = evaluator(*world_, trace_, {&it, blocks_[job.block].iteration}, inputs_of(job)).fire();
    if (made.live) covered_.note(job.node, made.asked);
    if (it.role != role::exit) observe(made, made.at.iteration);
    if (it.role == role::send && it.peer != none) deliver({.target = it.peer}, job.block, made.on(0));
    if (it.role == role::exit) {
      put_off(job, made);
    } else if (it.role == role::enter) {
      enter(made);
    } else if (it.role == role::next_iteration) {
      go_on(made, job);
    } else {
      emit(made, job.block);
    }
  }

  constexpr instance& instance_of(id frame, id part, id around) { return instances_[{frame, part, around}]; }

  constexpr void enter(const firing& made) {
    const instruction& it = *made.at.node;
    instance& loop = instance_of(it.frame_out, it.part, made.at.iteration);
    for (id index = 0; index < (it.loop_invariant ? loop.iterations : 1); ++index) {
      emit(made, block_of(it.frame_out, world_->iterations.inside(made.at.iteration, index)));
    }
    if (it.loop_invariant) invariants_.push_back({made, std::exchange(loop.last_invariant, count_of(invariants_))});
  }

  constexpr void go_on(const firing& made, task job) {
    if (!made.live) return;
    const instruction& it = *made.at.node;
    const id around = world_->iterations.parent(made.at.iteration);
    const id index = world_->iterations.index(made.at.iteration) + 1;
    blocks_[job.block].went_on = true;
    if (index > world_->last_iteration) {
      trace_.cut_off = made.at;
      return;
    }
    const id next = block_of(it.frame, world_->iterations.inside(around, index));
    if (instance& loop = instance_of(it.frame, it.part, around); loop.iterations == index) {
      ++loop.iterations;
      for (id at = loop.last_invariant; at != none; at = invariants_[at].previous) emit(invariants_[at].gives, next);
    }
    emit(made, next);
  }

  /// An exit gives its first live token, or else a dead one from the last iteration on its part.
  constexpr void leave(const firing& made, task job) {
    const instruction& it = *made.at.node;
    const id around = world_->iterations.parent(made.at.iteration);
    const id index = world_->iterations.index(made.at.iteration);
    const bool is_cut_off = index == world_->last_iteration && blocks_[job.block].went_on;
    const bool is_last = instance_of(it.frame, it.part, around).iterations == index + 1 && !is_cut_off;
    if (!(made.live || is_last) || left_.find({job.node, around}) != none) return;
    left_.intern({job.node, around});
    observe(made, around);
    emit(made, block_of(it.frame_out, around));
  }

  constexpr void find_loose_ends() {
    for (id number = 0; number < count_of(blocks_); ++number) {
      const block& here = blocks_[number];
      for (const id node : code_->recvs[here.frame]) {
        const instruction& it = code_->nodes[node];
        const cell& state = cell_of({node, number});
        if (state.fired) continue;
        if (state.data > 0 && trace_.unreceived_send.node == nullptr) {
          trace_.unreceived_send = {&code_->nodes[it.peer], here.iteration};
        } else if (state.controls == it.controls && trace_.waiting_recv.node == nullptr) {
          trace_.waiting_recv = {&it, here.iteration};
        }
      }
    }
  }

  const program* code_;
  world* world_;
  coverage covered_;
  trace trace_;
  id_table<tuple_key> block_numbers_;
  std::vector<block> blocks_;
  std::vector<cell> cells_;
  std::vector<token> tokens_;
  id_map<tuple_key, instance> instances_{instance{}};
  std::vector<invariant> invariants_;
  id_table<tuple_key> left_;  ///< The exits that have given their token.
  std::vector<task> ready_;
  std::vector<task> undecided_;
  heap<late_task> late_;
};

}  // namespace flowpass::detail::proof
