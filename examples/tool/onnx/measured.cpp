// Finds the node that each kernel of a profile ran for. Most kernels have their node's name. But even with optimisation
// off, ONNX Runtime adds three kinds of its own, numbered after the model's nodes: a copy of a DequantizeLinear for
// each further reader, conversions between types or devices, and the expansion of an operator that it has no kernel
// for. The kernels of an expansion have no names, but they are numbered in the order of the nodes that they replace.

#include "onnx/measured.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <flowpass/adapters/onnx/costs.hpp>

#include "onnx/profile.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::onnx_files {
namespace {

using flowpass::node_id;
using node_list = std::vector<node_id>;
using copy_key = std::pair<std::string, std::vector<std::int64_t>>;

/// What ONNX Runtime calls a node that has no name.
std::string default_name(const std::string& operation, std::int64_t number) {
  return fmt::format("{}_{}", operation, number);
}

bool is_conversion(const kernel& ran) { return ran.name.starts_with("InsertedPrecisionFreeCast"); }

/// The operators that one expands to, where that is the same at every opset. Otherwise none.
std::vector<std::string_view> expansion_of(const std::string& operation) {
  if (operation == "HardSwish") return {"HardSigmoid", "Mul"};
  if (operation == "Mish") return {"Softplus", "Tanh", "Mul"};
  if (operation == "Swish") return {"Mul", "Sigmoid", "Mul"};
  return {};
}

/// A profile spells most types as ONNX does, but in lower case. Any other is undefined.
int element_named(std::string name) {
  for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  onnx::TensorProto::DataType element = onnx::TensorProto::UNDEFINED;
  return onnx::TensorProto::DataType_Parse(name, &element) ? element : onnx::TensorProto::UNDEFINED;
}

double time_of(std::span<const kernel> kernels) {
  double total = 0;
  for (const kernel& ran : kernels) total += ran.nanoseconds;
  return total;
}

std::vector<bool> computed_items(const adapter::outline& nodes) {
  const auto order = flowpass::topological_order(nodes);
  if (!order) throw failure("the model has a cycle");
  return adapter::computed_items(nodes, order->handles);
}

class kernel_matcher {
 public:
  kernel_matcher(const onnx::ModelProto& model, const adapter::outline& nodes, std::string path,
                 adapter::pricing& prices)
      : model_(&model),
        nodes_(&nodes),
        path_(std::move(path)),
        prices_(&prices),
        is_computed_(computed_items(nodes)),
        times_(nodes.items.size(), 0) {
    for (node_id node = 0; node < nodes.main_items; ++node) {
      const adapter::item& item = nodes.items[node];
      if (item.kind == adapter::kind::operation && proto_of(node).op_type() != "Constant") numbered_.push_back(node);
      for (const std::string& name : item.reads) ++readers_[name];
    }
  }

  void run(std::vector<kernel> kernels) {
    widens_halves_ = std::ranges::any_of(kernels, is_conversion);
    std::map<std::string, kernel> by_name;
    std::vector<kernel> added;
    for (kernel& ran : kernels) {
      if (ran.number >= std::ssize(numbered_)) {
        added.push_back(std::move(ran));
      } else if (const auto [place, is_new] = by_name.try_emplace(ran.name, ran); !is_new) {
        place->second.nanoseconds += ran.nanoseconds;
      }
    }
    const node_list missing = match_names(by_name);
    estimates_ = adapter::costs_of(*model_, *nodes_, prices_->types);
    std::vector<kernel> expansions;
    std::vector<kernel> foreign;
    for (const kernel& ran : added) {
      const bool is_expansion = !missing.empty() && ran.name == default_name(ran.operation, ran.number);
      if (!charge_copy(ran)) (is_expansion ? expansions : foreign).push_back(ran);
    }
    charge_expansions(missing, expansions);
    for (const auto& [name, ran] : by_name) foreign.push_back(ran);
    refuse_foreign(std::move(foreign));
    prices_->costs.clear();
    for (const double time : times_) prices_->costs.push_back(std::llround(time));
  }

 private:
  [[nodiscard]] const onnx::NodeProto& proto_of(node_id node) const {
    return model_->graph().node(nodes_->items[node].index);
  }

  [[noreturn]] void refuse(const char* has, const std::string& node) const {
    throw failure("{} {} \"{}\"; profile this very model, with ORT_DISABLE_ALL and its functions inlined", path_, has,
                  shortened(node));
  }

  /// Takes out the kernels that have a node's name. Returns the nodes that have none and may have been expanded.
  node_list match_names(std::map<std::string, kernel>& by_name) {
    static const std::set<std::string> may_vanish{"Cast", "Dropout", "Identity"};
    node_list missing;
    for (std::int64_t number = 0; const node_id node : numbered_) {
      const onnx::NodeProto& proto = proto_of(node);
      const auto found = by_name.extract(proto.name().empty() ? default_name(proto.op_type(), number) : proto.name());
      ++number;
      if (found) {
        adopt(node, found.mapped());
      } else if (!may_vanish.contains(proto.op_type())) {
        missing.push_back(node);
      }
    }
    return missing;
  }

