#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "json/events.hpp"
#include "json/node_link.hpp"
#include "json/syntax.hpp"
#include "model/builder.hpp"
#include "model/pool.hpp"

namespace tool::json {
namespace {

using form = value::form;

/// What the envelope holds in place of a list or object that is read into the graph.
constexpr value entered(form::compound, "");

constexpr edge blank_edge;
constexpr value no_value;

/// Keys are short, and a call to compare them costs more than the comparison.
bool same_key(std::string_view left, std::string_view right) {
  constexpr std::size_t word = 4;
  const std::size_t size = left.size();
  if (size != right.size()) return false;
  if (size < word || size > 2 * word) return left == right;
  return std::memcmp(left.data(), right.data(), word) == 0 &&
         std::memcmp(&left[size - word], &right[size - word], word) == 0;
}

/// Builds the graph as the parser's events come, so no tree of the whole file is ever held.
class reader {
 public:
  /// `is_graph` decides which objects a message may point to.
  reader(const reading& how, std::size_t bytes, graph_test is_graph)
      : around_{.keys = {}, .names = how.names, .is_reversed = how.is_reversed}, is_graph_(std::move(is_graph)) {
    builder_.reserve(bytes);
  }

  void name(std::string_view text) {
    if (at_ == place::envelope) {
      key_ = key::named(text);
      return;
    }
    // Items mostly have the same keys in the same order as the one before.
    guess& next = guesses_[std::min(keys_seen_++, guesses_.size() - 1)];
    owner of = at_ == place::edge ? owner::edge : owner::node;
    if (at_ == place::graph) of = owner::graph;
    if (!same_key(next.text, text) || next.of != of || text.empty()) next = {text, of, around_.names.in_tool(of, text)};
    key_ = next.meaning;
  }

  // Most of a large file is the ends of edges. Their values stay in registers, since copying one that was just written
  // field by field stalls the processor.
  [[gnu::always_inline]] void take(value token) {
    if (at_ == place::edge && key_ == "source") {
      take_end(source_, edge_.source_place, token);
    } else if (at_ == place::edge && key_ == "target") {
      take_end(target_, edge_.target_place, token);
    } else {
      take_other(token);
    }
  }

  bool enter(char bracket) {
    const place inner = place_opened_by(bracket);
    if (inner == place::outside) return false;
    if (at_ == place::envelope) {
      outer_.emplace_back(key_, entered);
      position_ = 0;
    }
    keys_seen_ = 0;
    at_ = inner;
    return true;
  }

  void leave() {
    if (at_ == place::node) {
      finish_node();
    } else if (at_ == place::edge) {
      finish_edge();
    } else {
      if (at_ == place::graph) graph_attributes_ = finished(item_);
      if (at_ == place::envelope) around_.keys = finished(outer_);
      at_ = place::envelope;
    }
  }

  document finish(const std::string& path) && {
    const auto get = [&](std::string_view name) { return around_.keys.get(key::named(name)); };
    const auto has = [&](std::string_view name) { return !get(name).is_null(); };
    for (const char* const list : {"nodes", "edges", "links"}) {
      if (around_.keys.has(key::named(list)) && get(list) != entered)
        throw failure("\"{}\" must be a list{}", list, advice_within(path));
    }
    if (!has("nodes")) throw failure("the file has no \"nodes\" list{}", advice_within(path));
    if (!has("edges") && !has("links"))
      throw failure("the file has no \"edges\" list, and no node lists its dependencies{}", advice_within(path));
    if (has("edges") && has("links")) throw failure(R"(the file has both "edges" and "links"; keep one)");
    for (const char* const flag : {"multigraph", "directed"}) {
      if (has(flag) && get(flag).kind() != form::boolean) throw failure("\"{}\" must be true or false", flag);
    }
    if (get("directed") == value::no()) throw failure("the graph is undirected (\"directed\" is false)");
    settle_ids();
    around_.has_positions = builder_.has_positions();
    if (around_.lacks_ids && !around_.has_positions && has_edges_)
      throw failure("nodes[0] has no \"{}\", and the edges are not positions; name the key with --key id=NAME",
                    id_name());
    return {std::move(builder_).finish(graph_attributes_, around_.has_positions), std::move(around_)};
  }

 private:
  /// The innermost list or object that the tool looks into.
  enum class place : std::uint8_t { outside, envelope, graph, node_list, node, edge_list, edge };

  struct guess {
    std::string_view text = {};
    owner of = owner::graph;
    key meaning = "id";
  };

  [[nodiscard]] std::string_view id_name() const { return around_.names.in_file(owner::node, "id"); }

