#include "onnx/commands.hpp"

#include <filesystem>

#include "onnx/actions.hpp"
#include "system/failure.hpp"

void tool::onnx_files::run(const std::string& command, const options& given) try {
  const bool writes_model = kind_of(given.output.value_or("")) == file_kind::onnx;
  if (command != "split" && kind_of(given.input) != file_kind::onnx && kind_of(given.after) != file_kind::onnx) {
    if (writes_model) throw failure("only an ONNX model can be written as one");
    throw failure("--dim and --profile are for ONNX models, whose names end in .onnx");
  }
  if (given.reading.names.renames_any() || given.reading.at || given.reading.is_reversed || given.reading.costs) {
    throw failure("--key, --at, --reverse and --costs are not for ONNX models");
  }
  if (command == "split") {
    split(given);
  } else if (command == "optimize") {
    optimize(given);
  } else if (command == "order") {
    order(given);
  } else if (command != "allocate" && command != "times" && command != "draw") {
    throw failure("{} does not take ONNX models; optimize, order, allocate, times, draw and split do", command);
  } else if (writes_model) {
    throw failure("the result is text, so it cannot be an ONNX model");
  } else if (command == "allocate") {
    allocate(given);
  } else {
    (command == "times" ? times : draw)(given);
  }
} catch (const std::filesystem::filesystem_error& why) {
  throw failure("{}", why.what());  // It may quote a path from the model, which a `failure` makes printable.
}
