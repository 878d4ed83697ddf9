#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <flowpass/adapters/graphviz/cgraph.hpp>
#include <flowpass/adapters/graphviz/describe.hpp>
#include <flowpass/core/apply.hpp>
#include <flowpass/io/names.hpp>

namespace flowpass::graphviz {
namespace detail {

/// From Graphviz 13 on, HTML and plain texts are held apart, and `agstrfree` is told which this is.
void release_text(auto* graph, char* text, [[maybe_unused]] bool is_html) {
  if constexpr (requires { agstrfree(graph, text, is_html); }) {
    agstrfree(graph, text, is_html);
  } else {
    agstrfree(graph, text);
  }
}

}  // namespace detail

/// Lets `apply` carry out one plan on the root graph that it was made from. What the plan leaves alone is not touched.
/// New nodes and edges take none of the graph's defaults. A strict graph stops being strict if it needs parallel edges.
class editor {
 public:
  explicit editor(Agraph_t* graph)
      : graph_(graph), edges_(edges_of(graph)), has_owners_(detail::has_owners(nodes_of(graph))) {
    flowpass::detail::require(agroot(graph) == graph, "a graphviz::editor was given a subgraph, and not its root");
    detail::output_numbers outputs(edges_);
    for (edge_id id = 0; Agedge_t* const it : edges_) {
      ids_.emplace(it, id++);
      outputs_.push_back(detail::is_data(it) ? outputs.next(it) : -1);
    }
    for (Agnode_t* const it : nodes_of(graph)) {
      taken_channels_.emplace(attribute(it, "channel"));
      gone_names_.emplace(attribute(it, "clone_of"));
    }
    for (std::size_t at = 0; at < graphs_.size(); ++at) {
      for (Agraph_t* const child : subgraphs_of(graphs_[at])) graphs_.push_back(child);
    }
  }

  Agnode_t* add_node(const plan_node<Agnode_t*>& it) {
    const std::string origin = agnameof(it.origin);
    std::string name = unused_name(origin + '/' + std::string(it.is_copy ? "clone" : role_name(it.role)));
    Agnode_t* const made = agnode(graph_, name.data(), 1);
    if (it.is_copy) {
      agcopyattr(it.origin, made);
      for (const char* key : {"cluster", "keep", "id"}) set(made, key, "");
      if (attribute(made, "clone_of").empty()) set(made, "clone_of", origin);
    } else {
      clear(made);
      if (agattrsym(made, std::string("label").data()) != nullptr) set(made, "label", "\\N");
      set(made, "role", role_name(it.role));
      if (it.role == role::enter) set(made, "frame", attribute(it.origin, "frame"));
      if (it.loop_invariant) set(made, "loop_invariant", "true");
      if (it.channel != no_id) set(made, "channel", channel_name(it.channel));
    }
    if (has_owners_) set(made, "inside", it.owner ? place_text(*it.owner, it.body) : "");
    if (it.became_noop) make_noop(made);
    set(made, "device", attribute(it.beside, "device"));
    return made;
  }

  void change_node(const plan_node<Agnode_t*>& it) {
    if (it.became_noop) make_noop(it.origin);
    if (it.released) set(it.origin, "cluster", "");
    if (it.moved) set(it.origin, "device", attribute(it.beside, "device"));
  }

  void set_inputs(Agnode_t* node, std::span<const input<Agnode_t*>> inputs) {
    std::unordered_set<edge_id> staying;
    bool data_changes = false;
    for (const auto& it : inputs) {
      if (!it.edge.is_new()) staying.insert(it.edge.id);
      data_changes = data_changes || (it.edge.is_new() && it.edge.is_data());
    }
    for (const edge_id id : inputs_of(node)) {
      if (staying.contains(id)) continue;
      data_changes = data_changes || outputs_[id] != -1;  // An owner's slots may be left with a gap.
      erase_edge(id);
    }
    for (const auto& it : inputs) {
      if (it.edge.is_new()) {
        add_edge(it.source, node, it.edge);
      } else if (data_changes && it.edge.is_data()) {
        set_slots(edges_[it.edge.id], it.edge);  // A slot that is only implied depends on the edge's siblings.
      }
    }
  }

  void erase_nodes(std::span<Agnode_t* const> nodes) {
    for (Agnode_t* const it : nodes) {
      for (const edge_id id : inputs_of(it)) erase_edge(id);
    }
    for (Agnode_t* const it : nodes) agdelnode(graph_, it);
  }

 private:
  struct attribute_value {
    std::string text;
    bool is_html = false;
  };

  /// What a new edge may inherit from one that has been deleted.
  struct edge_copy {
    Agnode_t* tail = nullptr;
    Agnode_t* head = nullptr;
    std::map<std::string, attribute_value> attributes = {};
  };

  void set(void* object, std::string key, std::string_view text, bool is_html = false) {
    if (attribute(object, key) == text) return;
    std::string value(text);
    // Each text that libcgraph holds knows whether it is HTML.
    char* const held = is_html ? agstrdup_html(graph_, value.data()) : agstrdup(graph_, value.data());
    agsafeset(object, key.data(), held, std::string().data());
    detail::release_text(graph_, held, is_html);
  }

  void clear(void* object) {
    for (Agsym_t* const it : symbols_of(graph_, AGTYPE(object) == AGNODE ? AGNODE : AGEDGE)) set(object, it->name, "");
  }

  static std::string place_text(Agnode_t* owner, int body) {
    return std::string("[\"").append(agnameof(owner)).append("\", ").append(std::to_string(body)).append("]");
  }