  [[nodiscard]] place place_opened_by(char bracket) const {
    if (at_ == place::edge_list && bracket == '{') return place::edge;
    if (at_ == place::node_list && bracket == '{') return place::node;
    if (at_ == place::outside && bracket == '{') return place::envelope;
    if (at_ != place::envelope) return place::outside;
    if (bracket == '{') return key_.name() == "graph" ? place::graph : place::outside;
    if (key_.name() == "nodes") return place::node_list;
    return key_.name() == "edges" || key_.name() == "links" ? place::edge_list : place::outside;
  }

  [[nodiscard]] std::string advice(const value& inner, const std::string& path = "") const {
    const std::optional<std::string> found = is_graph_ ? graph_within(inner, path, is_graph_) : std::nullopt;
    return found ? fmt::format("; there is a graph at {0}, so give --at {0}", shortened(*found)) : "";
  }

  /// The object `graph`, put together again.
  [[nodiscard]] value graph_object() const {
    compound_copy copy;
    copy.open('{');
    for (const attribute& it : graph_attributes_) {
      copy.key(around_.names.in_file(owner::graph, it.key()));
      copy.add(it.value());
    }
    copy.close();
    return copy.take();
  }

  [[nodiscard]] std::string advice_within(const std::string& path) const {
    for (const attribute& it : around_.keys) {
      const value inner = it.key().name() == "graph" && it.value() == entered ? graph_object() : it.value();
      if (std::string found = advice(inner, path + pointer_step(it.key().name())); !found.empty()) return found;
    }
    return "";
  }

  /// Old versions of NetworkX write `graph` as a list of pairs.
  void take_outer(const value& it) {
    const std::string_view name = key_.name();
    if (name == "graph" && !it.is_null()) {
      around_.has_pairs = it.is_list();
      for (const value& entry : it.is_list() ? items_of(it) : std::vector<value>(1)) {
        const std::vector<value> pair = items_of(entry);
        if (pair.size() != 2 || pair[0].kind() != form::text)
          throw failure("\"graph\" must be an object, or a list of pairs");
        item_.emplace_back(around_.names.in_tool(owner::graph, pair[0].text()), pair[1]);
      }
      graph_attributes_ = finished(item_);
    }
    outer_.emplace_back(key_, it);
  }

  void take_other(value token) {
    if (at_ == place::node_list || at_ == place::edge_list)
      throw failure("{} must be an object, not {}", where(), shown(token));
    if (at_ == place::outside)
      throw failure(R"(the file must hold an object with "nodes" and "edges"{})", advice(token));
    if (at_ == place::envelope) {
      take_outer(token);
    } else {
      item_.emplace_back(key_, token);
    }
  }

  [[noreturn]] void refuse_second_end() const {
    throw failure("{} has the key \"{}\" twice", where(), around_.names.in_file(owner::edge, key_));
  }

  [[gnu::always_inline]] void take_end(value& end, std::uint8_t& end_place, value token) {
    if (!end.is_null()) refuse_second_end();
    end_place = static_cast<std::uint8_t>(std::min<std::size_t>(item_.size(), UINT8_MAX));
    if (source_.is_null() && target_.is_null()) edge_.has_target_first = &end == &target_;
    end = value(token.kind(), token.text());
  }

  void finish_node() {
    const attribute_list keys = finished(item_);
    if (const value& id = keys.get("id"); !id.is_null()) require_id(id_name(), id);
    builder_.add_node(keys);
    at_ = place::node_list;
    ++position_;
  }

  void finish_edge() {
    if (!item_.empty()) edge_.attributes = finished(item_);
    if (!source_.is_name()) require_id(around_.names.in_file(owner::edge, "source"), source_);
    if (!target_.is_name()) require_id(around_.names.in_file(owner::edge, "target"), target_);
    if (around_.is_reversed) std::swap(source_, target_);
    builder_.add_edge(source_, target_, edge_);
    edge_ = blank_edge;
    source_ = target_ = no_value;
    has_edges_ = true;
    at_ = place::edge_list;
    ++position_;
  }

  void require_id(std::string_view name, const value& it) const {
    if (it.is_null()) throw failure("{0} has no \"{1}\"; if it has another name, give --key {1}=NAME", where(), name);
    if (!it.can_be_id())
      throw failure("{}: \"{}\" must be a string, a number or a list, not {}", where(), name, shown(it));
  }

