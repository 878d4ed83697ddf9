#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "json/node_link.hpp"
#include "model/builder.hpp"
#include "system/failure.hpp"

namespace tool::json {
namespace {

using form = value::form;

/// Copies a list or object that the tool does not look into, token by token.
class compound_copy {
 public:
  [[nodiscard]] bool is_open() const { return !closers_.empty(); }

  void open(char bracket) {
    add({&bracket, 1});
    closers_ += bracket == '[' ? ']' : '}';
    needs_comma_ = false;
  }

  void key(std::string_view name) {
    add(json::quoted(name) + ':');
    needs_comma_ = false;
  }

  void add(std::string_view token) {
    if (std::exchange(needs_comma_, true)) text_ += ',';
    text_ += token;
  }

  void close() {
    text_ += closers_.back();
    closers_.pop_back();
    needs_comma_ = is_open();
  }

  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
  std::string closers_;
  bool needs_comma_ = false;
};

/// The library's message, without its code and without the token, which may be of any length.
std::string reason_in(std::string_view message) {
  message.remove_prefix(message.find(' ') + 1);
  if (constexpr std::string_view lead = "parse error at "; message.starts_with(lead))
    message.remove_prefix(lead.size());
  const std::size_t token = message.find("; last read: ");
  return shortened(message.substr(0, token), 300);
}

/// Names the things that people most often put in JSON, given the text from where the parser stopped.
std::string_view hint_at(std::string_view rest) {
  if (rest.starts_with("NaN") || rest.starts_with("Infinity")) return " (JSON has no NaN or Infinity)";
  if (rest.starts_with('/') || rest.starts_with('#')) return " (JSON has no comments)";
  if (rest.starts_with('\'')) return " (JSON's strings take double quotes)";
  return rest.starts_with("```") ? " (remove the Markdown fence)" : "";
}

/// Takes the parser's events and builds the graph as they come, so no tree of the whole file is ever held.
class reader {
 public:
  explicit reader(std::string_view text) : text_(text) {}

  bool null() { return scalar(form::null, ""); }
  bool boolean(bool it) { return scalar(form::boolean, it ? "true" : "false"); }
  // The parser calls this only for a number with a minus sign.
  bool number_integer(std::int64_t it) { return scalar(form::integer, it == 0 ? "-0" : std::to_string(it)); }
  bool number_unsigned(std::uint64_t it) { return scalar(form::integer, std::to_string(it)); }
  bool number_float(double /*rounded*/, const std::string& spelling) {
    return scalar(spelling.find_first_of(".eE") == std::string::npos ? form::integer : form::real, spelling);
  }
  bool string(const std::string& it) { return scalar(form::text, it); }
  static bool binary(const nlohmann::json::binary_t& /*not_in_json*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open('{'); }
  bool start_array(std::size_t /*size*/) { return open('['); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    if (copy_.is_open()) {
      copy_.key(name);
    } else {
      key_ = name;
    }
    return true;
  }

  bool parse_error(std::size_t end, const std::string& /*token*/, const nlohmann::json::exception& why) const {
    throw failure("not valid JSON: {}{}", reason_in(why.what()),
                  hint_at(text_.substr(std::min(end - 1, text_.size()))));
  }

  document finish() && {
    const auto has = [&](std::string_view name) { return !envelope_.get(name).is_null(); };
    const form multigraph = envelope_.get("multigraph").kind;
    const value& directed = envelope_.get("directed");
    if (!has("nodes")) throw failure("the file has no \"nodes\" list");
    if (!has("edges") && !has("links")) throw failure("the file has no \"edges\" list");
    if (has("edges") && has("links")) throw failure(R"(the file has both "edges" and "links"; keep one)");
    if (has("multigraph") && multigraph != form::boolean) throw failure("\"multigraph\" must be true or false");
    if (has("directed") && directed.kind != form::boolean) throw failure("\"directed\" must be true or false");
    if (has("directed") && directed != value::yes()) throw failure("the graph is undirected (\"directed\" is false)");
    return {.graph = std::move(builder_).finish(std::move(graph_attributes_)), .envelope = std::move(envelope_)};
  }

 private:
  /// The innermost list or object that the tool looks into.
  enum class place : std::uint8_t { outside, envelope, graph, node_list, node, edge_list, edge };

  bool scalar(form kind, std::string_view text) {
    if (copy_.is_open()) {
      copy_.add(encoded({kind, std::string(text)}));
    } else {
      take(kind, text);
    }
    return true;
  }

  bool open(char bracket) {
    if (++depth_ > max_depth) throw failure("the JSON is nested more than {} deep", max_depth);
    const place inner = copy_.is_open() ? place::outside : place_opened_by(bracket);
    if (inner == place::outside) {
      copy_.open(bracket);
      return true;
    }
    if (at_ == place::envelope) {
      envelope_.items.push_back({key_, {form::compound, ""}});
      position_ = 0;
    }
    at_ = inner;
    return true;
  }

