#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>

#include <flowpass/adapters/mlir/describe.hpp>
#include <flowpass/adapters/mlir/write_back.hpp>
#include <flowpass/passes/optimize.hpp>

namespace flowpass::mlir {
namespace detail {

inline bool only_fills(::mlir::Operation* user, const private_buffer& filled, const memory_survey& survey) {
  footprint does;
  user->walk([&](::mlir::Operation* inner) { survey.add(inner, does); });
  does.written.erase(filled.maker);
  return user->getNumResults() == 0 && !user->hasTrait<::mlir::OpTrait::IsTerminator>() && !does.may_write_shared() &&
         does.written.empty();
}

/// To a graph every write is an effect. One to a private buffer whose contents go nowhere is not.
inline std::size_t erase_unread_buffers(::mlir::FunctionOpInterface function) {
  const memory_survey survey(function);
  op_set doomed;
  for (const private_buffer& buffer : ::llvm::reverse(survey.buffers())) {
    const auto can_go = [&](::mlir::Operation* user) {
      return doomed.contains(user) || only_fills(user, buffer, survey);
    };
    if (!::llvm::all_of(buffer.users, can_go)) continue;
    doomed.insert(buffer.users.begin(), buffer.users.end());
    doomed.insert(buffer.frees.begin(), buffer.frees.end());
    for (const ::mlir::Value alias : buffer.aliases) doomed.insert(alias.getDefiningOp());
  }
  erase_all(doomed);
  return doomed.size();
}

}  // namespace detail

/// Erases the ops, results, carried values and buffers that the function does not need, and says how many ops and
/// results that is. The errors are those of an invalid graph. Its complexity is that of `flowpass::optimize`, once more
/// for each time that a buffer's last reader goes.
inline result<std::size_t, node> optimize(::mlir::FunctionOpInterface function) {
  std::size_t erased = 0;
  while (true) {
    const auto lean = flowpass::optimize(function);
    if (!lean) return lean.error();
    erased += write_back(*lean);
    const std::size_t unread = detail::erase_unread_buffers(function);
    if (unread == 0) return erased;
    erased += unread;
  }
}

}  // namespace flowpass::mlir

#include <flowpass/detail/macros_on.hpp>