  /// Where no node has an id, each goes by its `name` if those are all different strings, and else by its position.
  void settle_ids() {
    std::vector<node>& nodes = builder_.nodes();
    const auto lacks_id = [](const node& it) { return it.attributes.get("id").is_null(); };
    const auto first = std::ranges::find_if(nodes, lacks_id);
    if (first == nodes.end()) return;
    if (around_.names.renames("id") || !std::ranges::all_of(nodes, lacks_id))
      throw failure("nodes[{}] has no \"{}\"", first - nodes.begin(), id_name());
    value_table names;
    for (const node& it : nodes) {
      if (const value& name = it.attributes.get(key::named("name")); name.kind() == form::text) names.add(name);
    }
    around_.lacks_ids = names.size() < nodes.size();
    if (!around_.lacks_ids) around_.names.add("id=name");
    for (std::size_t position = 0; node & it : nodes) {
      item_.clear();
      for (const attribute& old : it.attributes) {
        if (old.key() != "id")
          item_.emplace_back(!around_.lacks_ids && old.key().name() == "name" ? key("id") : old.key(), old.value());
      }
      if (around_.lacks_ids) item_.emplace_back(key("id"), value::of_text('#' + std::to_string(position++)));
      it.attributes = attribute_list(item_);
    }
  }

  /// Empties `items`.
  attribute_list finished(std::vector<attribute>& items) {
    ++stamp_;
    for (const attribute& it : items) {
      if (it.key().number() >= stamps_.size()) stamps_.resize(std::size_t{it.key().number()} + 64);
      if (std::exchange(stamps_[it.key().number()], stamp_) == stamp_)
        throw failure("{} has the key \"{}\" twice", where(), shortened(it.key().name()));
    }
    const attribute_list kept(items);
    items.clear();
    return kept;
  }

  [[nodiscard]] std::string where() const {
    if (at_ == place::envelope) return "the file";
    if (at_ == place::graph) return "\"graph\"";
    return fmt::format("{}[{}]", outer_.back().key().name(), position_);
  }

  envelope around_;
  graph_test is_graph_;
  place at_ = place::outside;
  std::size_t position_ = 0;  ///< In the list of nodes or edges.
  key key_ = "id";
  std::array<guess, 16> guesses_;
  std::size_t keys_seen_ = 0;
  std::vector<attribute> outer_;
  std::vector<attribute> item_;  ///< Of the node, edge or graph that is open.
  edge edge_;
  value source_;
  value target_;
  bool has_edges_ = false;
  std::vector<std::size_t> stamps_;  ///< For each key, the last list that had it.
  std::size_t stamp_ = 0;
  attribute_list graph_attributes_;
  graph_builder builder_;
};

/// Undoes a parse in place. That ends each string with a zero byte, and moves up what follows an escape in one.
class text_restorer {
 public:
  explicit text_restorer(std::span<char> text) : text_(text) {
    const std::string_view whole(text.data(), text.size());
    for (std::size_t first = whole.find('\\'); first != std::string_view::npos;) {
      std::size_t end = first;
      while (end < whole.size() && whole[end] != '"') end += whole[end] == '\\' ? 2U : 1U;
      const std::string_view moved = whole.substr(first, end - first);
      places_.push_back({first, first + moved.size()});
      saved_ += moved;
      first = whole.find('\\', end);
    }
  }

  void restore() const {
    std::ranges::replace(text_, '\0', '"');
    for (std::size_t from = 0; const auto& [first, end] : places_)
      from += saved_.copy(&text_[first], end - first, from);
  }

 private:
  std::span<char> text_;
  std::vector<span_of_text> places_;
  std::string saved_;
};

/// With no `is_graph`, its messages give no advice.
document read_with(std::span<char> text, const reading& how, const graph_test& is_graph) {
  const std::string_view whole(text.data(), text.size());
  const span_of_text own = how.at ? object_at(whole, *how.at, is_graph) : span_of_text{0, text.size()};
  const std::span<char> object = text.subspan(own.first, own.end - own.first);
  const text_restorer restorer(object);
  // Where more text follows the object, all of it has been parsed before.
  const auto is_sound = [&](const rapidjson::ParseResult& parsed) {
    return !parsed.IsError() || (how.at && parsed.Code() == rapidjson::kParseErrorDocumentRootNotSingular);
  };
  rapidjson::ParseResult parsed;
  try {
    rapidjson::InsituStringStream stream(object.data());
    reader graph_reader(how, object.size(), is_graph);
    parsed = parse_in_place(stream, graph_reader);
    if (is_sound(parsed)) {
      document found = std::move(graph_reader).finish(how.at.value_or(""));
      found.envelope.before = whole.substr(0, own.first);
      if (how.at) found.envelope.after = whole.substr(own.end);
      return found;
    }
  } catch (const failure&) {
    restorer.restore();
    throw;
  }
  restorer.restore();
  refuse_syntax(whole, parsed.Code(), parsed.Offset());
}

}  // namespace

document read_node_link(std::span<char> text, const reading& how) {
  return read_with(text, how, [&](std::string_view object) {
    try {
      const reading alone{.names = how.names, .at = {}, .is_reversed = how.is_reversed, .costs = {}};
      read_with(pool::adopt(std::string(object)), alone, nullptr);
      return true;
    } catch (const failure&) {
      return false;
    }
  });
}

}  // namespace tool::json
