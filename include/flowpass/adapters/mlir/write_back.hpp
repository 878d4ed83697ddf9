#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include <llvm/ADT/BitVector.h>

#include <flowpass/adapters/mlir/describe.hpp>
#include <flowpass/core/plan.hpp>

namespace flowpass::mlir {
namespace detail {

/// Nothing that stays may use the ops. They may use and hold each other.
inline void erase_all(const op_set& doomed) {
  const auto is_held = [&](::mlir::Operation* op) {
    do op = op->getParentOp();
    while (op != nullptr && !doomed.contains(op));
    return op != nullptr;
  };
  std::vector<::mlir::Operation*> outermost(doomed.begin(), doomed.end());
  std::erase_if(outermost, is_held);
  for (::mlir::Operation* const op : outermost) op->dropAllReferences();
  for (::mlir::Operation* const op : outermost) op->erase();
}

/// Where an op's operands come in several lists of any length, an attribute has those lengths.
inline void erase_operand(::mlir::Operation* op, unsigned number) {
  op->eraseOperand(number);
  if (!op->hasTrait<::mlir::OpTrait::AttrSizedOperandSegments>()) return;
  const ::llvm::StringRef name = ::mlir::OpTrait::AttrSizedOperandSegments<void>::getOperandSegmentSizeAttr();
  ::llvm::SmallVector<std::int32_t> lengths(op->getAttrOfType<::mlir::DenseI32ArrayAttr>(name).asArrayRef());
  std::int32_t* list = lengths.data();
  for (auto rest = static_cast<std::int32_t>(number); rest >= *list; ++list) rest -= *list;
  --*list;
  op->setAttr(name, ::mlir::DenseI32ArrayAttr::get(op->getContext(), lengths));
}

/// The results that an owner loses. They go in two steps, since ops that go stand between what feeds and what uses
/// them.
struct trimmed_owner {
  ::mlir::Operation* op = nullptr;
  ::llvm::BitVector gone = {};
  std::vector<::mlir::BlockArgument> carriers = {};

  void cut_operands() {
    if (auto loop = ::llvm::dyn_cast<::mlir::LoopLikeOpInterface>(op)) {
      std::vector<unsigned> initials;
      for (const unsigned result : gone.set_bits()) {
        carriers.push_back(loop.getRegionIterArgs()[result]);
        initials.push_back(loop.getInitsMutable()[result].getOperandNumber());
      }
      for (const unsigned number : ::llvm::reverse(initials)) erase_operand(op, number);
    }
    for (::mlir::Region& region : op->getRegions()) {
      if (!region.empty()) region.front().back().eraseOperands(gone);
    }
  }

  /// An op's results are fixed, so another takes its place.
  void cut_results() const {
    for (const ::mlir::BlockArgument carrier : carriers) carrier.getOwner()->eraseArgument(carrier.getArgNumber());
    ::llvm::SmallVector<::mlir::Value> kept;
    for (const ::mlir::OpResult result : op->getResults()) {
      if (!gone[result.getResultNumber()]) kept.push_back(result);
    }
    ::mlir::Operation* const made = ::mlir::Operation::create(
        op->getLoc(), op->getName(), ::mlir::TypeRange(::mlir::ValueRange(kept)), op->getOperands(),
        op->getRawDictionaryAttrs(), op->getPropertiesStorage(), {}, op->getNumRegions());
    op->getBlock()->getOperations().insert(op->getIterator(), made);
    for (unsigned at = 0; at < op->getNumRegions(); ++at) made->getRegion(at).takeBody(op->getRegion(at));
    for (unsigned at = 0; at < kept.size(); ++at) kept[at].replaceAllUsesWith(made->getResult(at));
    op->erase();
  }
};

inline ::llvm::BitVector results_not_yielded(const plan<node>& edits, node_id owner) {
  ::llvm::BitVector gone(edits.handle_of(owner).op->getNumResults(), true);
  for (const edge_id input : edits.inputs(owner)) {
    if (const std::optional<int> result = edits.edge(input).yields) gone.reset(static_cast<unsigned>(*result));
  }
  return gone;
}

}  // namespace detail

/// Erases the ops, results and carried values that a plan removes from the function that it was made from, and says how
/// many ops and results that is. A block's order stands for control edges, so no other edit shows, and a plan must add
/// no node that gives a value. The handles are not valid afterwards.
inline std::size_t write_back(const plan<node>& edits) {
  for (const plan_node<node>& added : edits.added_nodes()) {
    flowpass::detail::require(added.role == role::noop || added.role == role::trigger,
                              "a plan that adds values, as that of partition does, cannot be written back to MLIR");
  }
  detail::op_set doomed;
  for (const node& removed : edits.removed_nodes()) {
    if (removed.part == part::op) doomed.insert(removed.op);
  }
  std::vector<detail::trimmed_owner> owners;
  std::size_t results = 0;
  for (const plan_node<node>& left : edits.nodes()) {
    if (left.is_new() || left.origin.part != part::op) continue;
    if (left.became_noop) {
      doomed.insert(left.origin.op);
    } else if (left.bodies != body_kind::none) {
      const ::llvm::BitVector gone = detail::results_not_yielded(edits, left.id);
      if (gone.any()) owners.push_back({.op = left.origin.op, .gone = gone});
      results += gone.count();
    }
  }
  for (detail::trimmed_owner& owner : owners) owner.cut_operands();
  detail::erase_all(doomed);
  for (const detail::trimmed_owner& owner : owners) owner.cut_results();
  return doomed.size() + results;
}

/// Lists the ops of each block in this order, which is a range of all the nodes such as `order` gives.
template <class Order>
void reorder(const Order& order) {
  for (const node& next : order) {
    if (next.part != part::op) continue;
    ::mlir::Operation* const last = &next.op->getBlock()->back();
    if (next.op != last) next.op->moveBefore(last);
  }
}

}  // namespace flowpass::mlir

#include <flowpass/detail/macros_on.hpp>
