#include "commands/inspect.hpp"

#include <utility>

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>

#include <flowpass/adapters/onnx/optimize.hpp>
#include <flowpass/io/names.hpp>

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

/// The model as the tool's own kind of graph. The costs are in nanoseconds, and are left out if they are not known.
graph as_graph(const adapter::outline& nodes, const adapter::pricing& prices) {
  unused_names names;
  graph made;
  for (node_index at = 0; at < nodes.items.size(); ++at) {
    const adapter::item& it = nodes.items[at];
    refuse_unless_utf8(it.name);
    attribute_list keys;
    keys.set("id", names.like(it.kind == adapter::kind::output ? "output " + it.name : it.name));
    keys.set("role", value::of_text(flowpass::role_name(it.facts.role)));
    if (prices.problem.empty()) keys.set("cost", value::of_integer(prices.costs[at]));
    if (it.facts.pure) keys.set("pure", value::yes());
    if (it.facts.keep) keys.set("keep", value::yes());
    made.nodes.push_back({.attributes = keys});
    for (const std::string& name : it.reads) {
      const adapter::definition source = nodes.values.at(name);
      made.edges.push_back({.source = source.node, .target = at});
      made.edges.back().attributes.set("output", value::of_integer(source.output));
    }
  }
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
  commands::write_times(as_graph(nodes, prices), given, around, given.model.profile ? "" : note_on_sizes(prices));
}

void draw(const options& given) {
  onnx::ModelProto model = read_model(given.input);
  const surroundings around = sources_of(model, given);
  load_shape_constants(model, given.input);
  if (given.drawn_pass == optimized) adapter::lower_dropouts(model);  // So that the picture shows them going.
  const adapter::outline nodes = outline_of(model);
  commands::write_drawing(as_graph(nodes, prices_of(model, nodes, given.model)), given, around);
}

}  // namespace tool::onnx_files
