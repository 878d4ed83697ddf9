#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <flowpass/adapters/graphviz/cgraph.hpp>
#include <flowpass/core/describer.hpp>
#include <flowpass/io/names.hpp>

namespace flowpass::graphviz {

/// A graph whose attributes mean nothing to flowpass: every node has effects, and every edge is a control edge.
struct plain {
  Agraph_t* graph;
};

namespace detail {

/// Nothing where the flag is missing, and the `cautious` answer where it cannot be read.
inline std::optional<bool> flag_of(void* object, const char* key, bool cautious) {
  const std::string_view text = attribute(object, key);
  return text.empty() ? std::nullopt : std::optional(flag_in(text).value_or(cautious));
}

inline bool is_kept(void* object) { return flag_of(object, "keep", true).value_or(false); }

/// What is not a number becomes one that the describer reports.
inline double delay_of(Agedge_t* edge) {
  const std::string_view text = attribute(edge, "delay");
  return text.empty() ? 0 : number_in(text).value_or(std::numeric_limits<double>::infinity());
}

/// What is not a slot becomes -1, which validation reports.
inline std::optional<int> slot_of(void* object, const char* key) {
  const std::string_view text = attribute(object, key);
  if (text.empty()) return {};
  const double found = number_in(text).value_or(-1);
  const bool is_slot = found >= 0 && found == std::floor(found) && found <= std::numeric_limits<int>::max();
  return is_slot ? static_cast<int>(found) : -1;
}

inline body_kind bodies_of(Agnode_t* node) { return body_kind_in(attribute(node, "bodies")); }

inline bool has_owners(const std::vector<Agnode_t*>& nodes) {
  return std::ranges::any_of(nodes, [](Agnode_t* node) { return bodies_of(node) != body_kind::none; });
}

/// Null if `inside` names no node, and so is meant for something else, or is a slip.
inline Agnode_t* owner_of(Agnode_t* node) {
  const std::optional<body_name> named = body_in(attribute(node, "inside"));
  return named ? agnode(agroot(node), std::string(named->owner).data(), 0) : nullptr;
}

/// On an edge to any other node than an owner, `yields` is meant for something else.
inline std::optional<int> yield_of(Agedge_t* edge) {
  const std::optional<int> output = slot_of(edge, "yields");
  return output && bodies_of(aghead(edge)) != body_kind::none ? output : std::nullopt;
}

inline node_facts facts_of(Agnode_t* node) {
  constexpr auto unknown_role = static_cast<role>(0xff);  // The describer reports it.
  const auto flag = [&](const char* key) { return flag_in(attribute(node, key)).value_or(false); };
  const auto name = [&](const char* key) {
    return attribute(node, key).empty() ? label() : label(attribute(node, key));
  };
  const std::string_view given = attribute(node, "role");
  return {.role = given.empty() ? role::ordinary : role_named(given).value_or(unknown_role),
          .pure = flag("pure"),
          .keep = is_kept(node),
          .frame = name("frame"),
          .loop_invariant = flag("loop_invariant"),
          .channel = name("channel")};
}

inline void describe_place(Agnode_t* node, describer<Agnode_t*>& out) {
  const std::optional<body_name> named = body_in(attribute(node, "inside"));
  Agnode_t* outermost = owner_of(node);
  if (!named || outermost == nullptr) {
    if (!attribute(node, "inside").empty()) out.fail({.what = fault::bad_flag, .nodes = {node}});
    return;
  }
  out.inside(node, outermost, named->number);
  const std::string_view device = attribute(node, "device");
  if (device.empty()) return;
  for (int depth = 1; std::cmp_less(depth, max_body_depth) && owner_of(outermost) != nullptr; ++depth)
    outermost = owner_of(outermost);
  if (device != attribute(outermost, "device")) out.fail({.what = fault::body_apart, .nodes = {node, outermost}});
}

/// In a graph with no owner, `inside` and `carries` are meant for something else.
inline void describe_node(Agnode_t* node, bool has_owners, describer<Agnode_t*>& out) {
  node_facts facts = facts_of(node);
  if (has_owners) {
    facts.bodies = bodies_of(node);
    facts.carries = slot_of(node, "carries");
    describe_place(node, out);
  }
  out.node(node, facts);
  const std::string_view invariant = attribute(node, "loop_invariant");  // Neither answer is cautious.
  if (facts.role == role::enter && !invariant.empty() && !flag_in(invariant))
    out.fail({.what = fault::bad_flag, .nodes = {node}});
}

inline void describe_storage(Agnode_t* node, describer<Agnode_t*>& out) {
  for (const view_facts view : views_in(attribute(node, "view_of"))) out.view(node, view);
  for (const std::string_view name : items_in(attribute(node, "reads"))) {
    if (!name.empty()) out.reads(node, name);
  }
  for (const std::string_view name : items_in(attribute(node, "writes"))) {
    if (!name.empty()) out.writes(node, name);
  }
}

inline bool is_data(Agedge_t* edge) {
  return slot_of(edge, "output") || slot_of(edge, "input") || !attribute(edge, "bytes").empty() || yield_of(edge);
}

/// Says which output each data edge reads. One with `bytes` alone carries a value that no other edge shares.
class output_numbers {
 public:
  explicit output_numbers(const std::vector<Agedge_t*>& edges) {
    for (Agedge_t* const it : edges) {
      if (const std::optional<int> output = stated(it)) named_.emplace(AGSEQ(agtail(it)) + 0U, *output);
      if (yield_of(it).value_or(0) > 0) yielding_several_.insert(aghead(it));
    }
  }

