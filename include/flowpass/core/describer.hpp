#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <iterator>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <flowpass/core/detail/described/declarations.hpp>
#include <flowpass/core/detail/walk/open.hpp>
#include <flowpass/core/plan.hpp>

namespace flowpass {
namespace detail {

/// Characters that may be a string, or a buffer whose address is the name: any but those of a string literal.
template <class Name, class Bare = std::remove_reference_t<Name>>
concept text_or_buffer = text<Bare> && (std::is_pointer_v<Bare> || (std::is_array_v<Bare> && !std::is_const_v<Bare>));

/// The label for a name that is read or written. Only its length tells a constant buffer from a string literal.
template <class Name>
constexpr label label_for_use(const Name& name) {
  if constexpr (std::is_bounded_array_v<Name> && text<Name>) {
    require(std::string_view(std::data(name), std::size(name)).find('\0') == std::size(name) - 1,
            "an array of char was given as a name: make it a std::string_view for text, or a void* for its address");
  }
  return name;
}

}  // namespace detail

/// Is told a graph's nodes and edges, in any order. Mistakes are reported by the pass that asked for the description.
template <class Node>
class describer {
 public:
  constexpr void node(const Node& handle, const node_facts& facts = {}) {
    const detail::id number = handles_.intern(handle);
    if (number != graph_.node_count()) return fail(fault::duplicate_node, handle);
    if (facts.role > role::cast) return fail(fault::unknown_role, handle);
    node_record& made = graph_.nodes.emplace_back(facts.role, facts.pure, facts.keep);
    made.origin = made.beside = number;
    has_keep_ = has_keep_ || facts.keep;
    if (facts.role != role::ordinary) note_labels(made, facts);
    if (facts.view_of) views_.push_back({handle, {storage_facts::all_outputs, *facts.view_of}});
    if (facts.bodies != body_kind::none || facts.carries) note_bodies(handle, facts);
  }

  /// The node is directly in this body of `owner`. Only a `one_of` has other bodies than 0.
  constexpr void inside(const Node& handle, const Node& owner, int body = 0) {
    members_.push_back({handle, owner, body});
    speaks_of_bodies_ = true;
  }

  /// Declares an ordinary node, unless the handle has been declared.
  constexpr void node_if_new(const Node& handle) {
    if (handles_.find(handle) == detail::none) node(handle);
  }

  /// One output of the node shares the storage of one input. `node_facts::view_of` says that of all its outputs.
  constexpr void view(const Node& handle, view_facts facts) {
    if (facts.output < storage_facts::all_outputs)
      return fail({.what = fault::bad_view, .nodes = std::vector<Node>(1, handle), .number = facts.input});
    views_.push_back({handle, facts});
  }

  /// The node reads, or changes, something outside the graph, such as a file or a tile. A `char*` could be the text of
  /// a name or the address of a tile, so make it a `std::string_view` or a `void*`.
  template <class Name = label>
  constexpr void reads(const Node& handle, Name&& name) {
    use_name(handle, detail::label_for_use(name), false);
  }
  template <class Name = label>
  constexpr void writes(const Node& handle, Name&& name) {
    use_name(handle, detail::label_for_use(name), true);
    note_write();
  }

  /// Says that the edges give all the order that is wanted, so that reads and writes add none.
  constexpr void dependencies_are_explicit(bool they_are = true) { graph_.has_explicit_dependencies = they_are; }

  /// `target` reads a value of `source`.
  constexpr void data(const Node& source, const Node& target) { add_data(source, target, {0, next_input}); }

  constexpr void data(const Node& source, const Node& target, data_facts facts) {
    add_data(source, target, {.output = facts.output, .input = std::min(facts.input, body_port - 1)});
    names_slots_ = names_slots_ || facts.input != next_input;
    if (facts.yields) note_yield(source, target, *facts.yields);
    if (facts.delay != 0) note_delay(source, target, facts.delay);
    if (!facts.writes) return;
    graph_.edges.back().use = *facts.writes ? edge_use::writes : edge_use::reads;
    if (*facts.writes) note_write();
  }

  /// `target` waits for `source`, and is dead if it is.
  constexpr void control(const Node& source, const Node& target, control_facts facts = {}) {
    add_edge(source, target, facts.keep ? edge_kind::kept_control : edge_kind::control);
    if (facts.delay != 0) note_delay(source, target, facts.delay);
  }

  /// Says whether every value that is wanted is `keep`, so that the others may go. Unsaid, that is believed only of a
  /// graph in which some `keep` node has inputs and is read by nothing.
  constexpr void outputs_are_marked(bool they_are = true) { outputs_are_marked_ = they_are; }

