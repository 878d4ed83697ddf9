#include "model/graph.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <set>
#include <utility>

#include <flowpass/core/flags.hpp>
#include <flowpass/io/names.hpp>

#include "json/values.hpp"
#include "model/body_keys.hpp"
#include "model/storage_keys.hpp"
#include "model/value_table.hpp"
#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool {
namespace {

using flowpass::role;

/// Reads known keys as their types. A null counts as a missing key.
class typed_keys {
 public:
  explicit typed_keys(const attribute_list& attributes) : attributes_(&attributes) {}

  [[nodiscard]] bool flag(tool::key key) const {
    const value& it = attributes_->get(key);
    require(it.is_null() || it.kind() == value::form::boolean, key, "true or false");
    return it == value::yes();
  }

  /// For a key that files of the first format may have used for something else: any other value is someone else's.
  [[nodiscard]] std::optional<bool> flag_if_one(tool::key key) const { return flag_in(attributes_->get(key)); }

  [[nodiscard]] const value& name(tool::key key) const {
    const value& it = attributes_->get(key);
    require(it.is_null() || it.is_name(), key, "a string or an integer");
    return it;
  }

  [[nodiscard]] std::optional<number> amount(tool::key key) const {
    const value& it = attributes_->get(key);
    if (it.is_null()) return {};
    require(it.is_number(), key, "a number");
    const number found = number_in(it.text());
    require(std::isfinite(as_double(found)), key, "a finite number");
    if (as_double(found) < 0) throw failure("\"{}\" is negative: {}", key.name(), shown(it));
    return found;
  }

  [[nodiscard]] std::optional<int> slot(tool::key key) const {
    const std::optional<number> given = amount(key);
    if (!given) return {};
    const double found = as_double(*given);
    require(found == std::floor(found) && found <= std::numeric_limits<int>::max(), key, "a whole number below 2^31");
    return static_cast<int>(found);
  }

  /// A switch's output, or the value of the predicate that chooses it.
  [[nodiscard]] std::optional<bool> branch(tool::key key) const {
    const value& it = attributes_->get(key);
    if (it.is_null()) return {};
    if (it.kind() == value::form::boolean) return it == value::yes();
    const double output = it.is_number() ? as_double(number_in(it.text())) : -1;
    require(output == 0 || output == 1, key, "0, 1, false or true");
    return output == 1;
  }

  [[nodiscard]] role node_role() const {
    const value& it = attributes_->get("role");
    if (it.is_null()) return role::ordinary;
    const std::optional<role> found = flowpass::role_named(it.text());
    if (!found) throw failure("unknown role {}", shown(it));
    return *found;
  }

  void require(bool holds, tool::key key, std::string_view wanted) const {
    if (!holds) throw failure("\"{}\" must be {}, not {}", key.name(), wanted, shown(attributes_->get(key)));
  }

