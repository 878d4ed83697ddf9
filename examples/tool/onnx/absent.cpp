#include "onnx/commands.hpp"
#include "system/failure.hpp"

void tool::onnx_files::run(const std::string& /*command*/, const options& /*given*/) {
  throw failure("this build cannot read ONNX models; install ONNX and configure with -Donnx=enabled");
}
