#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/detail/listings.hpp>
#include <flowpass/core/detail/plan_state.hpp>
#include <flowpass/core/plan_items.hpp>
#include <flowpass/detail/shared_ptr.hpp>

namespace flowpass {
namespace detail {

/// Lets the engine's own classes at each other.
struct access {
  static constexpr auto& state(auto& plan) { return plan.state_; }
  static constexpr auto& handles(auto& plan) { return plan.handles_; }
  static constexpr auto finish(auto& describer) { return std::move(describer).finish(); }
  template <class Made>
  static constexpr Made make(auto&&... parts) {
    return Made(std::forward<decltype(parts)>(parts)...);
  }
};

}  // namespace detail

/// All that a `plan` knows but the user's handles, so that code which reads one need not be a template. Copies of a
/// plan share it. Its ranges last as long as it does, may be read from several threads, and but for `successors`
/// allocate nothing.
class basic_plan {
 public:
  /// The properties of the nodes and edges, as arrays by id.
  [[nodiscard, gnu::always_inline]] constexpr const topology& records() const& { return state_->graph; }

  /// The edges into a node: the data edges by slot, those from its bodies, then the control edges.
  [[nodiscard]] constexpr std::span<const edge_id> inputs(node_id node) const& {
    return state_->input_lists()[known(node)];
  }
  [[nodiscard]] constexpr std::span<const edge_id> outputs(node_id node) const& {
    return state_->output_lists()[known(node)];
  }

  /// The nodes, each after its inputs, back edges aside, each recv after its send, and each owner after its contents.
  [[nodiscard]] constexpr std::span<const node_id> order() const& {
    const std::span all(state_->order());
    return all.subspan(std::min<std::size_t>(state_->removed_nodes, all.size()));
  }

  /// For each node, those that `order` must put after it: one for each such edge or channel, and its owner.
  [[nodiscard]] constexpr const adjacency& successors() const& { return state_->successors(); }

  // These would dangle. Give the plan a name.
  void records() const&& = delete;
  void inputs(node_id node) const&& = delete;
  void outputs(node_id node) const&& = delete;
  void order() const&& = delete;
  void successors() const&& = delete;

  /// One more than the greatest node id, removed nodes included: the size of an array indexed by `node_id`.
  [[nodiscard, gnu::always_inline]] constexpr node_id id_limit() const { return records().node_count(); }

  [[nodiscard]] constexpr graph_size size() const {
    graph_size total{.nodes = id_limit() - state_->removed_nodes};
    each_edge(records(),
              [&](edge_id /*id*/, const auto& it) { ++(it.is_data() ? total.data_edges : total.control_edges); });
    return total;
  }

  [[nodiscard, gnu::always_inline]] constexpr plan_edge edge(edge_id id) const {
    const topology& graph = records();
    const edge_record& it = graph.edges[known_edge(id)];
    const edge_ports ports = graph.ports(id);
    return {.id = id,
            .source = it.source,
            .target = it.target,
            .output = ports.output,
            .input = ports.slot(),
            .keep = it.kind == edge_kind::kept_control,
            .added = it.added,
            .origin = graph.origins(id).at_target,
            .source_origin = graph.origins(id).at_source,
            .writes = graph.writes(id),
            .delay = graph.delay(id),
            .yields = ports.yields() < 0 ? std::nullopt : std::optional(ports.yields())};
  }

  /// The edges after the edits: the user's in their order, then the new ones.
  [[nodiscard]] constexpr std::vector<plan_edge> edges() const {
    return detail::collect<plan_edge>(*this, detail::all_edges(records()));
  }
  [[nodiscard]] constexpr std::vector<plan_edge> added_edges() const {
    return detail::collect<plan_edge>(*this, detail::new_edges(records()));
  }

  /// Why the plan does `what` to the node or edge with this id, or `reason::none` if it does not.
  [[nodiscard]] constexpr reason reason_for(action what, std::uint32_t id) const {
    const topology& graph = records();
    if (what == action::remove_edge) return id < graph.user_edges ? graph.edges[id].removed : reason::none;
    if (what == action::add_edge) return graph.edges[known_edge(id)].live() ? graph.edges[id].added : reason::none;
    const node_record& it = graph.nodes[known(id)];
    if (id >= graph.user_nodes) return what == action::add_node && graph.live(id) ? it.added : reason::none;
    if (what == action::remove_node) return it.removed;
    if (what == action::add_node || !graph.live(id)) return reason::none;
    if (what == action::make_noop) return it.became_noop;
    return what == action::release ? it.released : it.moved;
  }

  /// How the plan differs from the user's graph. What one pass added and another removed is left out.
  [[nodiscard]] constexpr std::vector<edit> edits() const {
    return detail::collect<edit>(*this, detail::all_edits(records()));
  }

 protected:
  constexpr explicit basic_plan(detail::shared_ptr<detail::plan_state> state) : state_(std::move(state)) {}
  constexpr basic_plan(const basic_plan&) = default;
  constexpr basic_plan(basic_plan&&) = default;
  constexpr basic_plan& operator=(const basic_plan&) = default;
  constexpr basic_plan& operator=(basic_plan&&) = default;
  constexpr ~basic_plan() = default;

  [[nodiscard, gnu::always_inline]] constexpr node_id known(node_id id) const {
    detail::require(id < id_limit(),
                    "a plan was asked about a node id that it does not have, such as the no_id that id_of gives for an "
                    "unknown handle");
    return id;
  }

  [[nodiscard, gnu::always_inline]] constexpr edge_id known_edge(edge_id id) const {
    detail::require(id < records().edge_count(),
                    "a plan was asked about an edge id that it does not have, such as no_id");
    return id;
  }

  detail::shared_ptr<detail::plan_state> state_;

 private:
  friend detail::access;
};

namespace detail {

/// The successors and the order of every id, for the kernels. The graph must have no cycle.
constexpr const precedence& flow_of(const basic_plan& source) {
  plan_state& state = *access::state(source);
  state.order();
  state.successors();
  require(!state.has_cycle, "a rewriter was analysed while its edits formed a cycle");
  return state.flow;
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