  [[nodiscard]] place place_opened_by(char bracket) const {
    if (bracket == '[') {
      if (at_ != place::envelope) return place::outside;
      if (key_ == "nodes") return place::node_list;
      return key_ == "edges" || key_ == "links" ? place::edge_list : place::outside;
    }
    if (at_ == place::outside) return place::envelope;
    if (at_ == place::node_list) return place::node;
    if (at_ == place::edge_list) return place::edge;
    return at_ == place::envelope && key_ == "graph" ? place::graph : place::outside;
  }

  bool close() {
    --depth_;
    if (copy_.is_open()) {
      copy_.close();
      if (!copy_.is_open()) take(form::compound, copy_.take());
    } else if (at_ == place::node) {
      finish_node();
    } else if (at_ == place::edge) {
      finish_edge();
    } else {
      if (at_ == place::graph) refuse_repeated_keys(graph_attributes_);
      if (at_ == place::envelope) refuse_repeated_keys(envelope_);
      at_ = place::envelope;
    }
    return true;
  }

  /// Files a whole value under the last key.
  void take(form kind, std::string_view text) {
    if (at_ == place::edge && key_ == "source") {
      take_end(source_, edge_.source_place, kind, text);
    } else if (at_ == place::edge && key_ == "target") {
      take_end(target_, edge_.target_place, kind, text);
    } else {
      attribute it{key_, {kind, std::string(text)}};
      list_for(it.value).items.push_back(std::move(it));
    }
  }

  /// Refuses a value that stands where the format wants a list or an object.
  attribute_list& list_for(const value& it) {
    if (at_ == place::node || at_ == place::edge) return item_;
    if (at_ == place::graph) return graph_attributes_;
    if (at_ == place::outside) throw failure(R"(the file must hold an object with "nodes" and "edges")");
    if (at_ != place::envelope) throw failure("{} must be an object, not {}", where(), shown(it));
    if (key_ == "nodes" || key_ == "edges" || key_ == "links") throw failure("\"{}\" must be a list", key_);
    if (key_ == "graph" && !it.is_null()) throw failure("\"graph\" must be an object");
    return envelope_;
  }

  /// Most of a large file is the ends of edges, so these reuse their memory.
  void take_end(value& end, std::uint32_t& end_place, form kind, std::string_view text) {
    if (!end.is_null()) throw failure("{} has the key \"{}\" twice", where(), key_);
    const int ends_so_far = source_.is_null() && target_.is_null() ? 0 : 1;
    end_place = static_cast<std::uint32_t>(item_.items.size() + ends_so_far);
    end.kind = kind;
    end.text = text;
    require_name(key_, end);
  }

  void finish_node() {
    refuse_repeated_keys(item_);
    require_name("id", item_.get("id"));
    builder_.add_node(std::exchange(item_, {}));
    at_ = place::node_list;
    ++position_;
  }

  void finish_edge() {
    refuse_repeated_keys(item_);
    require_name("source", source_);
    require_name("target", target_);
    edge_.attributes = std::exchange(item_, {});
    builder_.add_edge(source_, target_, std::exchange(edge_, {}));
    source_.kind = target_.kind = form::null;
    at_ = place::edge_list;
    ++position_;
  }

  void require_name(std::string_view name, const value& it) const {
    if (it.is_null()) throw failure("{} has no \"{}\"", where(), name);
    if (!it.is_name()) throw failure("{}: \"{}\" must be a string or an integer, not {}", where(), name, shown(it));
  }

  void refuse_repeated_keys(const attribute_list& attributes) {
    keys_.clear();
    for (const attribute& it : attributes.items) keys_.emplace_back(it.key);
    std::ranges::sort(keys_);
    const auto repeated = std::ranges::adjacent_find(keys_);
    if (repeated != keys_.end()) throw failure("{} has the key \"{}\" twice", where(), shortened(*repeated));
  }

  [[nodiscard]] std::string where() const {
    if (at_ == place::envelope) return "the file";
    if (at_ == place::graph) return "\"graph\"";
    return fmt::format("{}[{}]", envelope_.items.back().key, position_);
  }

  std::string_view text_;
  place at_ = place::outside;
  std::size_t depth_ = 0;
  std::size_t position_ = 0;  ///< In the list of nodes or edges.
  std::string key_;
  compound_copy copy_;
  attribute_list item_;  ///< Of the node or edge that is open.
  edge edge_;
  value source_;
  value target_;
  std::vector<std::string_view> keys_;
  attribute_list graph_attributes_;
  envelope envelope_;
  graph_builder builder_;
};

}  // namespace

document read(std::string_view text) {
  if (text.empty()) throw failure("the input is empty");
  // The parser would take a zero byte for the end of the file.
  if (text.find('\0') != std::string_view::npos) {
    throw failure("not valid JSON: it has zero bytes, as a binary or UTF-16 file does; save it as UTF-8");
  }
  reader events(text);
  nlohmann::json::sax_parse(text, &events);
  return std::move(events).finish();
}

std::string quoted(std::string_view text) { return printable(nlohmann::json(text).dump()); }

}  // namespace tool::json
