#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include <mlir/IR/Builders.h>
#include <mlir/Interfaces/DataLayoutInterfaces.h>

#include <flowpass/adapters/mlir/describe.hpp>
#include <flowpass/adapters/mlir/write_back.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/plan_memory.hpp>

namespace flowpass::mlir {

/// What `share_arena` did.
struct arena_summary {
  std::size_t buffers = 0;         ///< The allocations that are now views.
  std::uint64_t buffer_bytes = 0;  ///< The sum of their sizes.
  std::uint64_t arena_bytes = 0;
};

namespace detail {

inline constexpr std::uint64_t malloc_alignment = 16;
inline constexpr std::uint64_t largest_buffer = std::uint64_t{1} << 48U;

/// The buffers that go in the arena.
struct tenants {
  std::vector<::mlir::Operation*> makers;
  ::llvm::DenseMap<::mlir::Operation*, std::uint64_t> bytes;
  op_set frees;
  std::uint64_t alignment = malloc_alignment;
};

/// At least the distance between two elements, which a target may pad. Empty unless `memref.view` can give the type.
inline std::optional<std::uint64_t> element_bytes(::mlir::MemRefType type, const ::mlir::DataLayout& layout) {
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() || type.getMemorySpace() ||
      !is_plain(type.getElementType()))
    return std::nullopt;
  if (const auto vector = ::llvm::dyn_cast<::mlir::VectorType>(type.getElementType()); vector && vector.isScalable())
    return std::nullopt;
  return std::bit_ceil(layout.getTypeSize(type.getElementType()).getFixedValue());
}

inline tenants tenants_of(::mlir::FunctionOpInterface function) {
  const ::mlir::DataLayout layout = ::mlir::DataLayout::closest(function);
  const memory_survey survey(function);
  tenants found;
  for (const private_buffer& buffer : survey.buffers()) {
    ::mlir::Operation* const maker = buffer.maker;
    if (maker->getName().getStringRef() != "memref.alloc" || !is_in_graph(maker, function)) continue;
    const auto type = ::llvm::cast<::mlir::MemRefType>(maker->getResult(0).getType());
    const std::optional<std::uint64_t> element = element_bytes(type, layout);
    if (!element) continue;
    std::uint64_t bytes = *element;
    for (const std::int64_t length : type.getShape())
      bytes = ::llvm::SaturatingMultiply(bytes, static_cast<std::uint64_t>(length));
    if (bytes == 0 || bytes > largest_buffer) continue;
    found.makers.push_back(maker);
    found.bytes[maker] = bytes;
    found.frees.insert(buffer.frees.begin(), buffer.frees.end());
    found.alignment = std::max(found.alignment, *element);
    if (const auto wanted = maker->getAttrOfType<::mlir::IntegerAttr>("alignment"))
      found.alignment = std::max(found.alignment, wanted.getValue().getZExtValue());
  }
  return found;
}

/// Makes its ops by name, since their dialects' headers take long to compile.
class arena_builder {
 public:
  arena_builder(::mlir::FunctionOpInterface function, std::uint64_t bytes, std::uint64_t alignment)
      : function_(function), builder_(function.getFunctionBody()) {
    ::mlir::OperationState made(function.getLoc(), "memref.alloc");
    made.addTypes(::mlir::MemRefType::get({static_cast<std::int64_t>(bytes)}, builder_.getI8Type()));
    made.addAttribute("operandSegmentSizes", builder_.getDenseI32ArrayAttr({0, 0}));
    made.addAttribute("alignment", builder_.getI64IntegerAttr(static_cast<std::int64_t>(alignment)));
    arena_ = builder_.create(made)->getResult(0);
  }

  void replace(::mlir::Operation* maker, std::uint64_t offset) {
    builder_.setInsertionPoint(maker);
    ::mlir::OperationState shift(maker->getLoc(), "arith.constant");
    shift.addTypes(builder_.getIndexType());
    shift.addAttribute("value", builder_.getIndexAttr(static_cast<std::int64_t>(offset)));
    ::mlir::OperationState view(maker->getLoc(), "memref.view");
    view.addTypes(maker->getResult(0).getType());
    view.addOperands({arena_, builder_.create(shift)->getResult(0)});
    maker->replaceAllUsesWith(builder_.create(view));
    maker->erase();
  }

  void free_at_exits() {
    for (::mlir::Block& block : function_.getBlocks()) {
      if (!block.hasNoSuccessors()) continue;
      builder_.setInsertionPoint(&block.back());
      ::mlir::OperationState release(function_.getLoc(), "memref.dealloc");
      release.addOperands(arena_);
      builder_.create(release);
    }
  }

 private:
  ::mlir::FunctionOpInterface function_;
  ::mlir::OpBuilder builder_;
  ::mlir::Value arena_;
};

}  // namespace detail

/// Orders the function's ops for little memory, and replaces each static `memref.alloc` that does not escape by a view
/// of one arena, which is freed on return if any of them was freed. The errors and the complexity are those of
/// `plan_memory`, and after an error nothing has changed.
inline result<arena_summary, node> share_arena(::mlir::FunctionOpInterface function, double effort = 1) {
  const detail::tenants placed = detail::tenants_of(function);
  const bool is_one_already = placed.makers.size() == 1 && placed.makers.front()->getParentOp() == function;
  if (placed.makers.empty() || is_one_already) return arena_summary{};

  // Without the ops that free it, a buffer ends with its last use.
  const auto graph =
      make_graph<node>([&](describer<node>& out) { detail::function_reader(function, placed.frees, out).run(); });
  const auto bytes_of = [&](const node& maker) { return maker.part == part::op ? placed.bytes.lookup(maker.op) : 0; };
  const auto plan = flowpass::plan_memory(
      graph, [&](const edge_ref<node>& edge) { return bytes_of(edge.source); },
      memory_options{.result_bytes = bytes_of, .alignment = placed.alignment, .effort = effort});
  if (!plan) return plan.error();

  detail::erase_all(placed.frees);
  reorder(plan->order);
  arena_summary summary{.buffers = placed.makers.size(), .arena_bytes = plan->arena.size};
  detail::arena_builder arena(function, plan->arena.size, placed.alignment);
  for (::mlir::Operation* const maker : placed.makers) {
    summary.buffer_bytes += placed.bytes.lookup(maker);
    arena.replace(maker, plan->arena(node{maker}).value_or(0));
  }
  if (!placed.frees.empty()) arena.free_at_exits();
  return summary;
}

}  // namespace flowpass::mlir

#include <flowpass/detail/macros_on.hpp>
