#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include <ggml.h>

#include <flowpass/core/describer.hpp>
#include <flowpass/core/graph.hpp>

namespace flowpass::ggml {

/// For `message` and the pictures.
inline std::string name_of(const ggml_tensor* node) {
  const std::string name = ggml_get_name(node);
  return name.empty() ? ggml_op_desc(node) : name;
}

/// It only names memory, or looks at it in another way.
inline bool computes_nothing(const ggml_tensor* node) {
  return node->op == GGML_OP_NONE || node->op == GGML_OP_VIEW || node->op == GGML_OP_RESHAPE ||
         node->op == GGML_OP_PERMUTE || node->op == GGML_OP_TRANSPOSE;
}

/// The graph's own list, which has no leaves but parameters.
inline std::span<ggml_tensor*> nodes_of(ggml_cgraph* graph) {
  return {ggml_graph_nodes(graph), static_cast<std::size_t>(ggml_graph_n_nodes(graph))};
}

namespace detail {

inline const ggml_tensor* owner_of(const ggml_tensor* it) { return it->view_src == nullptr ? it : it->view_src; }

/// A tensor with a buffer and no data is to be loaded there later.
inline bool has_memory(const ggml_tensor* tensor) { return tensor->data != nullptr || tensor->buffer != nullptr; }

/// A cast lists itself, and some views do not list what they look at.
inline std::vector<ggml_tensor*> operands_of(const ggml_tensor* node) {
  std::vector<ggml_tensor*> found;
  for (ggml_tensor* const it : node->src) {
    if (it != nullptr && it != node) found.push_back(it);
  }
  if (node->view_src != nullptr && std::ranges::find(found, node->view_src, owner_of) == found.end())
    found.push_back(node->view_src);
  return found;
}

inline bool calls_back(const ggml_tensor* node) {
  return node->op == GGML_OP_MAP_CUSTOM1 || node->op == GGML_OP_MAP_CUSTOM2 || node->op == GGML_OP_MAP_CUSTOM3 ||
         node->op == GGML_OP_CUSTOM;
}

/// A callback is handed its operands' memory, and may do anything with it.
inline bool writes(const ggml_tensor* node, const ggml_tensor* operand) {
  if (calls_back(node)) return true;
  if (node->op == GGML_OP_OPT_STEP_ADAMW && (operand == node->src[2] || operand == node->src[3])) return true;
  return !computes_nothing(node) && owner_of(operand) == node->view_src;
}

class graph_reader {
 public:
  graph_reader(ggml_cgraph* graph, describer<ggml_tensor*>& out) : nodes_(nodes_of(graph)), out_(out) {}

  void run() && {
    for (const ggml_tensor* const node : nodes_) {
      for (ggml_tensor* const it : operands_of(node)) used_.insert(it);
    }
    out_.outputs_are_marked(true);
    for (ggml_tensor* const node : nodes_) {
      for (ggml_tensor* const it : operands_of(node)) add_leaf(it);
      if (node->op == GGML_OP_NONE && node->view_src == nullptr) {
        out_.node(node, leaf_facts(node));
      } else {
        add(node, operands_of(node));
      }
    }
  }

 private:
  /// As ggml's allocator does, it keeps what nothing reads.
  [[nodiscard]] bool is_kept(const ggml_tensor* it) const {
    return (it->flags & GGML_TENSOR_FLAG_OUTPUT) != 0 || !used_.contains(it);
  }

  [[nodiscard]] node_facts leaf_facts(const ggml_tensor* it) const {
    return {.role = has_memory(it) ? role::variable : role::ordinary, .keep = is_kept(it)};
  }

  void add_leaf(ggml_tensor* it) {
    if (!known_.insert(it).second) return;
    ggml_tensor* const owner = it->view_src == nullptr ? it : it->view_src;
    if (owner == it || known_.insert(owner).second) out_.node(owner, leaf_facts(owner));
    if (owner == it) return;
    out_.node(it, {.pure = true, .keep = is_kept(it), .view_of = 0});
    out_.data(it->view_src, it);
  }

  void add(ggml_tensor* node, const std::vector<ggml_tensor*>& operands) {
    node_facts facts{.pure = !calls_back(node), .keep = is_kept(node)};
    if (node->view_src != nullptr)
      facts.view_of = static_cast<int>(std::ranges::find(operands, node->view_src, owner_of) - operands.begin());
    out_.node(node, facts);
    for (ggml_tensor* const it : operands) out_.data(it, node, {.writes = writes(node, it)});
    if (calls_back(node)) out_.writes(node, "what callbacks share");
  }

  std::span<ggml_tensor*> nodes_;
  describer<ggml_tensor*>& out_;
  std::unordered_set<const ggml_tensor*> known_{nodes_.begin(), nodes_.end()};
  std::unordered_set<const ggml_tensor*> used_;
};

}  // namespace detail
}  // namespace flowpass::ggml

/// The nodes are the graph's own and the leaves that they use. A leaf that has memory is a variable.
template <>
struct flowpass::graph_traits<ggml_cgraph*> {
  using node = ggml_tensor*;

  static void describe(ggml_cgraph* graph, describer<node>& out) { ggml::detail::graph_reader(graph, out).run(); }
};

#include <flowpass/detail/macros_on.hpp>