 private:
  const attribute_list* attributes_;
};

void check_cost(const attribute_list& attributes) {
  const value& cost = attributes.get("cost");
  if (cost.kind() != value::form::compound || cost.is_list()) {
    static_cast<void>(typed_keys(attributes).amount("cost"));
    return;
  }
  for (const auto& [device, amount] : json::members_of(cost)) {
    const double time = amount.is_number() ? as_double(number_in(amount.text())) : -1;
    if (!amount.is_null() && (time < 0 || !std::isfinite(time)))
      throw failure("\"cost\" on {} must be a finite number, 0 or more, not {}", shown(device), shown(amount));
  }
}

void read_node(node& it) try {
  const typed_keys keys(it.attributes);
  it.id = it.attributes.get("id");
  it.role = keys.node_role();
  it.pure = keys.flag("pure");
  it.keep = keys.flag("keep");
  it.loop_invariant = keys.flag("loop_invariant");
  it.must_compile = keys.flag("must_compile");
  it.reads_shape_only = keys.flag("reads_shape_only");
  it.fusible = keys.flag("fusible");
  for (const key name : {key("device"), key("cluster"), key("frame"), key("channel")})
    static_cast<void>(keys.name(name));
  static_cast<void>(it.taken());
  static_cast<void>(it.trips());
  check_cost(it.attributes);
  it.has_storage_keys = it.attributes.has("view_of") || it.attributes.has("reads") || it.attributes.has("writes");
} catch (const failure& why) {
  throw failure("node {}: {}", shown(it.id), why.what());
}

bool has_any_number_of_outputs(role r) { return r == role::ordinary || r == role::opaque || r == role::variable; }

/// A null here could mean a value of unknown size, or no value. A wrong guess would let a data edge be removed.
void refuse_null_data_keys(const attribute_list& attributes) {
  for (const key name : {key("output"), key("input"), key("bytes")}) {
    if (attributes.has(name))
      throw failure("\"{}\" is null: give a number for a data edge, or leave it out for a control edge", name.name());
  }
}

void read_edge(edge& it, const node& source, const node& target, bool has_bodies) try {
  const typed_keys keys(it.attributes);
  const std::optional<int> output = keys.slot("output");
  const std::optional<int> input = keys.slot("input");
  const std::optional<number> bytes = keys.amount("bytes");
  const std::optional<int> yields = has_bodies ? index_in(it.attributes.get("yields")) : std::nullopt;
  if (yields && input) throw failure(R"(an edge that "yields" fills no slot, so it can have no "input")");
  const bool has_port = output.has_value() || input.has_value() || yields.has_value();
  const bool has_bytes_alone = bytes.has_value() && !has_port;
  if (has_bytes_alone && source.role == role::switch_) throw failure("data from a switch needs an \"output\", 0 or 1");
  it.output = output.value_or(0);
  it.input = input.value_or(flowpass::next_input);
  it.yields = yields.value_or(edge::no_yield);
  it.is_data = has_port || has_bytes_alone;
  if (!it.is_data) refuse_null_data_keys(it.attributes);
  it.has_own_value = has_bytes_alone && has_any_number_of_outputs(source.role);
  keys.require(std::isfinite(it.delay()), "delay", "a finite number");
  it.writes = keys.flag_if_one("writes");
  it.keep = keys.flag("keep");
  it.from_host = keys.flag("from_host");
  it.to_host = keys.flag("to_host");
  it.must_be_constant = keys.flag("must_be_constant");
} catch (const failure& why) {
  throw failure("edge {} -> {}: {}", shown(source.id), shown(target.id), why.what());
}

/// An edge with `bytes` alone reads output 0 of a carrier, or of an owner that yields no other.
void share_single_values(graph& whole) {
  flowpass::flags has_several;
  for (const edge& link : whole.edges) {
    if (link.yields > 0) has_several.set(link.target);
  }
  for (edge& link : whole.edges) {
    const body_keys& source = whole.nesting[link.source];
    if (source.carries || (source.bodies != flowpass::body_kind::none && !has_several[link.source]))
      link.has_own_value = false;
  }
}

/// Gives each edge that carries a value of its own the lowest output of its source that is still free.
void number_own_values(graph& it) {
  if (std::ranges::none_of(it.edges, &edge::has_own_value)) return;
  std::set<std::pair<node_index, int>> named;
  for (const edge& link : it.edges) {
    if (link.is_data && !link.has_own_value) named.emplace(link.source, link.output);
  }
  std::vector<int> next(it.nodes.size(), 0);
  for (edge& link : it.edges) {
    if (!link.has_own_value) continue;
    while (named.contains({link.source, next[link.source]})) ++next[link.source];
    link.output = next[link.source]++;
  }
}

}  // namespace

double as_double(const number& amount) {
  return std::visit([](auto it) { return static_cast<double>(it); }, amount);
}

number number_in(std::string_view text) {
  std::int64_t exact = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), exact);
  if (error == std::errc{} && stop == text.data() + text.size()) return exact;
  return std::strtod(std::string(text).c_str(), nullptr);
}

std::optional<value> node::cluster() const {
  const value& name = attributes.get("cluster");
  return name.is_null() ? std::nullopt : std::optional(name);
}

