#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include <flowpass/adapters/onnx/memory.hpp>
#include <flowpass/io/arena_chart.hpp>

#include "commands/report.hpp"
#include "onnx/actions.hpp"
#include "onnx/prices.hpp"
#include "onnx/weights.hpp"
#include "system/failure.hpp"
#include "system/progress.hpp"
#include "system/terminal.hpp"

namespace tool::onnx_files {
namespace {

using flowpass::node_id;
using allocation = flowpass::allocation<node_id>;

/// A model with the sizes of one run.
class sized_model {
 public:
  /// Throws a `failure` that names a value of unknown size, and the flag that would give it one.
  sized_model(const onnx::ModelProto& model, const model_rules& given)
      : nodes(outline_of(model)), graph_names_(adapter::graph_names(model, nodes)) {
    const adapter::pricing prices = prices_of(model, nodes, given);
    sizes = adapter::sizes_of(model, nodes, prices);
    refuse_if_any(sizes.unsized ? shortened(sizes.problem) + advice(prices, given) : sizes.problem);
    if (!given.profile) notes = note_on_sizes(prices);
    for (const std::size_t graph : prices.idle_graphs) {
      notes += fmt::format("The {} is not run at these sizes, so its values get no room.\n", place_of(graph));
    }
  }

  [[nodiscard]] std::string name_of(node_id node) const { return printable(shortened(nodes.items[node].name)); }

  /// An output of a graph has the name of what it reads.
  [[nodiscard]] std::string name_of(node_id node, int output) const {
    const adapter::item& maker = nodes.items[node];
    return maker.yields.empty() ? name_of(node) : printable(maker.yields[static_cast<std::size_t>(output)]);
  }

  [[nodiscard]] std::string place_of(std::size_t graph) const { return printable(graph_names_[graph]); }

  template <class Value>
  [[nodiscard]] Value value_of(flowpass::result<Value, node_id> outcome) const {
    if (!outcome) throw failure("{}", flowpass::message(outcome.error(), [&](node_id node) { return name_of(node); }));
    return std::move(*outcome);
  }

  adapter::outline nodes;
  adapter::value_sizes sizes;
  std::string notes;

 private:
  [[nodiscard]] std::string advice(const adapter::pricing& prices, const model_rules& given) const {
    if (!prices.unsized.empty()) return fmt::format("; give --dim {}=N", shortened(prices.unsized, 100));
    const bool may_be_measured =
        !given.profile && nodes.items[sizes.unsized.value_or(adapter::definition()).node].graph == 0;
    return fmt::format("; a tensor of numbers can be given one by value_info and --dim{}",
                       may_be_measured ? ", or by --profile" : "");
  }

  std::vector<std::string> graph_names_;
};

flowpass::memory_options<> options_of(const options& given, const progress_line& line) {
  return {.alignment = given.arenas.alignment,
          .capacity = given.arenas.capacity,
          .effort = given.effort,
          .progress = line.report};
}

std::string table_of_values(const sized_model& model, const allocation& made) {
  std::vector<row> rows{{"offset", "bytes", "value", "inside"}};
  for (node_id node = 0; node < model.nodes.items.size(); ++node) {
    const adapter::item& maker = model.nodes.items[node];
    for (std::size_t at = 0; at < maker.yields.size(); ++at) {
      const auto output = static_cast<int>(at);
      const std::optional<std::uint64_t> offset = made(node, output);
      if (!offset || maker.yields[at].empty()) continue;
      rows.push_back({std::to_string(*offset), std::to_string(model.sizes.bytes[node][at]), model.name_of(node, output),
                      model.place_of(maker.graph)});
    }
  }
  return table(">><<", rows);
}

std::string table_of_copies(const sized_model& model, const allocation& made) {
  if (made.copies.empty()) return {};
  std::vector<row> rows{{"from", "to", "bytes", "copy of", "when"}};
  for (const auto& copy : made.copies) {
    const auto first = std::ranges::find(model.nodes.graphs, copy.owner, &adapter::graph_scope::owner);
    const auto graph = static_cast<std::size_t>(first - model.nodes.graphs.begin() + copy.body);
    const char* const when = copy.when == flowpass::copy_time::entry ? "before the" : "after each";
    rows.push_back({copy.from ? std::to_string(*copy.from) : "weights", std::to_string(copy.to),
                    std::to_string(copy.size), model.name_of(copy.source, copy.source_output),
                    fmt::format("{} {}{}", when, model.place_of(graph), copy.gathers ? ", gathered" : "")});
  }
  return '\n' + table(">>><<", rows);
}

}  // namespace

void order(const options& given) {
  const std::string path = path_for_model(given);
  onnx::ModelProto model = read_model(given.input);
  const surroundings around = sources_of(model, given);
  load_shape_constants(model, given.input);
  const sized_model sized(model, given.model);
  const auto found = [&] {
    const progress_line line("order");
    return sized.value_of(adapter::order_nodes(sized.nodes, sized.sizes, options_of(given, line)));
  }();
  adapter::write_order(found, model);
  write_model(std::move(model), path, around);
  tell(fmt::format("order: peak {} -> {}\n{}", found.listed_peak, beside_bound(found.peak, found.lower_bound),
                   sized.notes));
}

void allocate(const options& given) {
  onnx::ModelProto model = read_model(given.input);
  const surroundings around = sources_of(model, given);
  load_shape_constants(model, given.input);
  const sized_model sized(model, given.model);
  const allocation made = [&] {
    const progress_line line("allocate");
    return sized.value_of(adapter::allocate_values(sized.nodes, sized.sizes, options_of(given, line)));
  }();
  std::vector<output_file> files{
      {given.output.value_or(standard_stream), table_of_values(sized, made) + table_of_copies(sized, made)}};
  const auto name_of = [&](node_id node) { return sized.name_of(node); };
  if (given.chart) files.push_back({*given.chart, flowpass::arena_svg(made, name_of)});
  write_files(files, around);
  tell(fmt::format("allocate: an arena of {}\n{}", beside_bound(made.size, made.lower_bound), sized.notes));
}

}  // namespace tool::onnx_files
