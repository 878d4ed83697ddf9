#include "support/net.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <flowpass/io/names.hpp>

namespace test {
namespace {

std::string joined(const std::vector<std::string>& parts, const std::string& between) {
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : between) + part;
  return text;
}

class parser {
 public:
  explicit parser(std::string_view text) : rest_(text) {}

  net run() {
    while (!rest_.empty()) {
      if (!eat(' ') && !eat(';') && !eat('\n')) statement();
    }
    for (const pending& edge : edges_) {
      const bool is_input = !index_.contains(edge.source) && (edge.source == "x" || edge.source == "p");
      use input = edge.input;
      input.source = static_cast<int>(declare(edge.source));
      if (is_input) graph_.ops.back().keep = true;
      graph_.ops[edge.target].inputs.push_back(input);
    }
    return graph_;
  }

 private:
  struct pending {
    std::string source;
    std::size_t target;
    use input;
  };

  bool eat(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string word() {
    std::size_t length = 0;
    const auto in_word = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '\'';
    };
    while (length < rest_.size() && in_word(static_cast<unsigned char>(rest_[length]))) ++length;
    if (length == 0) throw std::invalid_argument("expected a word at: " + std::string(rest_));
    return std::string(std::exchange(rest_, rest_.substr(length)).substr(0, length));
  }

  std::string enclosed(char open, char close, const std::string& fallback) {
    if (!eat(open)) return fallback;
    std::string inside = word();
    eat(close);
    return inside;
  }

  std::optional<int> number_before(char sign) {
    const std::size_t digits = rest_.find_first_not_of("0123456789");
    if (digits == 0 || digits == std::string_view::npos || rest_[digits] != sign) return {};
    const int number = std::stoi(word());
    eat(sign);
    return number;
  }

  std::size_t declare(const std::string& name) {
    const auto [found, added] = index_.emplace(name, graph_.ops.size());
    if (added) graph_.ops.push_back({.name = name});
    return found->second;
  }

  void statement() {
    const bool keep = eat('!');
    const std::string name = word();
    const std::size_t node = declare(name);
    if (keep) graph_.ops[node].keep = true;
    if (eat('>')) edges_.push_back({name, declare(word()), {}});
    if (eat('=')) definition(node);
  }

  void definition(std::size_t index) {
    op& node = graph_.ops[index];
    node.kind = word();
    node.must_compile = eat('*');
    node.label = enclosed('[', ']', "");
    eat('(');
    while (!eat(')')) {
      std::optional<bool> writes;
      const std::optional<int> yields = number_before('=');
      const std::optional<int> slot = number_before('@');
      const bool from_body = eat('?') || yields.has_value();
      if (rest_.starts_with('*') || rest_.starts_with('~')) writes = !eat('~') && eat('*');
      const bool control = eat('^');
      const bool keep = eat('^');
      const std::string source = word();
      const int output = eat(':') ? std::stoi(word()) : 0;
      edges_.push_back({source,
                        index,
                        {.output = control ? -1 : output,
                         .keep = keep,
                         .writes = writes,
                         .yields = yields,
                         .from_body = from_body,
                         .slot = slot}});
      eat(',');
    }
    node.cost = std::stoll(enclosed('{', '}', "0"));
    node.bytes = std::stoll(enclosed('<', '>', "0"));
    if (eat('@')) node.device = std::stoi(word());
    if (eat('#')) node.cluster = word();
    if (eat('/')) node.owner = word();
    if (eat('.')) node.body = std::stoi(word());
  }

