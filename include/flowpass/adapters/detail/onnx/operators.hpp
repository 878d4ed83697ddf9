#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include <onnx/defs/schema.h>

#include <flowpass/adapters/detail/onnx/scopes.hpp>

namespace flowpass::onnx_adapter::detail {

/// The version of each domain that a model or function imports.
using opsets = std::unordered_map<std::string, int>;

inline std::string plain_domain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

inline opsets opsets_of(const auto& importer) {
  opsets versions;
  for (const auto& it : importer.opset_import()) versions[plain_domain(it.domain())] = static_cast<int>(it.version());
  return versions;
}

/// Null if the installed ONNX does not know the operator.
inline const onnx::OpSchema* schema_of(const onnx::NodeProto& node, const opsets& versions) {
  const auto found = versions.find(plain_domain(node.domain()));
  return found == versions.end() ? nullptr
                                 : onnx::OpSchemaRegistry::Schema(node.op_type(), found->second, found->first);
}

inline bool is_standard(const onnx::NodeProto& node, const char* type) {
  return node.op_type() == type && plain_domain(node.domain()).empty();
}

/// True of a node whose one output is its first input's bytes.
inline bool is_view(const onnx::NodeProto& node) {
  static const name_set types{"Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"};
  return plain_domain(node.domain()).empty() && types.contains(node.op_type()) && node.output_size() == 1 &&
         node.input_size() > 0 && !node.input(0).empty();
}

/// The last opset whose operators the adapter knows by itself.
inline constexpr int newest_ruled_opset = 26;

inline int newest_opset() {
  return std::max(newest_ruled_opset, onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second);
}

inline bool is_pure_operator(const onnx::NodeProto& node, const opsets& versions) {
  static const name_set after_opset_17{
      "AffineGrid",         "Attention",     "BitCast", "BitwiseAnd",       "BitwiseNot",     "BitwiseOr",
      "BitwiseXor",         "CenterCropPad", "Col2Im",  "CumProd",          "DeformConv",     "Gelu",
      "GroupNormalization", "ImageDecoder",  "Mish",    "RMSNormalization", "RegexFullMatch", "RotaryEmbedding",
      "StringConcat",       "StringSplit",   "Swish",   "TensorScatter"};
  if (plain_domain(node.domain()).empty() && after_opset_17.contains(node.op_type())) return true;
  const onnx::OpSchema* schema = schema_of(node, versions);
  if (schema == nullptr || (!schema->domain().empty() && schema->domain() != "ai.onnx.ml")) return false;
  const std::string& type = node.op_type();
  if (type != "Dropout") return !type.starts_with("Random") && type != "Multinomial" && type != "Bernoulli";
  // An input chooses the mode from version 12 on. Before, an attribute did, or the runtime.
  if (schema->since_version() >= 12) return node.input_size() < 3 || node.input(2).empty();
  return attribute_of(node, "is_test").i() != 0;
}

/// Asks whether something holds of a node's operator, or of all that the function which it calls may run.
class operator_test {
 public:
  using test = bool (*)(const onnx::NodeProto&, const opsets&);

  operator_test(const onnx::ModelProto& model, test holds) : holds_(holds) {
    for (const auto& function : model.functions()) ++unproved_[{function.domain(), function.name()}];
    // A function passes once all that it calls has, so a recursive one never does. Overloads pass together.
    std::set<const onnx::FunctionProto*> proved;
    for (bool progress = true; progress;) {
      progress = false;
      for (const auto& function : model.functions()) {
        const opsets versions = opsets_of(function);
        const auto holds_of = [&](const onnx::NodeProto* node) { return (*this)(*node, versions); };
        const auto passes = [&](const auto& node) { return std::ranges::all_of(nodes_within(node), holds_of); };
        if (proved.contains(&function) || !std::ranges::all_of(function.node(), passes)) continue;
        proved.insert(&function);
        --unproved_[{function.domain(), function.name()}];
        progress = true;
      }
    }
  }

  bool operator()(const onnx::NodeProto& node, const opsets& versions) const {
    const auto function = unproved_.find({node.domain(), node.op_type()});
    return function == unproved_.end() ? holds_(node, versions) : function->second == 0;
  }

 private:
  test holds_;
  std::map<std::pair<std::string, std::string>, int> unproved_;
};

/// What in a model may name any of its values other than by reading it, or null.
inline const char* hidden_reader_in(const onnx::ModelProto& model) {
  if (model.training_info_size() > 0) return "training information";
  const auto is_gradient = [](const onnx::NodeProto& node) { return node.op_type() == "Gradient"; };
  if (std::ranges::any_of(model.graph().node(), is_gradient)) return "a Gradient node";
  // The field came with IR version 11, so the installed ONNX may have no name for it.
  constexpr int configuration = 26;
  const auto& unknown = model.unknown_fields();
  bool sharded = false;
  for (int at = 0; at < unknown.field_count(); ++at) sharded = sharded || unknown.field(at).number() == configuration;
  const auto* field = onnx::ModelProto::descriptor()->FindFieldByNumber(configuration);
  sharded = sharded || (field != nullptr && onnx::ModelProto::GetReflection()->FieldSize(model, field) > 0);
  return sharded ? "a device configuration" : nullptr;
}

}  // namespace flowpass::onnx_adapter::detail
