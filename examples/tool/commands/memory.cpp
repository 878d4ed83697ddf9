#include "model/memory.hpp"

#include <fmt/core.h>

#include "commands/commands.hpp"
#include "commands/graph_file.hpp"
#include "commands/report.hpp"
#include "commands/schedule_report.hpp"
#include "csv/buffers.hpp"
#include "model/results.hpp"
#include "system/failure.hpp"
#include "system/progress.hpp"
#include "system/terminal.hpp"
#include "system/text.hpp"

namespace tool::commands {
namespace {

bool holds_buffers(const std::string& path, std::string_view text) {
  if (kind_of(path) != file_kind::unknown) return kind_of(path) == file_kind::csv;
  const std::string_view start = trimmed(text);
  return !start.empty() && !start.starts_with('{') && !start.starts_with('[') && !dot::is_dot(text) &&
         dot::line_of_later_graph(text) == 0;
}

std::string note_on_sizes(const graph& it) {
  const bool has_sizes = std::ranges::any_of(it.edges, [](const edge& one) { return one.bytes() > 0; }) ||
                         std::ranges::any_of(it.nodes, [](const node& one) {
                           return one.attributes.has("result_bytes") || one.attributes.has("scratch");
                         });
  return has_sizes ? "" : "No edge has \"bytes\", so no value takes room.\n";
}

std::string notes_on(const graph_file& file, const graph& after) {
  return note_on_plans(file.graph(), after) + note_on_unfollowed(after, {plan_kind::stages}) + file.notes();
}

/// Clusters may be the tasks of `coarsen`, which several workers are to run.
std::string note_on_workers(const graph& it) {
  if (has_streams(it) || census_of(it).clustered == 0) return "";
  return "The offsets are for one cluster at a time on each device; for several workers, run streams first.\n";
}

std::string note_on_devices(const graph& it) {
  const auto crosses = [&](const edge& link) {
    return link.is_data && it.nodes[link.source].device() != it.nodes[link.target].device();
  };
  if (std::ranges::none_of(it.edges, crosses)) return "";
  return "A value is read from its maker's arena, also by other devices; if their memories are separate, run partition "
         "first.\n";
}

void allocate_buffers(const options& given, std::string_view text) {
  if (given.chart) throw failure("--chart draws the arenas of a graph, not a table of buffers");
  csv::buffer_table buffers(text, given.buffers);
  const flowpass::packing made = [&] {
    const progress_line line("allocate");
    return buffers.pack({given.arenas.alignment, given.arenas.capacity, given.effort, line.report});
  }();
  write_files({{given.output.value_or(standard_stream), buffers.text(), true}}, inputs_of(given));
  const bool are_named = !buffers.memories().empty();
  for (std::size_t at = 0; at < made.memories.size(); ++at) {
    const std::string where = are_named ? "in " + printable(shortened(buffers.memories()[at], 40)) + ", " : "";
    tell(fmt::format("allocate: {}{} in {}\n", where,
                     counted(are_named ? buffers.size_of_memory(at) : buffers.size(), "buffer"),
                     beside_bound(made.memories[at].size, made.memories[at].lower_bound)));
  }
  tell(buffers.notes());
}

}  // namespace

void refuse_flags_of_tables(const options& given) {
  if (!given.buffers.needs_table) return;
  throw failure("a --key for a column, or the --capacity of a named memory, needs a table of buffers, not a graph");
}

void order(const options& given) {
  const graph_file file(given, needs::sizes, {.decide = {"may_overwrite", "prefilled", "result_bytes", "scratch"}});
  const ordered_graph after = ordered(file.graph(), given.arenas, given.effort);
  file.write(after.graph, given);
  tell(fmt::format("order: peak {} -> {}\n{}", after.listed_peak, beside_bound(after.peak, after.lower_bound),
                   note_on_sizes(after.graph) + notes_on(file, after.graph)));
}

void recompute(const options& given) {
  const graph_file file(given, needs::costs,
                        {.decide = {"may_overwrite", "may_recompute", "prefilled", "result_bytes", "scratch"}});
  const recomputed_graph after = recomputed(file.graph(), given.arenas, given.effort);
  file.write(after.graph, given);
  const std::string cost = fmt::format("{} {} the added cost {}, and at least {} is needed", after.copies,
                                       after.copies == 1 ? "copy has" : "copies have", rounded(after.added_cost),
                                       rounded(after.lower_bound));
  tell(fmt::format("recompute: peak {} bytes; {}\n{}", after.peak, after.copies == 0 ? "no copy is needed" : cost,
                   note_on_sizes(after.graph) + note_on_costs(file.graph()) + notes_on(file, after.graph)));
}

void streams(const options& given) {
  const graph_file file(given, needs::costs,
                        {.decide = {"may_overwrite", "prefilled", "result_bytes", "scratch", "share"}});
  const streamed_graph after = streamed(file.graph(), given.streams, given.arenas, given.effort);
  file.write(after.graph, given);
  tell(fmt::format("streams: {} with {} and makespan {}, and at least {} is needed\n", counted(after.streams, "stream"),
                   counted(after.waits, "wait"), rounded(after.makespan), rounded(after.lower_bound)));
  if (after.arena) {
    tell(fmt::format("streams: with offsets in {} bytes\n{}", *after.arena,
                     note_on_sizes(after.graph) + note_on_devices(after.graph)));
  }
  tell(note_on_costs(after.graph) + notes_on(file, after.graph));
}

void allocate(const options& given) {
  std::string text = read_text(given.input);
  if (holds_buffers(given.input, text)) {
    allocate_buffers(given, text);
    return;
  }
  refuse_flags_of_tables(given);
  const graph_file file(given.input, std::move(text), given.reading, needs::sizes,
                        {.decide = {"may_overwrite", "prefilled", "result_bytes", "scratch", "stream"}});
  const allocated_graph after = allocated(file.graph(), given.arenas, given.effort);
  file.write(after.graph, given, arena_chart_of(after, given));
  for (const auto& it : after.offsets.arenas) {
    const value& device = after.graph.nodes[it.beside].device();
    tell(fmt::format("allocate: {} of {}\n", device.is_null() ? "an arena" : "on " + bare(device) + ", an arena",
                     beside_bound(it.size, it.lower_bound)));
  }
  tell(note_on_sizes(after.graph) + note_on_results(after) + note_on_workers(after.graph) +
       note_on_devices(after.graph) + note_on_waits(after.graph) + notes_on(file, after.graph));
}

void check(const options& given) {
  std::string text = read_text(given.input);
  std::string line = "accepted: ";
  std::string notes;
  std::optional<std::uint64_t> size;
  if (holds_buffers(given.input, text)) {
    const csv::buffer_table buffers(text, given.buffers);
    size = buffers.check({given.arenas.alignment, given.arenas.capacity});
    notes = buffers.notes();
    line += "the buffers";
    if (buffers.memories().size() > 1) notes = "That is the size of the largest memory.\n" + notes;
  } else {
    refuse_flags_of_tables(given);
    const graph_file file(
        given.input, std::move(text), given.reading, needs::sizes,
        {.decide = {"may_overwrite", "prefilled", "result_bytes", "scratch", "stream"}, .inform = {"offset"}});
    notes = file.notes();
    size = checked_plan(file.graph(), given.arenas);
    line += has_streams(file.graph()) ? "the order and the streams" : "the order";
  }
  line += size ? fmt::format(", with offsets in {} bytes\n", *size) : "; there are no offsets\n";
  write_files({{given.output.value_or(standard_stream), line}}, inputs_of(given));
  tell(notes);
}

}  // namespace tool::commands
