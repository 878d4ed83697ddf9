#include "commands/graph_file.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "csv/costs.hpp"
#include "model/sharing_keys.hpp"
#include "model/time_keys.hpp"
#include "model/unused_names.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool {
namespace {

/// Only characters that mean nothing to a shell or a file system, and in one case, since some systems ignore case.
std::string file_stem(const value& device) {
  std::string stem;
  for (const char character : device.text().substr(0, 100)) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isalnum(byte) != 0) {
      stem += static_cast<char>(std::tolower(byte));
    } else if (!stem.empty() && !stem.ends_with('_')) {
      stem += '_';
    }
  }
  if (stem.ends_with('_')) stem.pop_back();
  return stem.empty() ? "device" : stem;
}

}  // namespace

graph_file::graph_file(const options& given, needs need, const keys_in_use& used)
    : graph_file(given.input, read_text(given.input), given.reading, need, used) {
  if (std::ranges::count(used.decide, key("uses")) > 0) notes_ += note_on_idle_limits(graph(), given.machine.limits);
}

graph_file::graph_file(const std::string& path, std::string text, const reading& how, needs need,
                       const keys_in_use& used) {
  const bool is_dot = dot::is_dot(text);
  const std::size_t line = is_dot || trimmed(text).starts_with('{') ? 0 : dot::line_of_later_graph(text);
  if (line > 0) throw failure("a DOT graph starts on line {}; remove the text before it", line);
  if (is_dot || kind_of(path) == file_kind::dot) {
    for (dot::document& found : dot::read(text, need >= needs::sizes ? dot::timing::used : dot::timing::unused, how)) {
      graphs_.push_back(std::move(found.graph));
      envelopes_.emplace_back(std::move(found.envelope));
      notes_ += found.notes;
    }
  } else {
    json::document found = json::read(std::move(text), how);
    graphs_.push_back(std::move(found.graph));
    envelopes_.emplace_back(std::move(found.envelope));
    notes_ += found.notes;
  }
  if (graphs_.size() > 1 && need != needs::several_graphs)
    throw failure("the file holds several graphs; give one at a time, or join them with gvpack -u");
  if (how.costs) {
    try {
      notes_ += csv::apply_costs(read_text(*how.costs), how, graphs_.front());
    } catch (const failure& why) {
      throw failure("--costs: {}", why.what());
    }
  }
  for (const tool::graph& it : graphs_) {
    notes_ += check_delays(it, how.names, need == needs::costs);
    notes_ += check_shapes(it, how.names, used);
  }
  if (need != needs::costs) return;
  check_costs(graph(), how.names);
  notes_ += note_on_ignored_sharing(graph(), used);
}

bool graph_file::lacks_ids() const { return !is_dot() && std::get<json::envelope>(envelopes_.front()).lacks_ids; }

std::string graph_file::text_of(const tool::graph& other, std::size_t which) const {
  if (is_dot()) return dot::write(other, std::get<dot::envelope>(envelopes_[which]));
  return json::write(other, std::get<json::envelope>(envelopes_[which]));
}

output_file graph_file::holding(std::span<const tool::graph> others, const std::string& path) const {
  if (is_dot() && kind_of(path) == file_kind::json)
    throw failure("cannot write {}: a graph read as DOT is written as DOT", path);
  if (!is_dot() && kind_of(path) == file_kind::dot)
    throw failure("cannot write {}: a graph read as JSON is written as JSON; draw makes DOT", path);
  output_file file{.path = path, .contents = text_of(others[0]), .may_replace_input = true};
  for (std::size_t which = 1; which < others.size(); ++which) file.contents += text_of(others[which], which);
  return file;
}

void graph_file::write(const tool::graph& other, const options& given, std::vector<output_file> besides) const {
  besides.push_back(holding(other, given.output.value_or(standard_stream)));
  write_files(besides, inputs_of(given));
}

surroundings inputs_of(const options& given) {
  surroundings around{.input = given.input, .directory = given.parts_dir};
  if (given.reading.costs) around.weights.push_back(*given.reading.costs);
  return around;
}

std::vector<output_file> graph_file::holding_parts(const std::vector<tool::graph>& parts,
                                                   const std::string& directory) const {
  const std::string folder = directory.ends_with('/') ? directory : directory + '/';
  unused_names names;
  std::vector<output_file> files;
  files.reserve(parts.size());
  for (const tool::graph& part : parts) {
    const std::string stem = std::string(names.like(file_stem(part.nodes.front().device())).text());
    files.push_back({.path = folder + stem + (is_dot() ? ".dot" : ".json"), .contents = text_of(part)});
  }
  return files;
}

}  // namespace tool
