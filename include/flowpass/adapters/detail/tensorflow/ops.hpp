#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <absl/strings/str_cat.h>
#include <tensorflow/core/common_runtime/input_colocation_exemption_registry.h>
#include <tensorflow/core/framework/graph.pb.h>
#include <tensorflow/core/framework/node_def_util.h>
#include <tensorflow/core/framework/op.h>

#include <flowpass/core/facts.hpp>

namespace flowpass::tf {

using ::tensorflow::GraphDef;
using ::tensorflow::NodeDef;

/// What an op is, once its types are filled in. Nodes with the same op and types share one.
struct signature {
  const tensorflow::OpDef* op = nullptr;  ///< Null for an unknown op, which has no types either.
  flowpass::role role = flowpass::role::opaque;
  bool pure = false;
  bool reaches_afar = false;  ///< It can use a resource on another device, as a partitioned call does.
  tensorflow::DataTypeVector inputs = {};
  tensorflow::DataTypeVector outputs = {};
};

namespace detail {

/// The attribute, or an empty one.
inline const tensorflow::AttrValue& attr(const NodeDef& node, std::string_view name) {
  const auto found = node.attr().find(name);
  return found == node.attr().end() ? tensorflow::AttrValue::default_instance() : found->second;
}

inline tensorflow::AttrValue& set_attr(NodeDef& node, std::string_view name) { return (*node.mutable_attr())[name]; }

/// Equal for a send and its recv.
inline std::string channel_of(const NodeDef& end) {
  return absl::StrCat(attr(end, "send_device").s(), ";", attr(end, "recv_device").s(), ";",
                      attr(end, "tensor_name").s());
}

inline absl::Status bad_node(const NodeDef& node, const auto&... what) {
  return absl::InvalidArgumentError(absl::StrCat("node '", node.name(), "' (", node.op(), ") ", what...));
}

/// A saved graph may leave out the attributes that have their default value, but the registries want them all.
inline NodeDef with_defaults(NodeDef node, const tensorflow::OpDef& op) {
  tensorflow::AddDefaultsToNodeDef(op, &node);
  return node;
}

inline role role_of_op(std::string_view op) {
  static constexpr auto roles = std::to_array<std::pair<std::string_view, role>>({
      {"NoOp", role::noop},
      {"Identity", role::identity},
      {"Const", role::constant},
      {"HostConst", role::constant},
      {"Switch", role::switch_},
      {"RefSwitch", role::switch_},
      {"Merge", role::merge},
      {"RefMerge", role::merge},
      {"_XlaMerge", role::merge},
      {"ControlTrigger", role::trigger},
      {"Enter", role::enter},
      {"RefEnter", role::enter},
      {"Exit", role::exit},
      {"RefExit", role::exit},
      {"NextIteration", role::next_iteration},
      {"RefNextIteration", role::next_iteration},
      {"LoopCond", role::loop_cond},
      {"_Send", role::send},
      {"_HostSend", role::send},
      {"_Recv", role::recv},
      {"_HostRecv", role::recv},
  });
  for (const auto& [name, its_role] : roles) {
    if (name == op) return its_role;
  }
  return role::ordinary;
}

/// Ops that the registry calls stateless, though they check, are fed, write in place, do I/O, or talk to their peers.
inline bool hides_an_effect(std::string_view op) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"AllGather", "AllReduce", "AllToAll", "Assert", "Check", "Collective", "CrossReplica", "CustomCall", "Dataset",
       "Debug", "EnsureShape", "File", "Inplace", "ParallelConcat", "Placeholder", "PyFunc", "ReduceScatter",
       "TensorArray", "TPU"});
  return std::ranges::any_of(words, [&](std::string_view word) { return op.find(word) != std::string_view::npos; });
}

inline bool is_result(std::string_view op) { return op == "_Retval" || op == "_DeviceRetval"; }

inline bool is_ref(tensorflow::DataType type) { return tensorflow::IsRefType(type); }
inline bool reaches_state(tensorflow::DataType type) { return is_ref(type) || type == tensorflow::DT_RESOURCE; }

/// Asks TensorFlow's op registry once for each op, and once for each way in which its types are filled in.
class signature_table {
 public:
  explicit signature_table(const tensorflow::FunctionDefLibrary& library) {
    for (const tensorflow::FunctionDef& function : library.function()) {
      ops_.emplace(function.signature().name(), study(function.signature(), true));
    }
  }