  /// Optional: saves some copying where the sizes are known.
  constexpr void reserve(std::size_t nodes, std::size_t edges) {
    if (nodes > max_graph_size || edges > max_graph_size) return;
    handles_.reserve(nodes);
    graph_.nodes.reserve(nodes);
    graph_.edges.reserve(edges);
  }

  /// Makes the pass that asked for the description fail with this error, unless there is an earlier one.
  constexpr void fail(error<Node> why) {
    if (!error_) error_ = std::move(why);
  }

  template <detail::text_or_buffer Name>
  void reads(const Node& handle, Name&& name) = delete;  // Give a std::string_view for text, or a void* for a tile.
  template <detail::text_or_buffer Name>
  void writes(const Node& handle, Name&& name) = delete;  // Give a std::string_view for text, or a void* for a tile.

  // These handles would dangle. Let the graph own the strings, or make the handle type std::string.
  template <class Temporary>
    requires detail::views_into<Node, Temporary>
  void node(Temporary&& handle, const node_facts& facts = {}) = delete;
  template <class Temporary>
    requires detail::views_into<Node, Temporary>
  void node_if_new(Temporary&& handle) = delete;
  template <class Source, class Target>
    requires detail::views_into<Node, Source> || detail::views_into<Node, Target>
  void data(Source&& source, Target&& target, data_facts facts = {}) = delete;
  template <class Source, class Target>
    requires detail::views_into<Node, Source> || detail::views_into<Node, Target>
  void control(Source&& source, Target&& target, control_facts facts = {}) = delete;
  template <class Inner, class Owner>
    requires detail::views_into<Node, Inner> || detail::views_into<Node, Owner>
  void inside(Inner&& handle, Owner&& owner, int body = 0) = delete;
  template <class Temporary>
    requires detail::views_into<Node, Temporary>
  void view(Temporary&& handle, view_facts facts) = delete;
  template <class Temporary, class Name = label>
    requires detail::views_into<Node, Temporary>
  void reads(Temporary&& handle, Name&& name) = delete;
  template <class Temporary, class Name = label>
    requires detail::views_into<Node, Temporary>
  void writes(Temporary&& handle, Name&& name) = delete;

 private:
  friend detail::access;

  /// The graph as described, with its dependencies. Unless it has writes, its cycles and frames are not checked.
  constexpr result<plan<Node>, Node> finish() && {
    if (graph_.nodes.size() > max_graph_size || graph_.edges.size() > max_graph_size) return error<Node>{};
    resolve_ends();
    resolve_names();
    std::vector<std::pair<detail::id, view_facts>> views;
    views.reserve(views_.size());
    for (const auto& [handle, facts] : views_) views.emplace_back(number_of(handle), facts);
    std::vector<detail::membership> members;
    members.reserve(members_.size());
    for (const auto& [handle, owner, body] : members_) members.push_back({number_of(handle), number_of(owner), body});
    if (error_) return *error_;
    graph_.user_nodes = graph_.node_count();
    graph_.user_edges = graph_.edge_count();
    graph_.frames = frames_.size() + 1;
    detail::number_channels(graph_, channels_);
    std::optional<detail::problem> found = detail::settle_description(
        graph_, {views, names_slots_, has_keep_, outputs_are_marked_, speaks_of_bodies_, members, carriers_});
    auto described = detail::access::make<plan<Node>>(detail::handle_table<Node>(std::move(handles_)),
                                                      detail::shared_state(std::move(graph_)));
    if (!found && settle_ != nullptr) found = settle_(detail::access::state(described));
    if (found) return described.named(*found);
    return described;
  }

  /// An end of an edge that came before its node.
  struct early_end {
    Node handle;
    detail::id edge;
    bool is_target;
  };

  struct member {
    Node handle;
    Node owner;
    int body;
  };

  struct named_use {
    Node handle;
    detail::id name;
    bool writes;
  };

  constexpr void use_name(const Node& handle, label name, bool writes) {
    name_uses_.push_back({handle, names_.intern({std::move(name)}), writes});
  }

  /// Only this names the code for dependencies, so a program that describes no writes does not compile it.
  constexpr void note_write() {
    graph_.has_writes = true;
    settle_ = &detail::settle_dependencies<detail::appender>;
  }

  /// For the node that was described last.
  constexpr void note_bodies(const Node& handle, const node_facts& facts) {
    if (facts.bodies > body_kind::repeat) return fail(fault::bad_owner, handle);
    graph_.nodes.back().bodies = facts.bodies;
    if (facts.carries) carriers_.emplace_back(graph_.node_count() - 1, *facts.carries);
    speaks_of_bodies_ = true;
  }

  /// For the edge that was described last, as is the next.
  constexpr void note_yield(const Node& source, const Node& target, int output) {
    if (output < 0 || output >= body_port - 2) return fail({.what = fault::bad_yield, .nodes = {source, target}});
    graph_.port_table.back().input = yield_port(output);
    speaks_of_bodies_ = true;
  }

