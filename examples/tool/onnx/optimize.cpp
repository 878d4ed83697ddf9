#include <utility>

#include <fmt/core.h>

#include <flowpass/adapters/onnx/optimize.hpp>

#include "commands/report.hpp"
#include "onnx/actions.hpp"
#include "onnx/model_file.hpp"
#include "system/terminal.hpp"

namespace tool::onnx_files {
namespace {

int weights_in(const onnx::ModelProto& model) {
  return model.graph().initializer_size() + model.graph().sparse_initializer_size();
}

}  // namespace

void optimize(const options& given) {
  const std::string path = path_for_model(given);
  onnx::ModelProto model = read_model(given.input);
  const surroundings around = sources_of(model, given);
  const std::pair before(adapter::count_operations(model), weights_in(model));
  std::string report;
  const auto explain = [&](const adapter::outline& nodes, const flowpass::plan<flowpass::node_id>& edits) {
    if (!given.explain) return;
    const auto name_of = [&](flowpass::node_id node) { return printable(shortened(nodes.items[node].name)); };
    for (const flowpass::edit& change : edits.edits()) {
      const bool stays = change.what == flowpass::action::remove_node && nodes.items[change.id].is_part_of_owner();
      if (!stays) report += flowpass::explain(edits, change, name_of) + '\n';
    }
  };
  refuse_if_any(adapter::optimize_in_place(model, explain));
  report += fmt::format("optimize: nodes {} -> {}, initializers {} -> {}\n", before.first,
                        adapter::count_operations(model), before.second, weights_in(model));
  write_model(std::move(model), path, around);
  tell(report);
}

}  // namespace tool::onnx_files
