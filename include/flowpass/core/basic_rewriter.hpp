#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/core/detail/checks.hpp>
#include <flowpass/core/detail/edge_lists.hpp>
#include <flowpass/core/detail/storage_checks.hpp>
#include <flowpass/core/graph.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass {

/// Why an edit is made: one of the library's reasons, or your own words, which the plan copies.
struct cause {
  reason why = reason::own;
  std::string_view words = {};

  constexpr cause(reason known) : why(known) {}
  constexpr cause(const detail::text auto& own) : words(own) {}
};

/// What `add_node` is to add.
struct new_node {
  flowpass::role role = flowpass::role::ordinary;
  node_id origin = no_id;   ///< The node that it is made for. A new enter leads into the frame of this one.
  node_id beside = origin;  ///< The node whose device it is on.
  bool pure = false;
  node_id within = origin;  ///< The node whose body it is in.
};

/// All that a `rewriter` does without the user's handles. Each edit takes constant time for each edge that it touches.
/// Whatever takes a `basic_plan` can read it as it is now, at the price of indexing it again after an edit.
class basic_rewriter : public basic_plan {
 public:
  /// As a plan's, but you may edit as you go: they pass over the edges that you remove or add meanwhile.
  constexpr auto inputs(node_id node) { return lists().inputs(known(node)); }
  constexpr auto outputs(node_id node) { return lists().outputs(known(node)); }
  [[gnu::always_inline]] constexpr degree degree_of(node_id node) { return lists().degree_of(known(node)); }

  /// A copy of the order as it is now. It leaves out the nodes on or below a cycle.
  [[nodiscard]] constexpr std::vector<node_id> order() const {
    return {basic_plan::order().begin(), basic_plan::order().end()};
  }

  /// Grows with each edit, so a loop can tell when it has reached a fixed point.
  [[nodiscard]] constexpr std::size_t edit_count() const { return edit_count_; }

  /// The edges that have gone since any of `inputs`, `outputs` and `degree_of` was first called, in turn.
  [[nodiscard]] constexpr std::span<const edge_id> removals() const { return removals_; }

  /// Optional: makes room for this many more, which saves copying as they come.
  constexpr void reserve(std::size_t nodes, std::size_t edges) {
    graph_.nodes.reserve(graph_.nodes.size() + nodes);
    graph_.edges.reserve(graph_.edges.size() + edges);
    graph_.origin_table.reserve(graph_.origin_table.size() + edges);
  }

  constexpr node_id add_node(const new_node& it, const cause& why) {
    detail::require(it.role <= role::cast, "a new node was given an unknown role");
    const node_id origin = known(it.origin);
    const node_id beside = known(it.beside);
    node_record& made = graph_.nodes.emplace_back();  // Copying a record that was just written stalls the processor.
    made.pure = it.pure;
    made.added = code_of(why);
    made.frame = it.role == role::enter ? graph_.nodes[origin].frame : no_id;
    made.origin = graph_.nodes[origin].origin;
    made.beside = graph_.nodes[beside].beside;
    detail::set_role(graph_, graph_.node_count() - 1, it.role);
    if (lists_.is_built()) lists_.add_node();
    if (graph_.has_bodies()) graph_.bodies.of_node.push_back(graph_.body_of(known(it.within)));
    return reshape(graph_.node_count() - 1);
  }

  /// A new node that computes what `original` does from the same inputs, on the device of `beside`, and in the same
  /// body.
  constexpr node_id copy_node(node_id original, node_id beside, const cause& why) {
    const node_record like = graph_.nodes[known(original)];
    detail::require(!graph_.is_owner(original) && graph_.carried_by(original) < 0, "an owner or a carrier was copied");
    const node_id made = add_node({like.role, original, beside, like.pure}, why);
    graph_.nodes[made].loop_invariant = like.loop_invariant;
    graph_.nodes[made].copy = graph_.does_users_work(original);
    copy_inputs(original, made, why);
    return made;
  }

  constexpr void copy_inputs(node_id from, node_id to, const cause& why) {
    for (const edge_id id : inputs(from)) add_like(id, graph_.edges[id].source, reshape(to), why);
  }

  /// All that is inside an owner, at any depth, in time linear in that. Nothing for any other node.
  FLOWPASS_ENTRY std::vector<node_id> contents(node_id owner);

  /// Removes a node with its inputs and its contents. Its outputs must have gone by `finish`.
  constexpr void remove_node(node_id node, const cause& why) {
    if (graph_.is_owner(known(node))) remove_contents(node, why);
    remove_alone(node, why);
  }

  /// Hands all that reads or waits for `node` to `by`, and removes it.
  constexpr void replace(node_id node, node_id by, const cause& why) {
    for (const edge_id id : outputs(node)) redirect(id, by, graph_.ports(id).output, why);
    remove_node(node, why);
  }

