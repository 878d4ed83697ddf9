#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tool::onnx_files {

struct kernel_output {
  std::string element;  ///< Such as `float` or `int64`.
  std::vector<std::int64_t> shape = {};
  bool changed_rank = false;  ///< From one run to another.
};

/// A node of the graph that ONNX Runtime ran.
struct kernel {
  std::string name;
  std::string operation;
  std::int64_t number = -1;  ///< Its place in that graph, if the profile gives it.
  double nanoseconds = 0;
  std::vector<kernel_output> outputs;  ///< Only those that are tensors.
};

/// Reads a profile of ONNX Runtime's, and gives each kernel by its number, with its median time over the runs. Together
/// they take at most 10^18 nanoseconds. The nodes of a body are left out: the node that owns it has their time. Throws
/// a `failure` if it is no such profile.
std::vector<kernel> read_profile(const std::string& text, const std::string& path);

}  // namespace tool::onnx_files