  constexpr void note_delay(const Node& source, const Node& target, double delay) {
    const bool is_finite = delay > -1e300 && delay < 1e300;
    if (!is_finite) return fail({.what = fault::bad_cost, .nodes = {source, target}});
    graph_.delay_table.resize(graph_.edges.size(), 0);
    graph_.delay_table.back() = delay;
    graph_.has_leads = graph_.has_leads || delay < 0;
    if (graph_.edges.back().kind == edge_kind::control) graph_.edges.back().kind = edge_kind::delayed_control;
  }

  [[gnu::always_inline]] constexpr void add_data(const Node& source, const Node& target, edge_ports at) {
    add_edge(source, target, edge_kind::data);
    detail::set_last_ports(graph_, at);
  }

  constexpr void resolve_names() {
    for (detail::id at = 0; at < names_.size(); ++at) graph_.storage.names.push_back(names_[at].name);
    for (const named_use& it : name_uses_)
      graph_.storage.name_uses.push_back({number_of(it.handle), it.name, it.writes});
  }

  constexpr void fail(fault what, const Node& culprit) {
    if (!error_) fail({.what = what, .nodes = std::vector<Node>(1, culprit)});
  }

  constexpr void note_labels(node_record& record, const node_facts& facts) {
    if (facts.role == role::enter && !facts.frame.empty()) {
      record.frame = frames_.intern({facts.frame}) + 1;
      record.loop_invariant = facts.loop_invariant;
    }
    if ((facts.role == role::send || facts.role == role::recv) && !facts.channel.empty()) {
      record.channel = channels_.intern({facts.channel});
    }
  }

  [[gnu::always_inline]] constexpr void add_edge(const Node& source, const Node& target, edge_kind kind) {
    const detail::id from = end_of(source, false);
    const detail::id to = end_of(target, true);
    // Built in place: copying a record that was just written field by field stalls the processor.
    graph_.edges.emplace_back(from, to, kind);
  }

  /// A small integer stands for itself until `resolve_ends`. Any other handle is looked up at once.
  constexpr detail::id end_of(const Node& handle, bool is_target) {
    detail::id number = detail::none;
    if constexpr (std::is_integral_v<Node>) {
      if (const auto value = detail::hash_of(handle); value < detail::none) number = static_cast<detail::id>(value);
      if (number != detail::none && number > greatest_end_) greatest_end_ = number;
    } else {
      number = handles_.find(handle);
    }
    if (number == detail::none) early_.push_back({handle, graph_.edge_count(), is_target});
    return number;
  }

  constexpr detail::id number_of(const Node& handle) {
    const detail::id number = handles_.find(handle);
    if (number == detail::none) fail(fault::unknown_node, handle);
    return number;
  }

  constexpr void resolve_ends() {
    if constexpr (std::is_integral_v<Node>) {
      const detail::id settled = handles_.dense() ? handles_.size() : 0;
      const auto resolve = [&](detail::id& end) {
        if (end >= settled && end != detail::none) end = number_of(static_cast<Node>(end));
      };
      for (std::size_t edge = 0; greatest_end_ >= settled && edge < graph_.edges.size(); ++edge) {
        resolve(graph_.edges[edge].source);
        resolve(graph_.edges[edge].target);
      }
    }
    for (const early_end& end : early_) {
      edge_record& edge = graph_.edges[end.edge];
      (end.is_target ? edge.target : edge.source) = number_of(end.handle);
    }
  }

  detail::id_table<Node> handles_;
  topology graph_;
  detail::id greatest_end_ = 0;  ///< Of the integers that stand for themselves.
  std::optional<detail::problem> (*settle_)(const detail::shared_ptr<detail::plan_state>&) = nullptr;
  bool has_keep_ = false;
  bool names_slots_ = false;
  bool speaks_of_bodies_ = false;
  std::optional<bool> outputs_are_marked_;
  std::vector<early_end> early_;
  detail::id_table<detail::label_key> frames_;
  detail::id_table<detail::label_key> channels_;
  detail::id_table<detail::label_key> names_;
  std::vector<named_use> name_uses_;
  std::vector<std::pair<Node, view_facts>> views_;
  std::vector<member> members_;
  std::vector<std::pair<detail::id, int>> carriers_;
  std::optional<error<Node>> error_;
};

namespace detail {

/// Any graph as a plan that may still have a cycle, or bad frames.
template <graph Graph>
constexpr plan_result<Graph> numbered(const Graph& input) {
  if constexpr (is_result<Graph>) {
    if (!input) return input.error();
    return numbered(*input);
  } else if constexpr (planned<Graph>) {
    return plan<node_t<Graph>>(input);
  } else {
    describer<node_t<Graph>> out;
    detail::describe(input, out);
    return access::finish(out);
  }
}

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