  /// Its contents go, and its data edges must have gone by `finish`.
  constexpr void make_noop(node_id node, const cause& why) {
    if (graph_.is_owner(known(node))) remove_contents(node, why);
    graph_.nodes[node].bodies = body_kind::none;
    for (const edge_id id : outputs(node)) reshape(graph_.edges[id].target);
    detail::set_role(graph_, reshape(node), role::noop);
    graph_.nodes[node].became_noop = code_of(why);
    graph_.nodes[node].frame = graph_.nodes[node].channel = no_id;
  }

  /// Takes a node out of its cluster.
  constexpr void release(node_id node, const cause& why) { graph_.nodes[known(node)].released = code_of(why); }

  /// Puts a node that is in no body on the device of `beside`, with its contents.
  constexpr void move(node_id node, node_id beside, const cause& why) {
    detail::require(graph_.body_of(node) == no_id, "a node in a body was moved without its owner");
    graph_.nodes[known(node)].moved = code_of(why);
    graph_.nodes[node].beside = graph_.nodes[known(beside)].beside;
    graph_.has_moves = true;
    if (!graph_.is_owner(node)) return;
    for (const node_id inner : contents(node)) graph_.nodes[inner].beside = graph_.nodes[node].beside;
  }

  /// Gives a send and a recv a new channel.
  constexpr void add_channel(node_id send, node_id recv) {
    const bool fit = graph_.role_of(known(send)) == role::send && graph_.role_of(known(recv)) == role::recv;
    detail::require(fit, "add_channel was not given a send and a recv");
    graph_.nodes[reshape(send)].channel = graph_.nodes[reshape(recv)].channel = graph_.channels.add();
    if (send < own_.flow.order.size() || recv < own_.flow.order.size()) own_.flow.order.clear();
  }

  /// A data edge, by default into the slot after the last. `like` names the user's edges whose attributes it takes.
  constexpr edge_id add_data(node_id source, node_id target, const cause& why, edge_ports at = {0, next_input},
                             edge_origins like = {}) {
    if (at.input == next_input) at.input = next_slot(source, target);
    return add_edge({source, reshape(target), edge_kind::data}, at, like, why);
  }

  constexpr edge_id add_control(node_id source, node_id target, const cause& why, control_facts facts = {},
                                edge_origins like = {}) {
    detail::require(facts.delay == 0, "a new edge gets a delay only from the edge that it is like");
    return add_edge({source, target, facts.keep ? edge_kind::kept_control : edge_kind::control}, {}, like, why);
  }

  /// Replaces an edge by one like it from another source, and if it is a data edge, from that `output`.
  constexpr edge_id redirect(edge_id id, node_id source, int output, const cause& why) {
    const edge_record it = graph_.edges[known_edge(id)];
    const role from = graph_.role_of(known(source));
    const bool changes_no_port =
        it.live() && (!it.is_data() || (detail::has_output(from, output) && from != role::next_iteration));
    if (!changes_no_port) reshape(it.target);
    unlink(id, why);
    const edge_ports at = it.is_data() ? edge_ports{output, graph_.ports(id).input} : edge_ports{};
    const bool is_copy = graph_.nodes[source].copy;
    const edge_origins like{is_copy ? graph_.origins(id).at_source : no_id, graph_.origins(id).at_target};
    return add_edge({source, it.target, it.kind}, at, like, why);
  }

  /// A data edge leaves its slot empty, for you to fill or to drop with all after it.
  constexpr void remove_edge(edge_id id, const cause& why) {
    if (graph_.edges[known_edge(id)].is_data()) reshape(graph_.edges[id].target);
    unlink(id, why);
  }

  /// Asks `goes(id, record)` of each edge in turn, or each of `among`, and removes the control edges without `keep` for
  /// which it holds. It is several times as fast as a loop of your own.
  constexpr void remove_edges_if(std::predicate<edge_id, const edge_record&> auto goes, const cause& why) {
    sweep(graph_.edge_count(), [](edge_id at) { return at; }, goes, why);
  }
  constexpr void remove_edges_if(std::span<const edge_id> among, std::predicate<edge_id, const edge_record&> auto goes,
                                 const cause& why) {
    sweep(detail::count_of(among), [&](edge_id at) { return known_edge(among[at]); }, goes, why);
  }

 protected:
  constexpr basic_rewriter(basic_rewriter&&) = default;

  /// Takes the state for its own, which is a copy only if another plan shares it.
  FLOWPASS_ENTRY explicit basic_rewriter(detail::shared_ptr<detail::plan_state> state);

  /// The first fault that the edits have made.
  FLOWPASS_ENTRY std::optional<detail::problem> check();

  /// As the plan's own, without its look-ups.
  [[nodiscard, gnu::always_inline]] constexpr node_id known(node_id id) const {
    return id < graph_.nodes.size() ? id : basic_plan::known(id);
  }

  /// Frees what only edits need, and readies the state for readers.
  FLOWPASS_ENTRY void settle();