  void adopt(node_id node, const kernel& ran) {
    const onnx::NodeProto& proto = proto_of(node);
    if (!ran.operation.empty() && ran.operation != proto.op_type()) refuse("has another operator for", ran.name);
    times_[node] = ran.nanoseconds;
    std::vector<std::string> results = nodes_->items[node].yields;
    std::erase(results, "");
    if (results.size() != ran.outputs.size()) return;  // Some are no tensors, and it does not say which.
    for (std::size_t at = 0; at < results.size(); ++at) note_type(results[at], ran.outputs[at]);
    if (proto.op_type() != "DequantizeLinear" || results.empty() || readers_[results[0]] < 2) return;
    copied_[key_of(proto.name(), ran)].push_back(node);
    dequantizers_.push_back(node);
  }

  /// A kernel may compute in floats what the model has in halves, so the inferred type of element comes first.
  void note_type(const std::string& value, const kernel_output& output) {
    int element = prices_->types[value].tensor_type().elem_type();
    const bool may_be_widened = widens_halves_ && output.element == "float";
    if (element == 0 && !may_be_widened) element = element_named(output.element);
    onnx::TypeProto seen;
    seen.mutable_tensor_type()->set_elem_type(element);
    if (!output.changed_rank) {
      onnx::TensorShapeProto& shape = *seen.mutable_tensor_type()->mutable_shape();
      for (const auto size : output.shape) shape.add_dim()->set_dim_value(size);
    }
    prices_->types[value] = prices_->measured[value] = seen;
  }

  /// Nodes that have no names are told apart by the shapes of their results.
  static copy_key key_of(const std::string& name, const kernel& ran) {
    if (!name.empty() || ran.outputs.empty()) return {name, {}};
    return {name, ran.outputs[0].shape};
  }

  /// Returns false if the kernel is no copy.
  bool charge_copy(const kernel& ran) {
    const std::size_t suffix = ran.name.rfind("/duplicated");
    if (suffix == std::string::npos) return false;
    const auto originals = copied_.find(key_of(ran.name.substr(0, suffix), ran));
    share(ran.nanoseconds, originals == copied_.end() ? dequantizers_ : originals->second);
    return true;
  }

  /// A node whose expansion is known takes its kernels. The others share those that lie between.
  void charge_expansions(const node_list& missing, std::span<const kernel> left) {
    node_list waiting;
    for (const node_id node : missing) {
      const auto own = std::ranges::search(left, expansion_of(proto_of(node).op_type()), {}, &kernel::operation);
      if (own.empty()) {
        waiting.push_back(node);
        continue;
      }
      times_[node] = time_of({own.begin(), own.end()});
      charge_group(std::exchange(waiting, {}), {left.begin(), own.begin()}, missing);
      left = {own.end(), left.end()};
    }
    charge_group(waiting, left, missing);
  }

  /// Kernels for which no node waits come from an expansion inside another, and may be of any `missing` node.
  void charge_group(const node_list& waiting, std::span<const kernel> kernels, const node_list& missing) {
    for (const node_id node : waiting) {
      const onnx::NodeProto& proto = proto_of(node);
      const bool is_standard = proto.domain().empty() || proto.domain() == "ai.onnx";
      const bool is_explained = proto.op_type() == "CastLike" || (is_standard && !kernels.empty());
      if (is_computed_[node] && !is_explained) refuse("has no time for the node", nodes_->items[node].name);
    }
    if (!kernels.empty()) share(time_of(kernels), waiting.empty() ? missing : waiting);
  }

  /// In proportion to the nodes' estimated costs.
  void share(double time, const node_list& among) {
    const auto weight_of = [&](node_id node) { return static_cast<double>(estimates_[node]) + 1; };
    double total = 0;
    for (const node_id node : among) total += weight_of(node);
    for (const node_id node : among) times_[node] += time * weight_of(node) / total;
  }

  /// Together they may take a hundredth of the time. A kernel of a body may be too short to be seen to be inside it.
  void refuse_foreign(std::vector<kernel> foreign) const {
    std::erase_if(foreign, [](const kernel& ran) { return is_conversion(ran) || ran.name.starts_with("Memcpy"); });
    double matched = 0;
    for (const double time : times_) matched += time;
    if (time_of(foreign) <= matched / 100) return;
    refuse("has a node that the model lacks,", std::ranges::max(foreign, {}, &kernel::nanoseconds).name);
  }

  const onnx::ModelProto* model_;
  const adapter::outline* nodes_;
  std::string path_;
  adapter::pricing* prices_;
  std::vector<bool> is_computed_;
  std::vector<double> times_;
  node_list numbered_;  ///< As ONNX Runtime numbers them: the operations that are not constants.
  std::map<std::string, int> readers_;
  std::map<copy_key, node_list> copied_;
  node_list dequantizers_;  ///< All of `copied_`, for a copy whose median run had other sizes than its original's.
  std::vector<std::int64_t> estimates_;
  bool widens_halves_ = false;
};

}  // namespace

void apply_profile(const onnx::ModelProto& model, const adapter::outline& nodes, const std::string& path,
                   adapter::pricing& prices) {
  kernel_matcher(model, nodes, path, prices).run(read_profile(read_text(path), path));
  prices.problem.clear();
}

}  // namespace tool::onnx_files
