#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "commands/commands.hpp"
#include "dot/dot.hpp"
#include "json/node_link.hpp"
#include "model/key_shapes.hpp"
#include "system/files.hpp"

namespace tool {

/// What a command needs of a file, or can do with one, besides the shape of one graph.
enum class needs : std::uint8_t { shape, several_graphs, sizes, costs };

/// The graphs that were read from a file, and the way to write others in that file's format. Commands know no format.
class graph_file {
 public:
  /// The format is DOT if the name or the text says so, and else JSON.
  graph_file(const std::string& path, std::string text, const reading& how, needs need, const keys_in_use& used = {});
  explicit graph_file(const options& given, needs need = needs::shape, const keys_in_use& used = {});

  [[nodiscard]] const tool::graph& graph() const { return graphs_.front(); }
  [[nodiscard]] const std::vector<tool::graph>& graphs() const { return graphs_; }

  /// Its nodes are known only by their positions.
  [[nodiscard]] bool lacks_ids() const;

  /// Throws a `failure` if the path names another format. The file may replace the input.
  [[nodiscard]] output_file holding(std::span<const tool::graph> others, const std::string& path) const;
  [[nodiscard]] output_file holding(const tool::graph& other, const std::string& path) const {
    return holding({&other, 1}, path);
  }

  /// Writes that where the command line says.
  void write(const tool::graph& other, const options& given, std::vector<output_file> besides = {}) const;

  /// Lines for the user about what was not read. They wait until the command has succeeded.
  [[nodiscard]] const std::string& notes() const { return notes_; }

  /// A file in `directory` for each part, named after its device. None may replace the input.
  [[nodiscard]] std::vector<output_file> holding_parts(const std::vector<tool::graph>& parts,
                                                       const std::string& directory) const;

 private:
  [[nodiscard]] bool is_dot() const { return std::holds_alternative<dot::envelope>(envelopes_.front()); }
  [[nodiscard]] std::string text_of(const tool::graph& other, std::size_t which = 0) const;

  std::vector<tool::graph> graphs_;
  std::vector<std::variant<json::envelope, dot::envelope>> envelopes_;
  std::string notes_;
};

/// The files that a command reads.
surroundings inputs_of(const options& given);

}  // namespace tool
