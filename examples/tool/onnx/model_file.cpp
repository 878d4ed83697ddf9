#include "onnx/model_file.hpp"

#include <filesystem>
#include <utility>
#include <vector>

#include "onnx/weights.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::onnx_files {

onnx::ModelProto read_model(const std::string& path) {
  const std::string bytes = read_file(path, max_model_bytes + 1);
  if (bytes.starts_with("version https://git-lfs")) throw failure("{} is a Git LFS pointer, not the model", path);
  onnx::ModelProto model;
  if (bytes.size() > max_model_bytes || !model.ParseFromString(bytes) || !model.has_graph() ||
      (model.ir_version() >= 3 && model.opset_import().empty())) {
    throw failure("{} is not an ONNX model, or is damaged or cut short", path);
  }
  return model;
}

surroundings sources_of(onnx::ModelProto& model, const options& given) {
  std::error_code missing;
  if (given.model.profile && std::filesystem::equivalent(*given.model.profile, given.output.value_or(""), missing)) {
    throw failure("cannot write {}: it is the profile", *given.model.profile);
  }
  return {.input = given.input, .weights = weight_files(model, given.input)};
}

std::string path_for_model(const options& given) {
  std::string path = given.output.value_or(standard_stream);
  if (kind_of(path) != file_kind::onnx && kind_of(path) != file_kind::unknown) {
    throw failure("cannot write {}: a model is written as ONNX; draw makes DOT", path);
  }
  return path;
}

void write_model(onnx::ModelProto model, const std::string& path, const surroundings& around) {
  std::vector<output_file> files = files_of(std::move(model), around.input, path);
  files[0].may_replace_input = true;
  write_files(files, around);
}

adapter::outline outline_of(const onnx::ModelProto& model) {
  adapter::outline nodes(model);
  refuse_if_any(nodes.problem);
  return nodes;
}

void refuse_if_any(const std::string& problem) {
  if (!problem.empty()) throw failure("{}", shortened(problem, 400));
}

}  // namespace tool::onnx_files
