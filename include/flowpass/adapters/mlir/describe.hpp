#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <llvm/ADT/SetVector.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

#include <flowpass/adapters/detail/mlir/effects.hpp>
#include <flowpass/adapters/detail/mlir/regions.hpp>
#include <flowpass/core/describer.hpp>
#include <flowpass/core/graph.hpp>

namespace flowpass::mlir {

/// What a node stands for.
enum class part : std::uint8_t {
  op,
  argument,   ///< Of a block of the op.
  yield,      ///< An operand of the op, which is a terminator, that comes from outside its block.
  empty_arm,  ///< What the op does when it runs no region.
  memory,     ///< All that is not a private buffer of the op, which is the function.
};

/// A node of a function's graph.
struct node {
  ::mlir::Operation* op = nullptr;
  mlir::part part = mlir::part::op;
  unsigned number = 0;  ///< Of an argument or a yield.

  bool operator==(const node&) const = default;
};

}  // namespace flowpass::mlir

template <>
struct flowpass::hasher<flowpass::mlir::node> {
  std::size_t operator()(const mlir::node& key) const { return ::llvm::hash_combine(key.op, key.part, key.number); }
};

namespace flowpass::mlir {

/// For `message` and the pictures.
inline std::string name_of(const node& named) {
  const std::string name = named.op->getName().getStringRef().str();
  if (named.part == part::argument) return "argument " + std::to_string(named.number) + " of " + name;
  if (named.part == part::yield) return "operand " + std::to_string(named.number) + " of " + name;
  if (named.part == part::empty_arm) return "no region of " + name;
  return named.part == part::memory ? "memory" : name;
}

/// For the option `trips`: how often a loop runs if its bounds and its step are constants, and otherwise 1.
inline std::uint64_t trips_of(const node& owner) {
  auto loop = ::llvm::dyn_cast<::mlir::LoopLikeOpInterface>(owner.op);
  if (!loop) return 1;
  const auto constant = [](std::optional<::mlir::OpFoldResult> bound) {
    return bound ? ::mlir::getConstantIntValue(*bound) : std::nullopt;
  };
  const std::optional<std::int64_t> lower = constant(loop.getSingleLowerBound());
  const std::optional<std::int64_t> upper = constant(loop.getSingleUpperBound());
  const std::optional<std::int64_t> step = constant(loop.getSingleStep());
  if (!lower || !upper || !step || *step <= 0) return 1;
  if (*upper <= *lower) return 0;
  const std::uint64_t span = static_cast<std::uint64_t>(*upper) - static_cast<std::uint64_t>(*lower);
  return ::llvm::divideCeil(span, static_cast<std::uint64_t>(*step));
}

namespace detail {

using op_set = ::llvm::DenseSet<::mlir::Operation*>;

class function_reader {
 public:
  function_reader(::mlir::FunctionOpInterface function, const op_set& left_out, describer<node>& out)
      : function_(function), memory_{function, part::memory}, survey_(function), left_out_(left_out), out_(out) {}

  void run() && {
    out_.outputs_are_marked(true);
    if (function_.isExternal() || function_.front().empty()) return;
    out_.node(memory_, {.role = role::variable, .keep = true});
    for (const ::mlir::BlockArgument argument : function_.getArguments())
      out_.node(source_of(argument), {.keep = true});
    add_block(function_.front());
    add_exit(&function_.front().back());
  }

 private:
  static node source_of(::mlir::Value value) {
    const auto argument = ::llvm::dyn_cast<::mlir::BlockArgument>(value);
    if (!argument) return {value.getDefiningOp()};
    return {argument.getOwner()->getParentOp(), part::argument, argument.getArgNumber()};
  }

  void add_input(::mlir::Value value, const node& target, data_facts facts = {}) {
    if (const auto result = ::llvm::dyn_cast<::mlir::OpResult>(value))
      facts.output = static_cast<int>(result.getResultNumber());
    out_.data(source_of(value), target, facts);
  }

  void put_in(::mlir::Block& block, const node& inner) {
    if (block.getParentOp() == function_) return;
    out_.inside(inner, {block.getParentOp()}, static_cast<int>(block.getParent()->getRegionNumber()));
  }

  /// All but its terminator. An unknown op may be a check that what follows is defined, so that waits for it. True if
  /// there is one.
  bool add_block(::mlir::Block& block) {  // NOLINT(misc-no-recursion): as deep as the regions nest.
    blocks_.insert(&block);
    ::mlir::Operation* last_unknown = nullptr;
    for (::mlir::Operation& op : ::llvm::drop_end(block)) {
      if (left_out_.contains(&op)) continue;
      const body_kind kind = kind_of(&op);
      const bool is_unknown = kind == body_kind::none ? add_leaf(&op) : add_owner(&op, kind);
      put_in(block, {&op});
      if (last_unknown != nullptr && !::mlir::isSpeculatable(&op)) out_.control({last_unknown}, {&op});
      if (is_unknown) last_unknown = &op;
    }
    return last_unknown != nullptr;
  }

  /// One node for an op with all that is inside it.
  struct leaf {
    footprint does;
    ::llvm::SetVector<::mlir::Value> captures;
  };

  void gather(::mlir::Operation* top, ::mlir::Operation* op, leaf& sum) const {
    top->walk([&](::mlir::Operation* inner) {
      survey_.add(inner, sum.does);
      if (inner == op) return;
      for (const ::mlir::Value operand : inner->getOperands()) {
        if (blocks_.contains(::mlir::Value(operand).getParentBlock())) sum.captures.insert(operand);
      }
    });
  }

