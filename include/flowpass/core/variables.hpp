#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/flags.hpp>
#include <flowpass/detail/entry.hpp>
#include <flowpass/detail/outlet_table.hpp>

namespace flowpass {

/// The number that `variables` gives to one piece of mutable state, which its views share.
using storage_id = std::uint32_t;

/// Finds the outputs that are mutable state itself, and not a value read from it: those of variables, those whose
/// storage an edge writes, and all views of either. It refers to its plan or rewriter, and knows the nodes that were
/// there when it was made. Linear time, and none in a graph without state.
class variables {
 public:
  constexpr explicit variables(const basic_plan& source) : graph_(&source.records()) {
    if (graph_->may_have(role::variable) || graph_->has_writes) find_state(source);
  }

  [[nodiscard]] constexpr bool empty() const { return origin_.empty(); }

  /// True if any output of the node is state.
  constexpr bool operator[](node_id node) const { return origin_of(node) != no_id; }

  /// The node that made that state, or `no_id`. Of several it is one.
  [[nodiscard]] constexpr node_id origin_of(node_id node) const {
    return node < origin_.size() ? origin_[node] : no_id;
  }

  /// True for a data edge that carries state.
  [[nodiscard]] constexpr bool on(edge_id edge) const { return storage_on(edge) != no_id; }

  /// Which state an edge carries, or `no_id`. After a merge of several it is one of them.
  [[nodiscard]] constexpr storage_id storage_on(edge_id edge) const {
    const edge_record& it = graph_->edges[known(edge)];
    return it.is_data() && (*this)[it.source] ? storage_of({it.source, graph_->ports(edge).output}) : no_id;
  }

  /// The same for an output.
  [[nodiscard]] constexpr storage_id storage_of(value made) const {
    detail::require(made.maker < graph_->node_count(), "variables was asked about a node id that its graph lacks");
    const outlet at = outlet_of(made.maker, made.output);
    const std::uint32_t found = outlets_.find(at.node, at.port, at.is_input);
    return found == no_id ? no_id : storage_[found];
  }

  /// More than any `storage_id`.
  [[nodiscard]] constexpr storage_id id_limit() const { return outlets_.size(); }

  [[nodiscard]] constexpr value maker_of(storage_id storage) const {
    detail::require(storage < id_limit(), "variables was asked for the maker of what is no state");
    return {outlets_.source_of(storage), outlets_.output_of(storage)};
  }

  /// The node that made the state on an edge which carries some.
  [[nodiscard]] constexpr node_id origin_on(edge_id edge) const { return maker_of(storage_on(edge)).maker; }

  /// True if the edge's target yields the storage that it gets through it. An identity of a variable takes a copy.
  [[nodiscard]] constexpr bool hands_on(edge_id edge) const {
    const edge_record& it = graph_->edges[known(edge)];
    if (!it.is_data()) return false;
    if (graph_->role_of(it.target) == role::identity) return !is_variable(edge);
    return graph_->shares_input(it.target, graph_->ports(edge).input);
  }

  /// The edges whose storage an output shares: one for a view, each data edge for a merge, and otherwise none.
  [[nodiscard]] constexpr std::span<const edge_id> shared_edges(const basic_plan& source, value made) const {
    const int slot = graph_->shared_input(made.maker, made.output);
    if (slot == no_view || made.output == scratch) return {};
    const std::span<const edge_id> inputs = source.inputs(made.maker);
    if (static_cast<std::size_t>(slot) >= inputs.size()) return {};
    const std::span<const edge_id> from_slot = inputs.subspan(static_cast<std::size_t>(slot));
    if (!hands_on(from_slot[0])) return {};
    if (graph_->role_of(made.maker) != role::merge) return from_slot.first(1);
    const auto is_data = [&](edge_id edge) { return graph_->edges[edge].is_data(); };
    return {inputs.begin(), std::ranges::partition_point(inputs, is_data)};
  }

  /// True if the edge says that it writes, or leaves that unsaid and brings a variable to a node that has effects.
  [[nodiscard]] constexpr bool may_write(edge_id edge) const {
    if (graph_->use_of(known(edge)) != edge_use::unsaid) return graph_->use_of(edge) == edge_use::writes;
    const node_id target = graph_->edges[edge].target;
    return is_variable(edge) && !graph_->nodes[target].pure && graph_->role_of(target) != role::send;
  }

  /// The nodes whose storage some edge may write, or that a merge may yield in place of another.
  [[nodiscard]] constexpr flags written_origins() const {
    flags written;
    if (empty()) return written;
    each_edge(*graph_, [&](edge_id edge, const edge_record& it) {
      if (!on(edge)) return;
      const bool is_mixed = graph_->role_of(it.target) == role::merge && origin_of(it.target) != origin_on(edge);
      if (may_write(edge) || is_mixed) written.set(origin_on(edge));
      if (is_mixed) written.set(origin_of(it.target));
    });
    return written;
  }

 private:
  [[nodiscard]] constexpr edge_id known(edge_id edge) const {
    detail::require(edge < graph_->edge_count(), "variables was asked about an edge id that its graph lacks");
    return edge;
  }

  /// An output with storage of its own, or all the outputs that share one input's.
  struct outlet {
    node_id node;
    int port;
    std::uint32_t is_input;
  };

  [[nodiscard]] constexpr outlet outlet_of(node_id node, int output) const {
    if (graph_->role_of(node) == role::variable) return {node, 0, 0};
    const int input = graph_->shared_input(node, output);
    return input == no_view ? outlet{node, output, 0} : outlet{node, input, 1};
  }

  /// True if the outlet is new. To give it storage of its own, pass `id_limit()`.
  constexpr bool add(outlet at, storage_id storage) {
    if (outlets_.intern(at.node, at.port, at.is_input) < storage_.size()) return false;
    storage_.push_back(storage);
    if (origin_[at.node] == no_id) origin_[at.node] = maker_of(storage).maker;
    return true;
  }

  [[nodiscard]] constexpr bool is_variable(edge_id edge) const {
    return on(edge) && graph_->role_of(origin_on(edge)) == role::variable;
  }

  FLOWPASS_ENTRY void find_state(const basic_plan& source);
  FLOWPASS_ENTRY void spread(const basic_plan& source, std::vector<node_id> open);

  /// Follows each write back through the nodes that handed its storage on.
  FLOWPASS_ENTRY std::vector<node_id> written_makers(const basic_plan& source);

  const topology* graph_;
  std::vector<node_id> origin_;
  detail::outlet_table outlets_;
  std::vector<storage_id> storage_;  ///< For each outlet: the outlet that made it.
};

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/variables/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
