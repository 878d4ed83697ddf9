#include <optional>
#include <string>

#include <flowpass/io/arena_chart.hpp>
#include <flowpass/io/dot.hpp>
#include <flowpass/io/gantt.hpp>
#include <flowpass/io/trace.hpp>

#include "commands/commands.hpp"
#include "commands/graph_file.hpp"
#include "commands/inspect.hpp"
#include "commands/report.hpp"
#include "commands/schedule_report.hpp"
#include "model/traits.hpp"

namespace tool {
namespace {

std::string drawing_of(const graph& source, const options& given, std::string& notes) {
  const plan edits = given.drawn_pass == nullptr ? validated_with_cycles(source) : planned(source, given.drawn_pass);
  notes += note_on_cycles(source, edits);
  const auto box = [](const value& name) { return name.is_null() ? std::string() : bare(name); };
  const flowpass::dot_options look{
      .name_of = name_in(source),
      .device_of = [&](node_index index) { return box(source.nodes[index].device()); },
      .cluster_of = [&](node_index index) { return box(source.nodes[index].attributes.get("cluster")); }};
  return flowpass::to_dot(edits, look);
}

}  // namespace

std::vector<output_file> pictures_of(const graph& source, const schedule& run, const options& given) {
  const auto device_name = [](const value& device) { return bare(device); };
  const double unit = given.reading.microseconds_per_tick > 0 ? given.reading.microseconds_per_tick
                                                              : source.microseconds_per_tick.value_or(0);
  std::vector<output_file> files;
  if (given.trace) files.push_back({*given.trace, flowpass::chrome_trace(run, name_in(source), device_name, unit)});
  if (given.gantt) files.push_back({*given.gantt, flowpass::gantt_svg(run, name_in(source), device_name, unit)});
  return files;
}

std::vector<output_file> arena_chart_of(const allocated_graph& planned, const options& given) {
  if (!given.chart) return {};
  const auto device_name = [&](node_index index) { return bare(planned.graph.nodes[index].device()); };
  return {{*given.chart, flowpass::arena_svg(planned.offsets, name_in(planned.graph), device_name)}};
}

void commands::draw(const options& given) {
  const graph_file file(given, needs::several_graphs);
  std::string drawings;
  std::string notes;
  for (const graph& it : file.graphs()) drawings += drawing_of(it, given, notes);
  write_files({{given.output.value_or(standard_stream), drawings}}, {.input = given.input});
  tell(notes + file.notes());
}

void commands::write_drawing(const graph& source, const options& given, const surroundings& around) {
  std::string notes;
  write_files({{given.output.value_or(standard_stream), drawing_of(source, given, notes)}}, around);
  tell(notes);
}

}  // namespace tool
