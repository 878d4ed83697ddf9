#include "dot/parser.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "dot/dot.hpp"
#include "dot/spelling.hpp"
#include "system/failure.hpp"

namespace tool::dot {
namespace {

/// libcgraph gives its callback no argument of ours.
std::unordered_map<void*, std::string>& percent_names() {
  static std::unordered_map<void*, std::string> names;
  return names;
}

void note_name(void* /*state*/, int kind, void* object) {
  if (kind == AGNODE && *agnameof(object) == '%') percent_names()[object] = agnameof(object);
}

int read_some(void* channel, char* buffer, int size) {
  std::string_view& rest = *static_cast<std::string_view*>(channel);
  const std::size_t count = rest.copy(buffer, static_cast<std::size_t>(size));
  rest.remove_prefix(count);
  return static_cast<int>(count);
}

/// Warnings count too: libcgraph warns where it reads `1b` as two names.
void refuse_complaints() {
  const std::unique_ptr<char, void (*)(void*)> complaint(aglasterr(), std::free);
  if (!complaint) return;
  const std::string_view text = complaint.get();
  if (text.find("memory exhausted") != std::string_view::npos) {
    throw failure("the DOT is nested too deep, or one statement chains too many edges, for Graphviz's parser");
  }
  throw failure("not valid DOT: {}", shortened(text.substr(0, text.find('\n'))));
}

/// Null at the end of the text.
decltype(parsed::graph) next_graph(std::string_view& rest) {
  static Agiddisc_t ids = AgIdDisc;
  static Agiodisc_t io = AgIoDisc;
  static Agdisc_t discipline = AgDefaultDisc;
  ids.idregister = note_name;
  io.afread = read_some;
  discipline.id = &ids;
  discipline.io = &io;
  decltype(parsed::graph) graph(agread(&rest, &discipline), agclose);
  refuse_complaints();
  return graph;
}

/// The length of the string, comment or single character that `rest` starts with.
std::size_t token_length(std::string_view rest, bool starts_line) {
  const auto until = [&](std::string_view end, std::size_t from) {
    return std::min(rest.find(end, from), rest.size() - end.size()) + end.size();
  };
  if (rest.starts_with("/*")) return until("*/", 2);
  if (rest.starts_with("//") || (starts_line && rest[0] == '#')) return until("\n", 1);
  std::size_t at = 1;
  for (int open = rest[0] == '<' ? 1 : 0; open > 0 && at < rest.size(); ++at)
    open += (rest[at] == '<' ? 1 : 0) - (rest[at] == '>' ? 1 : 0);
  if (rest[0] != '"') return at;
  while (at < rest.size() && rest[at] != '"') at += rest[at] == '\\' ? 2 : 1;
  return std::min(at + 1, rest.size());
}

/// Graphviz takes these for letters, so `a -> b` with one for its first space has a new node that looks like `a`.
bool starts_with_odd_space(std::string_view rest) {
  constexpr auto spaces = std::to_array<std::string_view>({"\u00A0", "\u2009", "\u200B", "\u202F", "\u3000"});
  return static_cast<unsigned char>(rest[0]) >= 0x80 &&
         std::ranges::any_of(spaces, [&](std::string_view space) { return rest.starts_with(space); });
}

/// Up to the brace that closes the first graph. Newer versions of libcgraph lose what they have read past that.
std::string_view first_graph_of(std::string_view text, std::ptrdiff_t first_line) {
  for (std::size_t at = 0, open = 0; at < text.size();
       at += token_length(text.substr(at), at == 0 || text[at - 1] == '\n')) {
    if (starts_with_odd_space(text.substr(at))) {
      throw failure(
          "line {} has a no-break or other special space outside quotes; make it a plain space, or quote the name",
          first_line + std::ranges::count(text.substr(0, at), '\n'));
    }
    if (text[at] == '{') ++open;
    if (text[at] == '}' && open-- == 1) return text.substr(0, at + 1);
  }
  return text;
}

}  // namespace

void parse(std::string_view text, const std::function<void(parsed)>& take) {
  agseterr(AGMAX);
  // Without this default, `label=""` could not be told from no label.
  agattr(nullptr, AGNODE, std::string("label").data(), std::string(default_label).data());
  std::size_t count = 0;
  std::ptrdiff_t line = 1;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view own = first_graph_of(rest, line);
    rest.remove_prefix(own.size());
    // The directive keeps the lines of messages right.
    const std::string numbered = fmt::format("\n# {}\n{}", line, own);
    line += std::ranges::count(own, '\n');
    std::string_view unread = numbered;
    parsed result{.graph = next_graph(unread), .percent_names = std::exchange(percent_names(), {})};
    if (!result.graph) continue;
    if (++count > max_graphs) throw failure("the file holds more than {} graphs", max_graphs);
    if (agisdirected(result.graph.get()) == 0) throw failure("the graph is undirected; flowpass needs a digraph");
    take(std::move(result));
  }
  if (count == 0) throw failure("the input is empty: it holds no graph");
}

}  // namespace tool::dot
