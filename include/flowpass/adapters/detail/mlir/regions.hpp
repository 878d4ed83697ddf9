#pragma once

#include <flowpass/detail/macros_off.hpp>

// Which ops run their regions in a way that a body can stand for.

#include <optional>

#include <mlir/Interfaces/ControlFlowInterfaces.h>
#include <mlir/Interfaces/LoopLikeInterface.h>

#include <flowpass/adapters/detail/mlir/effects.hpp>
#include <flowpass/core/facts.hpp>

namespace flowpass::mlir::detail {

using successor_list = ::llvm::SmallVector<::mlir::RegionSuccessor>;

inline successor_list successors_of(::mlir::Operation* op, ::mlir::RegionBranchPoint point) {
  successor_list found;
  ::llvm::cast<::mlir::RegionBranchOpInterface>(op).getSuccessorRegions(point, found);
  return found;
}

/// It is one block, whose terminator does nothing but give its op's results, in their order.
inline bool only_yields(::mlir::Region& region) {
  if (!region.hasOneBlock() || region.front().empty()) return false;
  auto terminator = ::llvm::dyn_cast<::mlir::RegionBranchTerminatorOpInterface>(region.front().back());
  return terminator && terminator->hasTrait<::mlir::OpTrait::ReturnLike>() && ::mlir::isMemoryEffectFree(terminator) &&
         ::llvm::equal(terminator->getOperandTypes(), region.getParentOp()->getResultTypes());
}

/// Its trips come one after another, and each of its results is carried.
inline bool is_sequential(::mlir::LoopLikeOpInterface loop) {
  return loop->getNumRegions() == 1 && only_yields(loop->getRegion(0)) &&
         !loop->hasTrait<::mlir::OpTrait::HasParallelRegion>() && loop.getYieldedValuesMutable().has_value() &&
         loop.getRegionIterArgs().size() == loop->getNumResults() && loop.getInits().size() == loop->getNumResults();
}

/// It has no arguments, and its op ends when it does.
inline bool is_arm(::mlir::Region& region) {
  if (region.empty()) return true;
  const successor_list next = successors_of(region.getParentOp(), &region);
  return region.getNumArguments() == 0 && only_yields(region) && next.size() == 1 && next.front().isParent();
}

/// It may end without running a region, as an `if` with no `else` does.
inline bool may_skip(::mlir::Operation* op) {
  return ::llvm::any_of(
      successors_of(op, ::mlir::RegionBranchPoint::parent()),
      [](const ::mlir::RegionSuccessor& next) { return next.isParent() || next.getSuccessor()->empty(); });
}

/// `none` if the op has no regions, or if they are not understood.
inline body_kind kind_of(::mlir::Operation* op) {
  if (!::llvm::isa<::mlir::RegionBranchOpInterface>(op) || op->hasTrait<::mlir::OpTrait::IsTerminator>() ||
      !op->hasTrait<::mlir::OpTrait::HasRecursiveMemoryEffects>())
    return body_kind::none;
  if (const std::optional<effect_list> effects = own_effects(op); !effects || !effects->empty()) return body_kind::none;
  if (const auto loop = ::llvm::dyn_cast<::mlir::LoopLikeOpInterface>(op))
    return is_sequential(loop) ? body_kind::repeat : body_kind::none;
  if (!::llvm::all_of(op->getRegions(), is_arm)) return body_kind::none;
  if (may_skip(op)) return op->getNumResults() == 0 ? body_kind::one_of : body_kind::none;
  return op->getNumRegions() == 1 ? body_kind::once : body_kind::one_of;
}

/// The op is a node of its function's graph, or the terminator of a body.
inline bool is_in_graph(::mlir::Operation* op, ::mlir::Operation* function) {
  for (; op->getParentOp() != function; op = op->getParentOp()) {
    if (kind_of(op->getParentOp()) == body_kind::none) return false;
  }
  return op->getBlock()->isEntryBlock();
}

}  // namespace flowpass::mlir::detail

#include <flowpass/detail/macros_on.hpp>
