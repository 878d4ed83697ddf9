#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <unordered_set>

#include <ggml-backend.h>

#include <flowpass/adapters/ggml/describe.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/plan_memory.hpp>

namespace flowpass::ggml {
namespace detail {

/// The operators whose result ggml lets every back end put over an operand.
inline constexpr std::array in_place_operators{
    GGML_OP_ADD,           GGML_OP_ADD1,          GGML_OP_ADD_ID,   GGML_OP_SUB,           GGML_OP_MUL,
    GGML_OP_DIV,           GGML_OP_SQR,           GGML_OP_SQRT,     GGML_OP_LOG,           GGML_OP_SCALE,
    GGML_OP_FILL,          GGML_OP_UNARY,         GGML_OP_ROPE,     GGML_OP_ROPE_BACK,     GGML_OP_SILU_BACK,
    GGML_OP_RMS_NORM,      GGML_OP_RMS_NORM_BACK, GGML_OP_SOFT_MAX, GGML_OP_SOFT_MAX_BACK, GGML_OP_DIAG_MASK_INF,
    GGML_OP_DIAG_MASK_ZERO};

/// Those of them that read each element of every operand just before they write that of the result.
inline constexpr std::array elementwise_operators{GGML_OP_ADD, GGML_OP_SUB, GGML_OP_MUL, GGML_OP_DIV,
                                                  GGML_OP_SILU_BACK};

inline bool have_one_layout(const ggml_tensor& one, const ggml_tensor& other) {
  return one.type == other.type && std::ranges::equal(one.ne, other.ne) && std::ranges::equal(one.nb, other.nb);
}

/// Where this norm comes just before the node, ggml runs both as one kernel, which reads the norm's operand while it
/// writes the node's result.
inline bool may_fuse(const ggml_tensor* norm, const ggml_tensor& node) {
  return node.op == GGML_OP_MUL && norm->op == GGML_OP_RMS_NORM && (norm == node.src[0] || norm == node.src[1]);
}

/// The kernel goes on reading the operand after it has begun to write, as it does a mask or a table.
inline bool must_outlast(const ggml_tensor& node, const ggml_tensor* operand) {
  if (std::ranges::count(elementwise_operators, node.op) > 0) {
    const ggml_tensor* const other = node.src[node.src[0] == operand ? 1 : 0];
    return may_fuse(other, node) && owner_of(other->src[0]) == owner_of(operand) &&
           (other->src[0]->view_offs != 0 || !have_one_layout(*other->src[0], node));
  }
  const ggml_tensor* const worked_on = node.src[node.op == GGML_OP_RMS_NORM_BACK ? 1 : 0];
  return operand != worked_on || std::ranges::count(node.src, operand) > 1;
}

/// They share bytes, and not element for element.
inline bool overlap_askew(const ggml_tensor& one, const ggml_tensor& other) {
  if (one.data == other.data && have_one_layout(one, other)) return false;
  const auto start = [](const ggml_tensor& tensor) { return std::bit_cast<std::uintptr_t>(tensor.data); };
  return start(one) < start(other) + ggml_nbytes(&other) && start(other) < start(one) + ggml_nbytes(&one);
}

/// A product that was built in place, or that took freed bytes, may still lie over what a fused kernel would read. ggml
/// does not fuse a norm that is an output.
inline void prevent_unsafe_fusion(std::span<ggml_tensor*> nodes) {
  for (std::size_t at = 1; at < nodes.size(); ++at) {
    ggml_tensor* const norm = nodes[at - 1];
    if (may_fuse(norm, *nodes[at]) && overlap_askew(*norm->src[0], *nodes[at])) ggml_set_output(norm);
  }
}

/// A view of what has no data yet is left as it is.
inline ggml_status give_memory(ggml_tensor* tensor, ggml_backend_buffer_t arena, std::uint64_t offset) {
  if (const ggml_tensor* const viewed = tensor->view_src; viewed != nullptr) {
    const bool can_start = tensor->buffer == nullptr && viewed->buffer != nullptr && viewed->data != nullptr;
    return can_start ? ggml_backend_view_init(tensor) : GGML_STATUS_SUCCESS;
  }
  if (has_memory(tensor)) return GGML_STATUS_SUCCESS;
  return ggml_backend_tensor_alloc(arena, tensor, static_cast<char*>(ggml_backend_buffer_get_base(arena)) + offset);
}

/// The graph, in which all else comes before the last node, since programs fetch their result by that position.
inline auto with_last_node_last(ggml_cgraph* graph) {
  return make_graph<ggml_tensor*>([graph](describer<ggml_tensor*>& out) {
    graph_traits<ggml_cgraph*>::describe(graph, out);
    const std::span<ggml_tensor*> nodes = nodes_of(graph);
    for (ggml_tensor* const it : nodes) {
      if (it != nodes.back()) out.control(it, nodes.back());
    }
  });
}

}  // namespace detail

/// The target may put its result where this operand is, if nothing else needs that.
inline bool may_overwrite(const edge_ref<ggml_tensor*>& edge) {
  const ggml_tensor& from = *edge.source;
  const ggml_tensor& to = *edge.target;
  return std::ranges::count(detail::in_place_operators, to.op) > 0 && !detail::must_outlast(to, &from) &&
         to.view_src == nullptr && from.view_offs == 0 && detail::have_one_layout(from, to);
}

/// An order and an arena for a graph that is not allocated yet, in a buffer of that type. The last node stays last. Set
/// the inputs after the plan is written back, and before each run. The errors are `has_memory`, and `over_capacity` if
/// the type has no buffer so large. Its complexity is that of `flowpass::plan_memory`.
inline result<memory_plan<ggml_tensor*>, ggml_tensor*> plan_memory(ggml_cgraph* graph, ggml_backend_buffer_type_t type,
                                                                   double effort = 1) {
  for (ggml_tensor* const it : nodes_of(graph)) {
    if (it->op != GGML_OP_NONE && it->view_src == nullptr && detail::has_memory(it))
      return error<ggml_tensor*>{.what = fault::has_memory, .nodes = {it}};
  }
  const auto size_of = [type](const ggml_tensor* it) { return ggml_backend_buft_get_alloc_size(type, it); };
  const std::unordered_set<const ggml_tensor*> listed(nodes_of(graph).begin(), nodes_of(graph).end());
  const memory_options options{.result_bytes = size_of,
                               .may_overwrite = may_overwrite,
                               .prefilled =
                                   [&](const ggml_tensor* it) {
                                     return it->op == GGML_OP_NONE || !listed.contains(it) ||
                                            (it->flags & GGML_TENSOR_FLAG_INPUT) != 0;
                                   },
                               .alignment = ggml_backend_buft_get_alignment(type),
                               .effort = effort};
  auto plan = flowpass::plan_memory(
      detail::with_last_node_last(graph), [&](const edge_ref<ggml_tensor*>& it) { return size_of(it.source); },
      options);
  if (plan && plan->arena.size > ggml_backend_buft_get_max_size(type))
    return error<ggml_tensor*>{.what = fault::over_capacity, .number = static_cast<std::int64_t>(plan->arena.size)};
  return plan;
}

/// Lists the graph's nodes in the plan's order, and puts each tensor that has no memory at its offset in `arena`, which
/// it marks as for computing. If that is too small, nothing changes and the status is `GGML_STATUS_ALLOC_FAILED`.
[[nodiscard]] inline ggml_status write_back(const memory_plan<ggml_tensor*>& plan, ggml_cgraph* graph,
                                            ggml_backend_buffer_t arena) {
  if (arena == nullptr || ggml_backend_buffer_get_size(arena) < plan.arena.size) return GGML_STATUS_ALLOC_FAILED;
  const std::span<ggml_tensor*> nodes = nodes_of(graph);
  const std::unordered_set<const ggml_tensor*> listed(nodes.begin(), nodes.end());
  const auto is_listed = [&](const ggml_tensor* it) { return listed.contains(it); };
  flowpass::detail::require(std::ranges::count_if(plan.order, is_listed) == std::ssize(nodes),
                            "the plan was made for another graph");
  std::ranges::copy_if(plan.order, nodes.begin(), is_listed);

  ggml_backend_buffer_set_usage(arena, GGML_BACKEND_BUFFER_USAGE_COMPUTE);
  for (ggml_tensor* const tensor : plan.order) {
    const ggml_status status = detail::give_memory(tensor, arena, plan.arena(tensor).value_or(0));
    if (status != GGML_STATUS_SUCCESS) return status;
  }
  detail::prevent_unsafe_fusion(nodes);
  return GGML_STATUS_SUCCESS;
}

}  // namespace flowpass::ggml

#include <flowpass/detail/macros_on.hpp>