  void make_noop(Agnode_t* node) {
    if (detail::bodies_of(node) != body_kind::none) set(node, "bodies", "");
    if (has_owners_) set(node, "carries", "");
    set(node, "role", "noop");
    if (!views_in(attribute(node, "view_of")).empty()) set(node, "view_of", "");
    if (!attribute(node, "cost").empty()) set(node, "cost", "0");
  }

  std::string unused_name(const std::string& stem) {
    std::string name = stem;
    while (agnode(graph_, name.data(), 0) != nullptr || gone_names_.contains(name)) {
      name = stem + '_' + std::to_string(++repeats_[stem] + 1);
    }
    return name;
  }

  const std::string& channel_name(std::uint32_t channel) {
    std::string& name = channels_[channel];
    while (name.empty() || taken_channels_.contains(name)) name = std::to_string(next_channel_++);
    return name;
  }

  /// The user's edges into a node.
  [[nodiscard]] std::vector<edge_id> inputs_of(Agnode_t* node) const {
    std::vector<edge_id> found;
    for (Agedge_t* it = agfstin(graph_, node); it != nullptr; it = agnxtin(graph_, it)) {
      if (const auto known = ids_.find(AGMKOUT(it)); known != ids_.end()) found.push_back(known->second);
    }
    return found;
  }

  [[nodiscard]] edge_copy copy_of(edge_id id) const {
    if (edges_[id] == nullptr) return erased_.at(id);
    edge_copy copy{.tail = agtail(edges_[id]), .head = aghead(edges_[id])};
    for (Agsym_t* const symbol : symbols_of(graph_, AGEDGE)) {
      char* const text = agxget(edges_[id], symbol);
      if (*text != '\0') copy.attributes[symbol->name] = {.text = text, .is_html = aghtmlstr(text) != 0};
    }
    return copy;
  }

  /// Nothing is inherited from an edge of the other kind.
  [[nodiscard]] edge_copy inherited(edge_id from, const plan_edge& it) const {
    return from != no_id && (outputs_[from] != -1) == it.is_data() ? copy_of(from) : edge_copy{};
  }

  /// An output that is only implied depends on the edge's siblings, so it is written down before they change.
  void pin_outputs(Agnode_t* source) {
    if (!pinned_.insert(source).second) return;
    for (Agedge_t* it = agfstout(graph_, source); it != nullptr; it = agnxtout(graph_, it)) {
      const auto known = ids_.find(it);
      if (known == ids_.end() || outputs_[known->second] == -1 || !attribute(it, "input").empty()) continue;
      set(it, "output", std::to_string(outputs_[known->second]));
    }
  }

  void erase_edge(edge_id id) {
    if (outputs_[id] != -1) pin_outputs(agtail(edges_[id]));
    erased_.emplace(id, copy_of(id));
    ids_.erase(edges_[id]);
    agdeledge(graph_, std::exchange(edges_[id], nullptr));
  }

  void set_slots(Agedge_t* edge, const plan_edge& it) {
    set(edge, "output", std::to_string(it.output));
    set(edge, "input", it.input < 0 ? "" : std::to_string(it.input));
    if (it.yields || detail::yield_of(edge)) set(edge, "yields", it.yields ? std::to_string(*it.yields) : "");
  }

  void add_edge(Agnode_t* tail, Agnode_t* head, const plan_edge& it) {
    if (it.is_data()) pin_outputs(tail);
    if (agisstrict(graph_) != 0 && agedge(graph_, tail, head, nullptr, 0) != nullptr) {
      for (Agraph_t* const part : graphs_) part->desc.strict = 0;
    }
    edge_copy old = inherited(it.origin, it);
    edge_copy at_source = inherited(it.source_origin, it);
    for (const char* key : {"tailport", "ltail"}) {
      if (old.tail != tail)
        old.attributes[key] = at_source.tail == tail ? at_source.attributes[key] : attribute_value{};
    }
    for (const char* key : {"headport", "lhead"}) {
      if (old.head != head) old.attributes.erase(key);
    }
    if (it.is_data()) {
      old.attributes.try_emplace("bytes", at_source.attributes["bytes"]);
      old.attributes["from_host"] = at_source.attributes["from_host"];
    } else {
      old.attributes["keep"] = {.text = it.keep ? "true" : ""};
    }
    Agedge_t* const made = agedge(graph_, tail, head, nullptr, 1);
    clear(made);
    for (const auto& [key, value] : old.attributes) set(made, key, value.text, value.is_html);
    if (it.is_data()) set_slots(made, it);
  }

  Agraph_t* graph_;
  std::vector<Agraph_t*> graphs_{graph_};  ///< With every subgraph.
  std::vector<Agedge_t*> edges_;           ///< By `edge_id`. Null once deleted.
  bool has_owners_;
  std::vector<int> outputs_;  ///< By `edge_id`. -1 on a control edge.
  std::unordered_map<Agedge_t*, edge_id> ids_;
  std::unordered_map<edge_id, edge_copy> erased_;
  std::unordered_set<Agnode_t*> pinned_;
  std::unordered_set<std::string> gone_names_;  ///< A `clone_of` may name a node that is no longer there.
  std::unordered_map<std::string, std::size_t> repeats_;
  std::unordered_set<std::string> taken_channels_;
  std::unordered_map<std::uint32_t, std::string> channels_;
  std::size_t next_channel_ = 0;
};

}  // namespace flowpass::graphviz

#include <flowpass/detail/macros_on.hpp>