std::optional<bool> node::taken() const {
  return role == role::switch_ ? typed_keys(attributes).branch("taken") : std::nullopt;
}

std::optional<int> node::trips() const {
  return role == role::enter ? typed_keys(attributes).slot("trips") : std::nullopt;
}

const value& node::cost() const {
  return attributes.has("cost from elsewhere") ? attributes.get("cost from elsewhere") : attributes.get("cost");
}

double edge::bytes() const {
  const value& size = attributes.get("bytes");
  return size.is_null() ? 0 : as_double(number_in(size.text()));
}

double edge::delay() const {
  const value& time = attributes.get("delay");
  return time.is_number() ? as_double(number_in(time.text())) : 0;
}

std::vector<std::uint32_t> device_numbers(const graph& it) {
  value_table devices;
  std::vector<std::uint32_t> numbers;
  numbers.reserve(it.nodes.size());
  for (const node& member : it.nodes) numbers.push_back(devices.add(member.device()));
  return numbers;
}

std::string label_of(const node& it, char line_break) {
  const value& label = it.attributes.get("label");
  if (label.kind() != value::form::text || label.text().empty()) return std::string(it.id.text());
  if (!it.attributes.has(origin_key)) return std::string(label.text());  // Only DOT has escapes.
  std::string text;
  for (std::string_view rest = label.text(); !rest.empty(); rest.remove_prefix(1)) {
    if (rest.size() == 1 || rest[0] != '\\') {
      text += rest[0];
      continue;
    }
    rest.remove_prefix(1);
    const bool breaks_line = rest[0] == 'n' || rest[0] == 'l' || rest[0] == 'r';
    text += rest[0] == 'N' ? it.id.text() : std::string_view(breaks_line ? &line_break : rest.data(), 1);
  }
  return std::string(trimmed(text));
}

std::string title_of(const node& it) {
  const std::string label = label_of(it);
  return label == it.id.text() ? bare(it.id) : printable(shortened(label));
}

bool graph::has_costs() const {
  return std::ranges::any_of(nodes, [](const node& it) { return !it.cost().is_null(); }) ||
         std::ranges::any_of(edges, [](const edge& it) { return it.delay() != 0; });
}

std::optional<bool> graph::prefilled(node_index index) const {
  return flag_in(nodes[index].attributes.get("prefilled"));
}

std::uint64_t graph::result_bytes(node_index index, int output) const {
  const value& given = nodes[index].attributes.get("result_bytes");
  if (given.is_null()) return 0;
  const std::vector<std::uint64_t> sizes = sizes_in(given).value_or(std::vector<std::uint64_t>());
  return std::cmp_less(output, sizes.size()) ? sizes[static_cast<std::size_t>(output)] : 0;
}

const std::map<std::string, double, std::less<>>& time_units() {
  static const std::map<std::string, double, std::less<>> units{{"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}};
  return units;
}

void read_keys(graph& it) {
  const typed_keys keys(it.attributes);
  const std::optional<number> bandwidth = keys.amount("bandwidth");
  keys.require(!bandwidth || as_double(*bandwidth) > 0, "bandwidth", "more than 0");
  if (bandwidth) it.bandwidth = as_double(*bandwidth);
  if (const value& unit = it.attributes.get("time_unit"); !unit.is_null()) {
    keys.require(time_units().contains(unit.text()), "time_unit", "ns, us, ms or s");
    it.microseconds_per_tick = time_units().find(unit.text())->second;
  }
  it.outputs_marked = keys.flag_if_one("outputs_marked");
  it.dependencies_explicit = keys.flag_if_one("dependencies_explicit").value_or(false);
  for (node& member : it.nodes) read_node(member);
  read_bodies(it);
  for (edge& link : it.edges) {
    if (!link.attributes.empty()) read_edge(link, it.nodes[link.source], it.nodes[link.target], it.has_bodies());
  }
  if (it.has_bodies()) share_single_values(it);
  number_own_values(it);
}

}  // namespace tool
