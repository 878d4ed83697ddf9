#include "json/syntax.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "json/events.hpp"
#include "system/text.hpp"

// This must follow the choice of instructions in events.hpp.
#include <rapidjson/error/en.h>

namespace tool::json {
namespace {

/// How many objects are read in search of advice.
constexpr std::size_t max_candidates = 64;

std::size_t lines_in(std::string_view text) { return static_cast<std::size_t>(std::ranges::count(text, '\n')); }

/// Names the things that people most often put in JSON, given the text from where the parser stopped.
std::string_view hint_at(std::string_view rest) {
  if (rest.empty()) return " (the file ends too soon)";
  if (rest.starts_with('/') || rest.starts_with('#')) return " (JSON has no comments)";
  if (rest.starts_with('\'')) return " (JSON's strings take double quotes)";
  if (rest.starts_with(']') || rest.starts_with('}')) return " (JSON has no comma before a closing bracket)";
  return rest.starts_with("```") ? " (remove the Markdown fence)" : "";
}

/// Enters every list and object, and keeps the pointer to where it is.
class path_finder {
 public:
  path_finder(const rapidjson::InsituStringStream& stream, std::optional<std::string_view> wanted, std::string path)
      : stream_(&stream), wanted_(wanted), path_(std::move(path)) {}

  std::optional<span_of_text> span;
  std::vector<std::pair<std::string, span_of_text>> candidates;  ///< The first objects with "nodes", and edges.

  void take(const value& /*it*/) { step(); }

  void name(std::string_view text) {
    path_.resize(open_.back().length);
    if (text == "nodes") open_.back().has_nodes = true;
    if (text == "edges" || text == "links") open_.back().has_edges = true;
    path_ += pointer_step(text);
  }

  bool enter(char bracket) {
    step();
    open_.push_back({path_.size(), bracket == '[', offset() - 1});
    return true;
  }

  void leave() {
    path_.resize(open_.back().length);
    if (path_ == wanted_ && !open_.back().is_list) span = {open_.back().first, offset()};
    if (open_.back().has_nodes && open_.back().has_edges && candidates.size() < max_candidates)
      candidates.emplace_back(path_, span_of_text{open_.back().first, offset()});
    open_.pop_back();
  }

 private:
  struct level {
    std::size_t length;
    bool is_list;
    std::size_t first;
    std::size_t count = 0;
    bool has_nodes = false;
    bool has_edges = false;
  };

  [[nodiscard]] std::size_t offset() const { return static_cast<std::size_t>(stream_->src_ - stream_->head_); }

  void step() {
    if (open_.empty() || !open_.back().is_list) return;
    path_.resize(open_.back().length);
    path_ += '/' + std::to_string(open_.back().count++);
  }

  const rapidjson::InsituStringStream* stream_;
  std::optional<std::string_view> wanted_;
  std::string path_;
  std::vector<level> open_;
};

struct findings {
  std::optional<span_of_text> wanted;
  std::optional<std::string> graph;  ///< Only looked for if there is no such object.
};

findings explore(std::string_view text, std::optional<std::string_view> wanted, const std::string& path,
                 const graph_test& is_graph) {
  std::string copy = std::string(text).append(16, '\0');
  rapidjson::InsituStringStream stream(copy.data());
  path_finder finder(stream, wanted, path);
  if (const rapidjson::ParseResult parsed = parse_in_place(stream, finder); parsed.IsError())
    refuse_syntax(text, parsed.Code(), parsed.Offset());
  if (finder.span) return {finder.span, {}};
  for (const auto& [pointer, span] : finder.candidates) {
    if (is_graph(text.substr(span.first, span.end - span.first))) return {{}, pointer};
  }
  return {};
}

}  // namespace

void require_unicode(std::string_view text) {
  if (const std::size_t at = first_bad_utf8(text); at != text.size())
    throw failure("not valid JSON: line {} has ill-formed UTF-8; save the file as UTF-8",
                  1 + lines_in(text.substr(0, at)));
  // RapidJSON refuses the first half of a pair when it stands alone, but not the second.
  bool is_paired = false;
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 2)) {
    const std::string code = lower_case(text.substr(at + 1, 3));
    const bool is_half = code.starts_with("ud") && code.back() >= '8';
    if (!std::exchange(is_paired, is_half && code.back() < 'c') && is_half && code.back() >= 'c')
      throw failure("not valid JSON: line {} has an escape for half a character", 1 + lines_in(text.substr(0, at)));
  }
}

void refuse_syntax(std::string_view text, int code, std::size_t offset) {
  std::string cause = rapidjson::GetParseError_En(static_cast<rapidjson::ParseErrorCode>(code));
  cause.pop_back();
  offset = std::min(offset, text.size());
  const std::size_t lines = lines_in(text.substr(0, offset));
  const std::size_t column = offset - (lines == 0 ? 0 : text.substr(0, offset).rfind('\n') + 1);
  throw failure("not valid JSON: line {}, column {}: {}{}", lines + 1, column + 1, lower_case(cause),
                hint_at(text.substr(offset)));
}

span_of_text object_at(std::string_view text, std::string_view pointer, const graph_test& is_graph) {
  const auto [span, graph] = explore(text, pointer, "", is_graph);
  if (span) return *span;
  if (graph == "") throw failure("--at {} leads to no object; the whole file is a graph", shortened(pointer));
  throw failure("--at {} leads to no object{}", shortened(pointer),
                graph ? "; there is a graph at " + shortened(*graph) : "");
}

std::optional<std::string> graph_within(const value& inner, const std::string& path, const graph_test& is_graph) {
  if (inner.kind() != value::form::compound || inner.text().empty()) return {};
  return explore(inner.text(), {}, path, is_graph).graph;
}

std::string pointer_step(std::string_view name) {
  std::string step = "/";
  for (const char it : name) {
    step += it == '/' ? '~' : it;
    if (it == '/' || it == '~') step += it == '/' ? '1' : '0';
  }
  return step;
}

}  // namespace tool::json
