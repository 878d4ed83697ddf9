// Three passes for mlir-opt:
//   mlir-opt-19 --load-pass-plugin=./flowpass_mlir.so -p 'builtin.module(func.func(flowpass-arena))' model.mlir

#include <mlir/Pass/Pass.h>
#include <mlir/Tools/Plugins/PassPlugin.h>

#include <flowpass/adapters/mlir.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/io/messages.hpp>

namespace {

template <class Pass>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility)
struct function_pass : mlir::PassWrapper<Pass, mlir::InterfacePass<mlir::FunctionOpInterface>> {
  /// True if there is a value. Otherwise the pass fails, with the error's message.
  bool check(const auto& result) {
    if (result.has_value()) return true;
    mlir::emitError(this->getOperation().getLoc(), flowpass::message(result.error(), flowpass::mlir::name_of));
    this->signalPassFailure();
    return false;
  }

  mlir::InFlightDiagnostic remark() { return mlir::emitRemark(this->getOperation().getLoc()); }
};

struct optimize_pass : function_pass<optimize_pass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(optimize_pass)
  llvm::StringRef getArgument() const override { return "flowpass-optimize"; }
  llvm::StringRef getDescription() const override { return "Erase the ops, results and buffers that nothing needs"; }

 protected:
  void runOnOperation() override { check(flowpass::mlir::optimize(getOperation())); }
};

struct arena_pass : function_pass<arena_pass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(arena_pass)
  llvm::StringRef getArgument() const override { return "flowpass-arena"; }
  llvm::StringRef getDescription() const override { return "Replace static allocations by views of one arena"; }

 protected:
  // [arena]
  void runOnOperation() override {
    const auto arena = flowpass::mlir::share_arena(getOperation());
    if (!check(arena) || arena->buffers == 0) return;
    remark() << arena->buffers << " buffers of " << arena->buffer_bytes << " bytes share " << arena->arena_bytes;
  }
  // [arena]
};

struct depth_pass : function_pass<depth_pass> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(depth_pass)
  llvm::StringRef getArgument() const override { return "flowpass-depth"; }
  llvm::StringRef getDescription() const override { return "Count the ops on the longest path, over all trips"; }

 protected:
  // [depth]
  void runOnOperation() override {
    const auto cost_of = [](const flowpass::mlir::node& node) { return node.part == flowpass::mlir::part::op ? 1 : 0; };
    const auto times =
        flowpass::estimate_times(getOperation(), cost_of, flowpass::times_options{.trips = flowpass::mlir::trips_of});
    if (check(times)) remark() << "the longest path has " << times->makespan << " ops";
    markAllAnalysesPreserved();
  }
  // [depth]
};

void register_passes() {
  const mlir::PassRegistration<optimize_pass> optimize;
  const mlir::PassRegistration<arena_pass> arena;
  const mlir::PassRegistration<depth_pass> depth;
}

}  // namespace

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {  // NOLINT(readability-identifier-naming)
  return {MLIR_PLUGIN_API_VERSION, "flowpass", "1", register_passes};
}
