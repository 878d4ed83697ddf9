#include "onnx/prices.hpp"

#include <set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "onnx/measured.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::onnx_files {
namespace {

std::string listed(const auto& names) { return shortened(fmt::format("\"{}\"", fmt::join(names, "\", \""))); }

adapter::dimension_sizes sizes_in(const std::vector<std::string>& flags, const onnx::ModelProto& model) {
  const std::set<std::string> names = adapter::dynamic_dimensions(model);
  adapter::dimension_sizes sizes;
  for (const std::string& flag : flags) {
    const std::size_t sign = flag.rfind('=');
    const std::int64_t size = sign == std::string::npos ? -1 : whole_number_in(flag.substr(sign + 1)).value_or(-1);
    if (size < 0 || size > std::int64_t{1} << 53U) {
      throw failure("--dim takes NAME=N with a whole number from 0 to 2^53, not \"{}\"", shortened(flag));
    }
    const std::string name = flag.substr(0, sign);
    if (!names.contains(name)) {
      throw failure("--dim: the model has no dynamic dimension \"{}\"; it has {}", shortened(name),
                    names.empty() ? "none" : listed(names));
    }
    if (sizes.try_emplace(name, size).first->second != size)
      throw failure("--dim gives \"{}\" two sizes", shortened(name));
  }
  return sizes;
}

}  // namespace

adapter::pricing prices_of(const onnx::ModelProto& model, const adapter::outline& nodes, const model_rules& given) {
  adapter::pricing made = adapter::price(model, nodes, sizes_in(given.dims, model));
  if (given.profile) {
    apply_profile(model, nodes, *given.profile, made);
  } else if (!made.unsized.empty()) {
    made.problem =
        fmt::format("the dimension \"{0}\" has no size; give it one with --dim {0}=N", shortened(made.unsized, 150));
  } else if (!made.problem.empty() && flowpass::topological_order(nodes)) {
    made.problem = shortened(made.problem, 300) + "; measure the model in ONNX Runtime and give --profile FILE";
  }
  return made;
}

std::string note_on_sizes(const adapter::pricing& prices) {
  if (prices.assumed.empty()) return {};
  const bool is_one = prices.assumed.size() == 1;
  return fmt::format("The {} {} {} as 1; --dim NAME=N gives another size.\n", is_one ? "dimension" : "dimensions",
                     printable(listed(prices.assumed)), is_one ? "counts" : "count");
}

}  // namespace tool::onnx_files
