#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include <onnx/onnx_pb.h>

/// Walks over the bodies that nodes hold.
namespace flowpass::onnx_adapter::detail {

using name_set = std::unordered_set<std::string>;

inline std::vector<const onnx::GraphProto*> bodies_of(const onnx::NodeProto& node) {
  std::vector<const onnx::GraphProto*> bodies;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) bodies.push_back(&attribute.g());
    for (const onnx::GraphProto& body : attribute.graphs()) bodies.push_back(&body);
  }
  return bodies;
}

/// The node itself, and those in its bodies at any depth.
inline std::vector<const onnx::NodeProto*> nodes_within(const onnx::NodeProto& node) {
  std::vector<const onnx::NodeProto*> nodes{&node};
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    for (const onnx::GraphProto* body : bodies_of(*nodes[at])) {
      for (const onnx::NodeProto& inner : body->node()) nodes.push_back(&inner);
    }
  }
  return nodes;
}

inline const onnx::AttributeProto& attribute_of(const onnx::NodeProto& node, const std::string& name) {
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.name() == name) return attribute;
  }
  return onnx::AttributeProto::default_instance();
}

/// Erases the elements for which `goes(element, index)` holds. The rest keep their order.
template <class Element>
void erase_from(google::protobuf::RepeatedPtrField<Element>& list, const auto& goes) {
  int kept = 0;
  for (int at = 0; at < list.size(); ++at) {
    if (!goes(list.Get(at), at)) list.SwapElements(kept++, at);
  }
  list.DeleteSubrange(kept, list.size() - kept);
}

}  // namespace flowpass::onnx_adapter::detail