  /// Takes each data edge once, in order.
  int next(Agedge_t* edge) {
    if (const std::optional<int> output = stated(edge)) return *output;
    if (has_single_value(agtail(edge))) return 0;
    const role source = facts_of(agtail(edge)).role;
    if (source == role::switch_) return -1;  // Either branch could be meant.
    if (source != role::ordinary && source != role::opaque && source != role::variable) return 0;
    int& free = free_[agtail(edge)];
    while (named_.contains({AGSEQ(agtail(edge)) + 0U, free})) ++free;
    return free++;
  }

 private:
  static std::optional<int> stated(Agedge_t* edge) {
    const std::optional<int> output = slot_of(edge, "output");
    return !output && (slot_of(edge, "input") || yield_of(edge)) ? 0 : output;
  }

  /// True for a carrier, and for an owner that yields only output 0.
  [[nodiscard]] bool has_single_value(Agnode_t* node) const {
    if (bodies_of(node) != body_kind::none) return !yielding_several_.contains(node);
    Agnode_t* const owner = slot_of(node, "carries") ? owner_of(node) : nullptr;
    return owner != nullptr && bodies_of(owner) != body_kind::none;
  }

  std::set<std::pair<unsigned, int>> named_;
  std::unordered_set<Agnode_t*> yielding_several_;
  std::unordered_map<Agnode_t*, int> free_;
};

}  // namespace detail
}  // namespace flowpass::graphviz

/// An edge leads from its tail to its head, and a graph that is not directed is an error. O(m log m) for m edges.
template <>
struct flowpass::graph_traits<Agraph_t*> {
  using node = Agnode_t*;

  static void describe(Agraph_t* graph, describer<node>& out) {
    namespace keys = graphviz::detail;
    if (agisdirected(graph) == 0) {
      out.fail({.what = fault::undirected});
      return;
    }
    out.dependencies_are_explicit(keys::flag_of(graph, "dependencies_explicit", false).value_or(false));
    if (const auto marked = keys::flag_of(graph, "outputs_marked", false)) out.outputs_are_marked(*marked);
    const std::vector<Agnode_t*> nodes = graphviz::nodes_of(graph);
    const bool has_owners = keys::has_owners(nodes);
    for (Agnode_t* const it : nodes) {
      keys::describe_node(it, has_owners, out);
      keys::describe_storage(it, out);
    }
    const std::vector<Agedge_t*> edges = graphviz::edges_of(graph);
    keys::output_numbers outputs(edges);
    for (Agedge_t* const it : edges) {
      const double delay = keys::delay_of(it);
      if (keys::is_data(it)) {
        out.data(agtail(it), aghead(it),
                 {.output = outputs.next(it),
                  .input = keys::slot_of(it, "input").value_or(next_input),
                  .writes = keys::flag_of(it, "writes", true),
                  .delay = delay,
                  .yields = keys::yield_of(it)});
      } else {
        out.control(agtail(it), aghead(it), {.keep = keys::is_kept(it), .delay = delay});
      }
    }
  }
};

template <>
struct flowpass::graph_traits<flowpass::graphviz::plain> {
  using node = Agnode_t*;

  static void describe(const graphviz::plain& view, describer<node>& out) {
    if (agisdirected(view.graph) == 0) {
      out.fail({.what = fault::undirected});
      return;
    }
    for (Agnode_t* const it : graphviz::nodes_of(view.graph)) out.node(it);
    for (Agedge_t* const it : graphviz::edges_of(view.graph)) out.control(agtail(it), aghead(it));
  }
};

#include <flowpass/detail/macros_on.hpp>