  std::string_view rest_;
  net graph_;
  std::map<std::string, std::size_t> index_;
  std::vector<pending> edges_;
};

std::string statement_of(const net& graph, const op& node) {
  std::string text = (node.keep ? "!" : "") + node.name + "=" + node.kind + (node.must_compile ? "*" : "");
  if (!node.label.empty()) text += "[" + node.label + "]";
  text += "(" + graph.inputs_of(node) + ")";
  if (node.cost != 0) text += "{" + std::to_string(node.cost) + "}";
  if (node.bytes != 0) text += "<" + std::to_string(node.bytes) + ">";
  if (node.device != 0) text += "@" + std::to_string(node.device);
  if (node.cluster) text += "#" + *node.cluster;
  if (!node.owner.empty()) text += "/" + node.owner;
  return node.body == 0 ? text : text + "." + std::to_string(node.body);
}

std::string data_input_of(const std::string& source, const use& input) {
  std::string text = input.output == 0 ? source : source + ":" + std::to_string(input.output);
  if (input.writes) text.insert(0, *input.writes ? "*" : "~");
  if (input.from_body) return input.yields ? std::to_string(*input.yields) + "=" + text : "?" + text;
  return input.slot ? std::to_string(*input.slot) + "@" + text : text;
}

flowpass::body_kind bodies_of(const std::string& kind) {
  const auto* const found = std::ranges::find(flowpass::body_kind_names, kind);
  if (found == flowpass::body_kind_names.end()) return flowpass::body_kind::none;
  return static_cast<flowpass::body_kind>(found - flowpass::body_kind_names.begin());
}

}  // namespace

flowpass::node_facts op::facts() const {
  const bool invariant = kind == "invariant";
  const auto role = invariant ? flowpass::role::enter : flowpass::role_named(kind).value_or(flowpass::role::ordinary);
  const bool has_effects =
      kind == "effect" || kind == "variable" || kind == "opaque" || kind == "send" || kind == "recv";
  const flowpass::label name = label.empty() ? flowpass::label() : flowpass::label(label);
  return {.role = role,
          .pure = !has_effects,
          .keep = keep,
          .frame = name,
          .loop_invariant = invariant,
          .channel = name,
          .view_of = kind == "view" ? std::optional(0) : std::nullopt,
          .bodies = bodies_of(kind),
          .carries = kind == "carries" ? std::optional(std::stoi(label)) : std::nullopt};
}

int net::index_of(const std::string& name) const {
  const auto found = std::ranges::find(ops, name, &op::name);
  if (found == ops.end()) throw std::invalid_argument("no node " + name + " in " + print(*this));
  return static_cast<int>(found - ops.begin());
}

const op& net::operator[](const std::string& name) const { return ops[static_cast<std::size_t>(index_of(name))]; }

std::size_t net::count(const std::string& kind) const {
  return static_cast<std::size_t>(std::ranges::count(ops, kind, &op::kind));
}

std::size_t net::edges() const {
  std::size_t total = 0;
  for (const op& node : ops) total += node.inputs.size();
  return total;
}

std::string net::inputs_of(const op& node) const {
  std::vector<std::string> data;
  std::vector<std::string> from_bodies;
  std::vector<std::string> control;
  for (const use& input : node.inputs) {
    const std::string& source = ops[static_cast<std::size_t>(input.source)].name;
    if (input.is_data()) {
      (input.from_body ? from_bodies : data).push_back(data_input_of(source, input));
    } else {
      control.push_back((input.keep ? "^^" : "^") + source);
    }
  }
  std::ranges::sort(from_bodies);
  std::ranges::sort(control);
  data.insert(data.end(), from_bodies.begin(), from_bodies.end());
  data.insert(data.end(), control.begin(), control.end());
  return joined(data, ",");
}

std::string numbered(const std::string& pattern, int number) {
  std::string text;
  for (const char letter : pattern) text += letter == '$' ? std::to_string(number) : std::string(1, letter);
  return text;
}

std::string repeated(int count, const std::string& pattern) {
  std::string text;
  for (int number = 0; number < count; ++number) text += numbered(pattern, number);
  return text;
}

net parse(const std::string& text) { return parser(text).run(); }

std::string print(const net& graph) {
  std::vector<std::string> statements;
  statements.reserve(graph.ops.size());
  for (const op& node : graph.ops) statements.push_back(statement_of(graph, node));
  return joined(statements, "; ");
}

std::string canonical(const net& graph) {
  std::vector<std::string> statements;
  statements.reserve(graph.ops.size());
  for (const op& node : graph.ops) statements.push_back(statement_of(graph, node));
  std::erase(statements, "!x=effect()");
  std::erase(statements, "!p=effect()");
  std::ranges::sort(statements);
  return joined(statements, "; ");
}

}  // namespace test
