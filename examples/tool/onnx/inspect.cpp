#include "commands/inspect.hpp"

#include <utility>

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>

#include <flowpass/adapters/onnx/optimize.hpp>
#include <flowpass/io/names.hpp>

#include "json/values.hpp"
#include "model/unused_names.hpp"
#include "onnx/actions.hpp"
#include "onnx/prices.hpp"
#include "onnx/weights.hpp"
#include "system/failure.hpp"

namespace tool::onnx_files {
namespace {

/// Protobuf takes any bytes for a name, but JSON and DOT do not.
void refuse_unless_utf8(const std::string& name) {
  rapidjson::MemoryStream bytes(name.data(), name.size());
  rapidjson::StringBuffer copy;
  while (bytes.Tell() < name.size()) {
    if (!rapidjson::UTF8<>::Validate(bytes, copy)) throw failure("the model has a name that is not UTF-8");
  }
}

void add_edge(graph& to, adapter::definition source, node_index target) {
  to.edges.push_back({.source = source.node, .target = target});
  to.edges.back().attributes.set("output", value::of_integer(source.output));
}

/// Puts the nodes of the bodies inside their owners.
void add_nesting(const adapter::outline& nodes, graph& made) {
  for (node_index at = 0; at < nodes.items.size(); ++at) {
    const adapter::item& item = nodes.items[at];
    attribute_list& keys = made.nodes[at].attributes;
    if (item.facts.bodies != flowpass::body_kind::none) {
      keys.set("bodies", value::of_text(flowpass::body_kind_names[static_cast<std::size_t>(item.facts.bodies)]));
    }
    if (item.facts.carries) keys.set("carries", value::of_integer(*item.facts.carries));
    if (item.graph == 0) continue;
    const std::string owner = json::encoded(made.nodes[nodes.owner_of(at)].attributes.get("id"));
    keys.set("inside", json::list_of({owner, std::to_string(nodes.graphs[item.graph].body())}));
    if (item.kind == adapter::kind::output || item.yielded_as) add_edge(made, {.node = at}, nodes.owner_of(at));
    if (item.yielded_as) made.edges.back().attributes.set("yields", value::of_integer(*item.yielded_as));
  }
}

/// The model as the tool's own kind of graph. The costs are in nanoseconds, and are left out if they are not known.
/// Without its bodies, an owner reads what they capture.
graph as_graph(const adapter::outline& nodes, const adapter::pricing& prices, bool with_bodies) {
  unused_names names;
  graph made;
  for (node_index at = 0; at < (with_bodies ? nodes.items.size() : nodes.main_items); ++at) {
    const adapter::item& item = nodes.items[at];
    refuse_unless_utf8(item.name);
    attribute_list keys;
    keys.set("id", names.like(item.kind == adapter::kind::output ? "output " + item.name : item.name));
    keys.set("role", value::of_text(flowpass::role_name(item.facts.role)));
    if (prices.problem.empty()) keys.set("cost", value::of_integer(prices.costs[at]));
    if (item.facts.pure) keys.set("pure", value::yes());
    if (item.facts.keep) keys.set("keep", value::yes());
    made.nodes.push_back({.attributes = keys});
    for (const adapter::definition source : item.sources) add_edge(made, source, at);
    for (std::size_t slot = item.sources.size(); !with_bodies && slot < item.reads.size(); ++slot) {
      add_edge(made, nodes.values.at(item.reads[slot]), at);
    }
  }
  if (with_bodies) add_nesting(nodes, made);
  read_keys(made);
  return made;
}

}  // namespace

void times(const options& given) {
  onnx::ModelProto model = read_model(given.input);
  const surroundings around = sources_of(model, given);
  load_shape_constants(model, given.input);
  const adapter::outline nodes = outline_of(model);
  const adapter::pricing prices = prices_of(model, nodes, given.model);
  refuse_if_any(prices.problem);
  commands::write_times(as_graph(nodes, prices, false), given, around,
                        given.model.profile ? "" : note_on_sizes(prices));
}

void draw(const options& given) {
  onnx::ModelProto model = read_model(given.input);
  const surroundings around = sources_of(model, given);
  load_shape_constants(model, given.input);
  if (given.drawn_pass == optimized) adapter::lower_dropouts(model);  // So that the picture shows them going.
  const adapter::outline nodes = outline_of(model);
  commands::write_drawing(as_graph(nodes, prices_of(model, nodes, given.model), true), given, around);
}

}  // namespace tool::onnx_files