  void add_inputs(::mlir::Operation* op, const leaf& sum) {
    const auto add = [&](::mlir::Value value) {
      add_input(value, {op}, {.writes = sum.does.written.contains(survey_.maker_of(value))});
    };
    ::llvm::for_each(op->getOperands(), add);
    ::llvm::for_each(sum.captures, add);
    if (sum.does.reads_shared || sum.does.may_write_shared())
      out_.data(memory_, {op}, {.writes = sum.does.may_write_shared()});
  }

  bool add_leaf(::mlir::Operation* op) {
    leaf sum;
    gather(op, op, sum);
    node_facts facts{.pure = !sum.does.may_write_shared() && sum.does.written.empty()};
    if (const ::mlir::Value viewed = viewed_by(op))
      facts.view_of = static_cast<int>(::llvm::find(op->getOperands(), viewed) - op->operand_begin());
    out_.node({op}, facts);
    add_inputs(op, sum);
    return sum.does.is_unknown;
  }

  /// The terminator of the entry block stands for all the other blocks too, which run after it.
  void add_exit(::mlir::Operation* exit) {
    leaf sum{.does = {.is_unknown = true}, .captures = {}};
    gather(exit, exit, sum);
    for (::mlir::Block& block : ::llvm::drop_begin(function_.getBlocks())) {
      for (::mlir::Operation& op : block) gather(&op, exit, sum);
    }
    out_.node({exit}, {.keep = true});
    add_inputs(exit, sum);
    if (exit->hasTrait<::mlir::OpTrait::ReturnLike>()) return;
    for (::mlir::Operation& op : ::llvm::drop_end(function_.front())) {
      if (!left_out_.contains(&op)) out_.control({&op}, {exit});
    }
  }

  bool add_owner(::mlir::Operation* op, body_kind kind) {  // NOLINT(misc-no-recursion)
    out_.node({op}, {.pure = true, .bodies = kind});
    if (kind == body_kind::repeat) {
      add_loop_inputs(::llvm::cast<::mlir::LoopLikeOpInterface>(op));
    } else {
      for (const ::mlir::Value operand : op->getOperands()) add_input(operand, {op});
    }
    bool has_unknown = false;
    for (::mlir::Region& region : op->getRegions()) {
      if (region.empty()) continue;
      has_unknown = add_block(region.front()) || has_unknown;
      add_yields(region.front());
    }
    if (kind == body_kind::one_of && may_skip(op)) add_empty_arm(op);
    return has_unknown;
  }

  /// The values that are carried take the first slots, and the bounds follow.
  void add_loop_inputs(::mlir::LoopLikeOpInterface loop) {
    const node owner{loop};
    for (const ::mlir::Value initial : loop.getInits()) add_input(initial, owner);
    for (::mlir::OpOperand& operand : loop->getOpOperands()) {
      if (!loop.getTiedLoopRegionIterArg(&operand)) add_input(operand.get(), owner);
    }
    const auto carriers = loop.getRegionIterArgs();
    for (const ::mlir::BlockArgument argument : loop->getRegion(0).getArguments()) {
      node_facts facts{.pure = true};
      if (const auto* const found = ::llvm::find(carriers, argument); found != carriers.end())
        facts.carries = static_cast<int>(found - carriers.begin());
      out_.node(source_of(argument), facts);
      out_.inside(source_of(argument), owner);
    }
  }

  void add_yields(::mlir::Block& block) {
    const node owner{block.getParentOp()};
    for (::mlir::OpOperand& operand : block.back().getOpOperands()) {
      const data_facts yields{.yields = static_cast<int>(operand.getOperandNumber())};
      if (operand.get().getParentBlock() == &block) {
        add_input(operand.get(), owner, yields);
        continue;
      }
      const node forward{&block.back(), part::yield, operand.getOperandNumber()};
      out_.node(forward, {.role = role::identity});
      put_in(block, forward);
      add_input(operand.get(), forward);
      out_.data(forward, owner, yields);
    }
  }

  void add_empty_arm(::mlir::Operation* op) {
    const auto regions = op->getRegions();
    const auto* const empty = ::llvm::find_if(regions, [](::mlir::Region& region) { return region.empty(); });
    out_.node({op, part::empty_arm}, {.role = role::noop});
    out_.inside({op, part::empty_arm}, {op}, static_cast<int>(empty - regions.begin()));
  }

  ::mlir::FunctionOpInterface function_;
  node memory_;
  memory_survey survey_;
  const op_set& left_out_;
  describer<node>& out_;
  ::llvm::DenseSet<::mlir::Block*> blocks_;  ///< Those whose ops are nodes.
};

}  // namespace detail
}  // namespace flowpass::mlir

/// The nodes are the ops of the entry block, and of the branches and loops in it. An op's slots are its operands, then
/// what it captures if its regions are no bodies, then `memory` if it uses that. A loop's are its initial values first.
template <>
struct flowpass::graph_traits<::mlir::FunctionOpInterface> {
  using node = mlir::node;

  static void describe(::mlir::FunctionOpInterface function, describer<node>& out) {
    mlir::detail::function_reader(function, {}, out).run();
  }
};

#include <flowpass/detail/macros_on.hpp>
