#include <utility>

#include <fmt/core.h>

#include <flowpass/adapters/onnx/optimize.hpp>

#include "commands/report.hpp"
#include "onnx/actions.hpp"
#include "onnx/model_file.hpp"
#include "onnx/weights.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::onnx_files {
namespace {

int weights_in(const onnx::ModelProto& model) {
  return model.graph().initializer_size() + model.graph().sparse_initializer_size();
}

}  // namespace

void optimize(const options& given) {
  const std::string path = given.output.value_or(standard_stream);
  if (kind_of(path) != file_kind::onnx && kind_of(path) != file_kind::unknown) {
    throw failure("cannot write {}: a model is written as ONNX; draw makes DOT", path);
  }
  onnx::ModelProto model = read_model(given.input);
  const surroundings around = sources_of(model, given);
  const std::pair before(adapter::count_operations(model), weights_in(model));
  std::string report;
  const auto explain = [&](const adapter::outline& nodes, const flowpass::plan<flowpass::node_id>& edits) {
    if (!given.explain) return;
    const auto name_of = [&](flowpass::node_id node) { return printable(shortened(nodes.items[node].name)); };
    for (const flowpass::edit& change : edits.edits()) report += flowpass::explain(edits, change, name_of) + '\n';
  };
  refuse_if_any(adapter::optimize_in_place(model, explain));
  report += fmt::format("optimize: nodes {} -> {}, initializers {} -> {}\n", before.first,
                        adapter::count_operations(model), before.second, weights_in(model));
  std::vector<output_file> files = files_of(std::move(model), given.input, path);
  files[0].may_replace_input = true;
  write_files(files, around);
  tell(report);
}

}  // namespace tool::onnx_files
