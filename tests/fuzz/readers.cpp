// A libFuzzer target: whatever the bytes, the tool refuses them, or optimises them into a graph that it can read again.
// They are tried as JSON, as DOT, as a table of buffers, as a profile, and after a line "%%" as the costs of the graph
// before it.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "csv/buffers.hpp"
#include "csv/costs.hpp"
#include "dot/dot.hpp"
#include "json/node_link.hpp"
#include "model/passes.hpp"
#include "model/pool.hpp"
#include "model/rewrite.hpp"
#include "onnx/profile.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace {

/// Nothing if the step refuses. Any other failure is a fault of the tool's, and is left uncaught.
auto unless_refused(const auto& step) -> std::optional<decltype(step())> {
  try {
    return step();
  } catch (const tool::failure&) {
    return {};
  }
}

std::optional<tool::graph> optimized(tool::graph& given, std::string_view costs) {
  if (!costs.empty()) unless_refused([&] { return tool::csv::apply_costs(costs, {}, given); });
  const std::optional<tool::plan> checked = unless_refused([&] { return tool::validated(given); });
  if (!checked) return {};
  return tool::rewritten(given, tool::optimized(given, *checked));
}

/// Lists cannot hold every result. With fewer edges, other keys may agree by chance, so reading again may raise a
/// doubt.
void try_lists(const tool::graph& lean, const tool::json::envelope& around) {
  const auto written = unless_refused([&] { return tool::json::write(lean, around); });
  const auto again = written ? unless_refused([&] { return tool::json::read(*written); }) : std::nullopt;
  if (again && (again->graph.nodes.size() != lean.nodes.size() || again->graph.edges.size() != lean.edges.size()))
    std::abort();
}

void try_json(const std::string& text, std::string_view costs) {
  auto given = unless_refused([&] { return tool::json::read(text); });
  const std::optional<tool::graph> lean = given ? optimized(given->graph, costs) : std::nullopt;
  if (!lean) return;
  if (given->envelope.lists) {
    try_lists(*lean, given->envelope);
    return;
  }
  const std::string written = tool::json::write(*lean, given->envelope);
  const tool::json::document again = tool::json::read(written);
  tool::validated(again.graph);
  if (tool::json::write(again.graph, again.envelope) != written) std::abort();
}

void try_dot(const std::string& text, std::string_view costs) {
  const auto read = [](const std::string& it) { return tool::dot::read(it, tool::dot::timing::unused); };
  auto all = unless_refused([&] { return read(text); });
  if (!all) return;
  for (tool::dot::document& given : *all) {
    const std::optional<tool::graph> lean = optimized(given.graph, costs);
    const auto written = lean ? unless_refused([&] { return tool::dot::write(*lean, given.envelope); }) : std::nullopt;
    if (!written) continue;
    const tool::graph again = read(*written).at(0).graph;
    if (again.nodes.size() != lean->nodes.size() || again.edges.size() != lean->edges.size()) std::abort();
  }
}

void try_buffers(const std::string& text) {
  auto table = unless_refused([&] { return tool::csv::buffer_table(text); });
  if (!table) return;
  if (tool::csv::buffer_table(table->text()).size() != table->size()) std::abort();
  const auto made = unless_refused([&] { return table->pack({.effort = 0.001}); });
  if (made && table->check({}) != made->size) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::optional<std::string> whole = unless_refused([&] { return tool::decoded({data, data + size}); });
  if (!whole) return 0;
  constexpr std::string_view mark = "\n%%\n";
  const std::string text = whole->substr(0, whole->find(mark));
  const std::string costs = whole->substr(std::min(text.size() + mark.size(), whole->size()));
  if (tool::dot::is_dot(text)) {
    try_dot(text, costs);
  } else {
    try_json(text, costs);
    try_buffers(text);
    unless_refused([&] { return tool::onnx_files::read_profile(text, "profile"); });
  }
  tool::pool::clear();
  return 0;
}