 private:
  static constexpr std::uint32_t most_own_reasons = 224;
  static_assert(static_cast<std::uint32_t>(reason::own) + most_own_reasons <= 256);

  static FLOWPASS_ENTRY detail::shared_ptr<detail::plan_state> unshared(detail::shared_ptr<detail::plan_state> state);

  [[gnu::always_inline]] constexpr detail::edge_lists& lists() {
    if (!lists_.is_built()) lists_.build(graph_);
    return lists_;
  }

  constexpr void remove_alone(node_id node, const cause& why) {
    for (const edge_id id : inputs(node)) remove_edge(id, why);
    if (!graph_.live(node)) return;
    graph_.nodes[reshape(node)].removed = code_of(why);
    ++own_.removed_nodes;
  }

  constexpr int next_slot(node_id source, node_id target) {
    if (!graph_.is_owner(known(target))) return static_cast<int>(degree_of(target).data_in);
    if (graph_.owner_of(source) == target) return body_port;
    int last = -1;
    for (const edge_id id : inputs(target)) last = std::max(last, graph_.ports(id).slot());
    return last + 1;
  }

  FLOWPASS_ENTRY void remove_contents(node_id owner, const cause& why);

  /// A removed node that still has an edge, or `no_id`.
  FLOWPASS_ENTRY node_id find_dangling();
  FLOWPASS_ENTRY std::optional<detail::problem> check_reshaped();

  /// Notes a node whose ports `finish` must check.
  [[gnu::always_inline]] constexpr node_id reshape(node_id node) {
    is_reshaped_ = true;
    reshaped_.add(known(node));
    own_.touch(false);
    ++edit_count_;
    return node;
  }

  [[gnu::always_inline]] constexpr reason code_of(const cause& it) {
    ++edit_count_;
    detail::require(it.why != reason::none, "an edit was given reason::none");
    return it.words.empty() ? it.why : code_of_own(it.words);
  }

  FLOWPASS_ENTRY reason code_of_own(std::string_view words);

  constexpr void unlink(edge_id id, const cause& why) {
    if (!graph_.edges[id].live()) return;
    graph_.edges[id].removed = code_of(why);
    own_.touch(!own_.has_cycle);
    if (!lists_.is_built()) return;
    lists_.count(id, -1);
    removals_.push_back(id);
  }

  [[gnu::always_inline]] constexpr edge_id add_edge(edge_record it, edge_ports at, edge_origins like,
                                                    const cause& why) {
    const auto is_users = [&](edge_id id) { return id == no_id || id < graph_.user_edges; };
    detail::require(is_users(like.at_source) && is_users(like.at_target),
                    "a new edge can only be like the user's edges");
    graph_.edges.emplace_back(known(it.source), known(it.target), it.kind, code_of(why));
    graph_.origin_table.emplace_back(like.at_source, like.at_target);
    if (it.kind == edge_kind::control && graph_.delay(graph_.edge_count() - 1) != 0)
      graph_.edges.back().kind = edge_kind::delayed_control;
    if (it.is_data()) detail::set_last_ports(graph_, at);
    if (lists_.is_built()) lists_.add_edge();
    own_.touch(false);
    return graph_.edge_count() - 1;
  }

  constexpr void add_like(edge_id id, node_id source, node_id target, const cause& why) {
    add_edge({source, target, graph_.edges[id].kind}, graph_.ports(id), graph_.origins(id), why);
  }

  /// Without lists to keep up it takes no branch, which would be mispredicted as often as not.
  [[gnu::always_inline]] constexpr void sweep(edge_id count, const auto& edge_at, auto& goes, const cause& why) {
    const auto code = static_cast<unsigned>(code_of(why));
    const bool has_lists = lists_.is_built();
    edge_record* const edges = graph_.edges.data();
    std::size_t removed = 0;
    for (edge_id at = 0; at < count; ++at) {
      edge_record& it = edges[edge_at(at)];
      if (!it.live()) continue;
      const unsigned gone =
          static_cast<unsigned>(goes(edge_at(at), it)) & static_cast<unsigned>(it.kind == edge_kind::control);
      if (has_lists && gone != 0) unlink(edge_at(at), why);
      it.removed = static_cast<reason>(gone * code);
      removed += gone;
    }
    edit_count_ += removed - 1;
    if (removed > 0) own_.touch(!own_.has_cycle);
  }

  detail::plan_state& own_ = *state_;
  topology& graph_ = own_.graph;
  edge_id first_new_edge_ = graph_.edge_count();
  detail::edge_lists lists_;
  std::vector<edge_id> removals_;
  std::vector<node_id> last_member_;      ///< For each body, once `contents` has been called.
  std::vector<node_id> previous_member_;  ///< For each node that is listed there.
  detail::suspects reshaped_{graph_.node_count(), first_new_edge_};
  bool is_reshaped_ = false;
  std::size_t edit_count_ = 0;
};

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/rewriter/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
