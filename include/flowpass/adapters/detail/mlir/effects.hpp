#pragma once

#include <flowpass/detail/macros_off.hpp>

// What ops do to memory. A memref is a reference, and any two may alias. The exception is a *private buffer*: an
// allocation that is only viewed, read, written and freed, by ops that say so. All other memory counts as one.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Interfaces/ShapedOpInterfaces.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Interfaces/ViewLikeInterface.h>

namespace flowpass::mlir::detail {

namespace effect = ::mlir::MemoryEffects;
using effect_list = ::llvm::SmallVector<effect::EffectInstance>;

inline bool is_memref(::mlir::Value value) { return ::llvm::isa<::mlir::BaseMemRefType>(value.getType()); }

/// It cannot refer to memory.
inline bool is_plain(::mlir::Type type) {
  return type.isIntOrIndexOrFloat() || ::llvm::isa<::mlir::ComplexType, ::mlir::VectorType>(type);
}

/// The effects of the op itself, without those of its regions. Empty if they are not known.
inline std::optional<effect_list> own_effects(::mlir::Operation* op) {
  // A transfer declares its effects, but goes on having them after the op has ended.
  const bool is_transfer = op->getName().getStringRef().starts_with("affine.dma_");
  if (is_transfer || ::llvm::isa<::mlir::SymbolOpInterface>(op)) return std::nullopt;
  effect_list found;
  if (auto declared = ::llvm::dyn_cast<::mlir::MemoryEffectOpInterface>(op)) {
    declared.getEffects(found);
  } else if (!op->hasTrait<::mlir::OpTrait::HasRecursiveMemoryEffects>()) {
    return std::nullopt;
  }
  return found;
}

inline bool is_among(::mlir::Value value, const effect_list& effects) {
  return std::ranges::count(effects, value, &effect::EffectInstance::getValue) > 0;
}

/// The memref that the op's one result is a view of, or null.
inline ::mlir::Value viewed_by(::mlir::Operation* op) {
  auto view = ::llvm::dyn_cast<::mlir::ViewLikeOpInterface>(op);
  const bool is_view =
      view && op->getNumResults() == 1 && is_memref(op->getResult(0)) && ::mlir::isMemoryEffectFree(op);
  return is_view ? view.getViewSource() : ::mlir::Value();
}

/// The regions between the user and the memref's own have ended when their ops have. One that gives a token may not.
inline bool ends_in_time(::mlir::Operation* user, ::mlir::Value memref) {
  const auto is_value = [](::mlir::Type type) { return is_plain(type) || ::llvm::isa<::mlir::ShapedType>(type); };
  while (user->getParentRegion() != memref.getParentRegion()) {
    user = user->getParentOp();
    if (!user->hasTrait<::mlir::OpTrait::HasRecursiveMemoryEffects>()) return false;
    if (!::llvm::all_of(user->getResultTypes(), is_value)) return false;
  }
  return true;
}

/// The user says what it does to the memref, and keeps no reference to it.
inline bool only_accesses(::mlir::Operation* user, ::mlir::Value memref) {
  if (::llvm::isa<::mlir::ShapedDimOpInterface>(user)) return true;
  const std::optional<effect_list> effects = own_effects(user);
  return effects && is_among(memref, *effects) && ::llvm::all_of(user->getResultTypes(), is_plain);
}

struct private_buffer {
  ::mlir::Operation* maker = nullptr;
  std::vector<::mlir::Value> aliases = {};  ///< The maker's result, and its views.
  std::vector<::mlir::Operation*> users = {};
  std::vector<::mlir::Operation*> frees = {};
};

inline std::optional<private_buffer> buffer_made_by(::mlir::Operation* op) {
  if (op->getNumResults() != 1 || !is_memref(op->getResult(0)) || !::mlir::hasSingleEffect<effect::Allocate>(op))
    return std::nullopt;
  private_buffer found{.maker = op, .aliases = {op->getResult(0)}};
  for (std::size_t next = 0; next < found.aliases.size(); ++next) {
    const ::mlir::Value alias = found.aliases[next];
    for (::mlir::Operation* const user : alias.getUsers()) {
      if (!ends_in_time(user, alias)) return std::nullopt;
      if (viewed_by(user) == alias) {
        found.aliases.push_back(user->getResult(0));
      } else if (only_accesses(user, alias) && !::mlir::hasEffect<effect::Free>(user)) {
        found.users.push_back(user);
      } else if (::mlir::hasSingleEffect<effect::Free>(user) && user->getNumOperands() == 1 &&
                 user->getNumResults() == 0) {
        found.frees.push_back(user);
      } else {
        return std::nullopt;
      }
    }
  }
  return found;
}

/// What some ops do. The private buffers that they read are those that they are given.
struct footprint {
  bool is_unknown = false;  ///< They may do anything but reach a private buffer, and need not return.
  bool reads_shared = false;
  bool writes_shared = false;
  ::llvm::SmallPtrSet<::mlir::Operation*, 2> written = {};  ///< The makers of private buffers.

  [[nodiscard]] bool may_write_shared() const { return is_unknown || writes_shared; }
};

/// The private buffers of a function.
class memory_survey {
 public:
  explicit memory_survey(::mlir::Operation* function) {
    function->walk([&](::mlir::Operation* op) {
      std::optional<private_buffer> found = buffer_made_by(op);
      if (!found) return;
      for (const ::mlir::Value alias : found->aliases) makers_[alias] = op;
      buffers_.push_back(std::move(*found));
    });
  }

  /// In the order of the text.
  [[nodiscard]] const std::vector<private_buffer>& buffers() const { return buffers_; }

  /// Null unless the value is a private buffer, or a view of one.
  [[nodiscard]] ::mlir::Operation* maker_of(::mlir::Value value) const { return makers_.lookup(value); }

  /// Adds what the op itself does.
  void add(::mlir::Operation* op, footprint& sum) const {
    const std::optional<effect_list> effects = own_effects(op);
    if (!effects) {
      sum.is_unknown = true;
      return;
    }
    for (const effect::EffectInstance& instance : *effects) add(op, instance, sum);
    // Some ops that declare no effect look into a memref all the same, as a reshape does into its shape.
    for (const ::mlir::Value operand : op->getOperands()) {
      const bool is_shared = is_memref(operand) && maker_of(operand) == nullptr;
      if (is_shared && operand != viewed_by(op)) sum.reads_shared = true;
    }
  }

 private:
  void add(::mlir::Operation* op, const effect::EffectInstance& instance, footprint& sum) const {
    const ::mlir::Value value = instance.getValue();
    if (::llvm::isa<effect::Allocate>(instance.getEffect()) && value && value.getDefiningOp() == op) return;
    const bool reads = ::llvm::isa<effect::Read>(instance.getEffect());
    ::mlir::Operation* const maker = value ? maker_of(value) : nullptr;
    if (maker == nullptr) {
      (reads ? sum.reads_shared : sum.writes_shared) = true;
    } else if (!reads) {
      sum.written.insert(maker);
    }
  }

  std::vector<private_buffer> buffers_;
  ::llvm::DenseMap<::mlir::Value, ::mlir::Operation*> makers_;
};

}  // namespace flowpass::mlir::detail

#include <flowpass/detail/macros_on.hpp>