  const signature& operator[](int number) const { return signatures_[static_cast<std::size_t>(number)]; }

  /// A node has few attributes, so one walk is quicker than look-ups. `see(name, value)` shares it.
  absl::StatusOr<int> number_of(const NodeDef& node, const auto& see) {
    op_record& op = record_of(node.op());
    typing_.assign(op.typing_attrs.size(), &tensorflow::AttrValue::default_instance());
    for (const auto& [name, value] : node.attr()) {
      see(name, value);
      for (std::size_t at = 0; at < typing_.size(); ++at) {
        if (name == op.typing_attrs[at]) typing_[at] = &value;
      }
    }
    key_.clear();
    for (const tensorflow::AttrValue* value : typing_) {
      key_.insert(key_.end(), {value->value_case(), value->type(), value->i(), value->list().type_size()});
      key_.insert(key_.end(), value->list().type().begin(), value->list().type().end());
    }
    if (const auto known = op.numbers.find(key_); known != op.numbers.end()) return known->second;
    if (absl::Status typed = fill_in(op, node, signatures_.emplace_back()); !typed.ok()) return typed;
    return op.numbers[key_] = static_cast<int>(signatures_.size() - 1);
  }

 private:
  struct op_record {
    const tensorflow::OpDef* def = nullptr;
    bool calls = false;
    bool seeded = false;
    std::vector<std::string_view> typing_attrs = {};
    absl::flat_hash_map<std::vector<std::int64_t>, int> numbers = {};
  };

  static op_record study(const tensorflow::OpDef& def, bool is_function) {
    op_record op{.def = &def, .calls = is_function};
    for (const tensorflow::OpDef::AttrDef& it : def.attr()) {
      if (it.type() == "type" || it.type() == "list(type)") op.typing_attrs.emplace_back(it.name());
      op.calls = op.calls || it.type() == "func" || it.type() == "list(func)";
      op.seeded = op.seeded || it.name() == "seed2";
    }
    for (const auto* args : {&def.input_arg(), &def.output_arg()}) {
      for (const tensorflow::OpDef::ArgDef& arg : *args) {
        if (!arg.number_attr().empty()) op.typing_attrs.emplace_back(arg.number_attr());
      }
    }
    return op;
  }

  op_record& record_of(const std::string& name) {
    const auto [place, is_new] = ops_.try_emplace(name);
    if (!is_new) return place->second;
    const tensorflow::OpRegistrationData* registered = tensorflow::OpRegistry::Global()->LookUp(name);
    if (registered != nullptr) place->second = study(registered->op_def, false);
    return place->second;
  }

  /// In place, because g++ at -O2 warns of uninitialised memory when an empty list of types is moved.
  static absl::Status fill_in(const op_record& op, const NodeDef& node, signature& made) {
    if (op.def == nullptr) return absl::OkStatus();
    if (node.op() == "_SwitchN") return bad_node(node, "is not supported: use the Case that it was lowered from");
    made.op = op.def;
    made.role = role_of_op(node.op());
    made.reaches_afar = tensorflow::InputColocationExemptionRegistry::Global()->Get().count(node.op()) != 0;
    const absl::Status typed =
        tensorflow::InOutTypesForNode(with_defaults(node, *op.def), *op.def, &made.inputs, &made.outputs);
    if (!typed.ok()) return bad_node(node, "has no valid types: ", typed.message());
    if (made.role != role::ordinary) return absl::OkStatus();
    if (std::ranges::any_of(made.outputs, is_ref)) {
      made.role = role::variable;
    } else if (op.calls) {
      made.role = role::opaque;  // Once a call is inlined, a result need not wait for every argument.
    } else {
      made.pure = !op.def->is_stateful() && !op.def->is_distributed_communication() && !op.seeded &&
                  !made.outputs.empty() && !hides_an_effect(node.op()) &&
                  std::ranges::none_of(made.inputs, reaches_state) && std::ranges::none_of(made.outputs, reaches_state);
    }
    return absl::OkStatus();
  }

  absl::flat_hash_map<std::string, op_record> ops_;
  std::deque<signature> signatures_;
  std::vector<const tensorflow::AttrValue*> typing_;  ///< A node's values of its op's `typing_attrs`.
  std::vector<std::int64_t> key_;
};

}  // namespace detail
}  // namespace flowpass::tf
