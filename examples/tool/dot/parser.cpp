#include "dot/parser.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include <iconv.h>

#include <flowpass/adapters/graphviz/cgraph.hpp>

#include "dot/dot.hpp"
#include "system/failure.hpp"

namespace tool::dot {
namespace {

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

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

}  // namespace

bool is_dot(std::string_view text) {
  text = without_byte_order_mark(text);
  const auto skip = [&](std::size_t count) { text.remove_prefix(std::min(count, text.size())); };
  for (;;) {
    skip(text.find_first_not_of(" \t\r\n"));
    if (text.starts_with("/*")) {
      skip(text.find("*/", 2));
      skip(2);
    } else if (text.starts_with("//") || text.starts_with('#')) {
      skip(text.find('\n'));
    } else {
      const std::string start = flowpass::graphviz::lower_case(text.substr(0, 7));
      return start.starts_with("digraph") || start.starts_with("graph") || start.starts_with("strict");
    }
  }
}

std::optional<std::string> recoded(std::string text, const char* from, const char* to) {
  std::string result(2 * text.size(), '\0');
  char* in = text.data();
  char* out = result.data();
  std::size_t unread = text.size();
  std::size_t room = result.size();
  iconv_t converter = iconv_open(to, from);
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  result.resize(result.size() - room);
  return unread == 0 ? std::optional(std::move(result)) : std::nullopt;
}

parsed parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw failure("not valid DOT: it has zero bytes, as a binary or UTF-16 file does; save it as UTF-8");
  }
  parsed result;
  std::string utf8(without_byte_order_mark(text));
  // Graphviz too takes what is not UTF-8 for Latin-1.
  result.is_latin1 = !recoded(utf8, "UTF-8", "UTF-8");
  if (result.is_latin1) utf8 = recoded(utf8, "ISO-8859-1", "UTF-8").value_or("");

  agseterr(AGMAX);
  // Without this default, `label=""` could not be told from no label.
  agattr(nullptr, AGNODE, std::string("label").data(), std::string(default_label).data());
  std::string_view rest = utf8;
  result.graph = next_graph(rest);
  result.percent_names = std::exchange(percent_names(), {});
  if (!result.graph) throw failure("the input is empty: it holds no graph");
  if (next_graph(rest)) throw failure("the file holds several graphs; give one at a time, or join them with gvpack -u");
  if (agisdirected(result.graph.get()) == 0) throw failure("the graph is undirected; flowpass needs a digraph");
  return result;
}

}  // namespace tool::dot
