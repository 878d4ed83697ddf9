#pragma once

#include <charconv>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/tensorflow/devices.hpp>
#include <flowpass/adapters/detail/tensorflow/ops.hpp>
#include <flowpass/detail/stop.hpp>

namespace flowpass::tf {

/// What a session will feed and fetch, as node or tensor names. Targets count as fetches. With no fetches, any node may
/// be fetched, so all stay.
struct endpoints {
  std::vector<std::string> feeds = {};
  std::vector<std::string> fetches = {};
};

/// Functions by name, each with the reason why it was passed over.
using skipped_functions = std::map<std::string, absl::Status>;

/// A node's position in the GraphDef.
using node_index = unsigned;

/// One output of a node, or with -1 the node itself as a control input.
struct tensor {
  node_index node = 0;
  int output = -1;
};

namespace detail {

inline constexpr std::string_view cluster_attr = "_XlaCluster";
inline constexpr std::string_view colocation_attr = "_class";
inline constexpr std::string_view keep_attr = "_grappler_do_not_remove";

/// Splits "node", "node:2" or "^node" into the node's name and the output.
inline std::pair<std::string_view, int> split_tensor_name(std::string_view text) {
  if (text.starts_with('^')) return {text.substr(1), -1};
  const std::size_t colon = text.find_last_not_of("0123456789");
  if (colon == std::string_view::npos || text[colon] != ':') return {text, 0};
  const std::string_view digits = text.substr(colon + 1);
  int output = 0;
  if (std::from_chars(digits.begin(), digits.end(), output).ec != std::errc{}) return {text, 0};
  return {text.substr(0, colon), output};
}

inline bool is_placeholder(const NodeDef& node) { return node.op() == "Placeholder" || node.op() == "PlaceholderV2"; }

/// Each node, string and text of a GraphDef is an allocation of its own, so reading one is mostly waiting for memory.
/// This asks for the parts of the nodes after `at`, each step once the one before has had time to arrive.
inline void prefetch_nodes_after(const GraphDef& def, int at) {
  constexpr int step = 2;
  if (at + (3 * step) >= def.node_size()) return;
  const NodeDef& far = def.node(at + (3 * step));
  __builtin_prefetch(&far);
  __builtin_prefetch(&far.input());
  __builtin_prefetch(&far.attr());
  const NodeDef& middle = def.node(at + (2 * step));
  for (const std::string* text : {&middle.name(), &middle.op(), &middle.device()}) __builtin_prefetch(text);
  const NodeDef& near = def.node(at + step);
  __builtin_prefetch(near.name().data());
  __builtin_prefetch(near.device().data());
}

inline void prefetch_inputs_after(const GraphDef& def, int at) {
  if (at + 2 >= def.node_size()) return;
  for (const std::string& text : def.node(at + 2).input()) __builtin_prefetch(&text);
  for (const std::string& text : def.node(at + 1).input()) __builtin_prefetch(text.data());
}

/// The nodes of a GraphDef, with their names, types and devices resolved.
class node_table {
 public:
  explicit node_table(const GraphDef& def) : def_(&def), signatures_(def.library()) {}

  absl::Status read(const endpoints& ends) {
    absl::Status status = read_nodes();
    for (node_index at = 0; status.ok() && at < size(); ++at) status = read_inputs(at);
    return status.ok() ? mark(ends) : status;
  }

  [[nodiscard]] const GraphDef& def() const { return *def_; }
  [[nodiscard]] node_index size() const { return static_cast<node_index>(nodes_.size()); }
  [[nodiscard]] std::size_t edge_count() const { return inputs_.size(); }
  [[nodiscard]] const NodeDef& node(node_index at) const { return def_->node(static_cast<int>(at)); }
  [[nodiscard]] const tf::signature& signature(node_index at) const { return signatures_[nodes_[at].signature]; }
  [[nodiscard]] const tf::device& device(node_index at) const { return devices_[nodes_[at].device]; }

  /// These stop the program on what the user has made up.
  [[nodiscard]] node_index known(node_index at) const {
    flowpass::detail::require(at < size(), "a GraphDef was asked about a node that it does not have");
    return at;
  }
  [[nodiscard]] tensor known(tensor value) const {
    flowpass::detail::require(value.node < size() && value.output >= 0 && exists(value),
                              "a GraphDef was asked about an output that it does not have");
    return value;
  }

  [[nodiscard]] std::string_view name(node_index at) const { return nodes_[at].name; }
  [[nodiscard]] std::string_view cluster(node_index at) const { return nodes_[at].cluster; }
  [[nodiscard]] bool is_colocated(node_index at) const { return nodes_[at].colocated; }
  [[nodiscard]] bool is_kept(node_index at) const { return nodes_[at].keep; }
  [[nodiscard]] bool is_fed(node_index at) const { return nodes_[at].fed; }
  [[nodiscard]] bool reads_ref(node_index at) const { return nodes_[at].reads_ref; }
  [[nodiscard]] bool has_fetches() const { return has_fetches_; }

  /// Fed, and more than a placeholder without inputs: its readers get the feed, and do not wait for its inputs. A
  /// control edge makes it run, unless it is a placeholder.
  [[nodiscard]] bool is_overridden(node_index at) const { return nodes_[at].overridden; }

  /// Data inputs by slot, then control inputs.
  [[nodiscard]] std::span<const tensor> inputs(node_index at) const {
    return std::span(inputs_).subspan(nodes_[at].first_input, nodes_[at].input_count);
  }

  [[nodiscard]] std::span<const tensor> data_inputs(node_index at) const {
    return inputs(at).first(nodes_[at].value_count);
  }

  [[nodiscard]] std::optional<node_index> find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
  }

  /// DT_INVALID if the op is unknown.
  [[nodiscard]] tensorflow::DataType type_of(tensor value) const {
    const tf::signature& source = signature(value.node);
    return source.op == nullptr ? tensorflow::DT_INVALID : source.outputs[static_cast<std::size_t>(value.output)];
  }

  /// What a known op takes an output of an unknown op for. DT_INVALID if none reads it.
  [[nodiscard]] tensorflow::DataType type_as_read(tensor value) const {
    const auto found = types_as_read_.find(std::pair(value.node, value.output));
    return found == types_as_read_.end() ? tensorflow::DT_INVALID : found->second;
  }

 private:
  struct node_record {
    std::string_view name;
    std::string_view cluster = {};
    int signature = 0;
    unsigned device = 0;
    std::size_t first_input = 0;
    std::size_t input_count = 0;
    std::size_t value_count = 0;
    node_index listed_next = 0;  ///< The node that last came after it in a list of inputs.
    bool colocated = false;
    bool reads_ref = false;
    bool fed = false;
    bool overridden = false;
    bool keep = false;
  };

  absl::Status read_nodes() {
    absl::flat_hash_map<std::string_view, unsigned> spellings;
    nodes_.reserve(static_cast<std::size_t>(def_->node_size()));
    by_name_.reserve(nodes_.capacity());
    std::size_t edges = 0;
    for (const NodeDef& it : def_->node()) {
      prefetch_nodes_after(*def_, static_cast<int>(size()));
      if (!by_name_.emplace(it.name(), size()).second) return bad_node(it, "has the name of another node");
      node_record made{
          .name = it.name(), .first_input = edges, .input_count = static_cast<std::size_t>(it.input_size())};
      const absl::StatusOr<int> number =
          signatures_.number_of(it, [&](const auto& name, const auto& value) { read_mark(name, value, made); });
      if (!number.ok()) return number.status();
      const std::optional<unsigned> device = number_device(it.device(), spellings);
      if (!device) return bad_node(it, "has the malformed device '", it.device(), "'");
      made.signature = *number;
      made.device = *device;
      nodes_.push_back(made);
      edges += nodes_.back().input_count;
    }
    inputs_.reserve(edges);
    return absl::OkStatus();
  }

  /// The device of the next node, or nothing if it is malformed. It is mostly that of the node before.
  std::optional<unsigned> number_device(const std::string& text,
                                        absl::flat_hash_map<std::string_view, unsigned>& known) {
    if (!nodes_.empty() && node(size() - 1).device() == text) return nodes_.back().device;
    const auto [spelling, is_new] = known.try_emplace(text, static_cast<unsigned>(devices_.size()));
    if (!is_new) return spelling->second;
    const std::optional<tf::device> parsed = parse_device(text);
    if (!parsed) return {};
    devices_.emplace_back(*parsed).spelling = text;
    return spelling->second;
  }

  static void read_mark(std::string_view name, const tensorflow::AttrValue& value, node_record& record) {
    if (name == cluster_attr) record.cluster = value.s();
    if (name == colocation_attr) record.colocated = true;
    if (name == keep_attr) record.keep = value.b();
  }

  absl::Status read_inputs(node_index at) {
    const NodeDef& it = node(at);
    prefetch_inputs_after(*def_, static_cast<int>(at));
    std::size_t& values = nodes_[at].value_count;
    for (const std::string& text : it.input()) {
      const auto [name, output] = split_tensor_name(text);
      const std::optional<node_index> source = find_input(name);
      if (!source) return bad_node(it, "has the input '", text, "', which names no node");
      inputs_.emplace_back(*source, output);
      if (output < 0) continue;
      if (nodes_[at].first_input + ++values != inputs_.size()) {
        return bad_node(it, "has the data input '", text, "' after a control input");
      }
      if (!exists(inputs_.back())) return bad_node(it, "reads '", text, "', but there is no such output");
      note_read(at, values - 1, inputs_.back());
    }
    const tf::signature& wanted = signature(at);
    if (wanted.op == nullptr || values == wanted.inputs.size()) return absl::OkStatus();
    return bad_node(it, "needs ", wanted.inputs.size(), " data inputs, but has ", values);
  }

  void note_read(node_index reader, std::size_t slot, tensor value) {
    const tf::signature& source = signature(value.node);
    if (is_ref(type_of(value))) nodes_[reader].reads_ref = true;
    if (source.op == nullptr && slot < signature(reader).inputs.size()) {
      types_as_read_.emplace(std::pair(value.node, value.output), signature(reader).inputs[slot]);
    }
    // A function has no place for a control input of its result, so the Identity before it must hold them.
    if (source.role == role::identity && is_result(node(reader).op())) nodes_[value.node].keep = true;
  }

  /// Many nodes wait for the same long list, so what followed the last input before is a guess that saves hashing.
  std::optional<node_index> find_input(std::string_view name) {
    node_index& guess = nodes_[inputs_.empty() ? 0 : inputs_.back().node].listed_next;
    if (nodes_[guess].name == name) return guess;
    const std::optional<node_index> found = find(name);
    guess = found.value_or(0);
    return found;
  }

  [[nodiscard]] bool exists(tensor value) const {
    const tf::signature& source = signature(value.node);
    return source.op == nullptr || std::cmp_less(value.output, source.outputs.size());
  }

  absl::Status mark(const endpoints& ends) {
    for (const std::vector<std::string>* names : {&ends.feeds, &ends.fetches}) {
      const bool fed = names == &ends.feeds;
      for (const std::string& name : *names) {
        const std::optional<node_index> at = find(split_tensor_name(name).first);
        if (!at) return absl::NotFoundError(absl::StrCat(fed ? "the feed '" : "the fetch '", name, "' names no node"));
        nodes_[*at].keep = true;
        if (!fed) continue;
        nodes_[*at].fed = true;
        nodes_[*at].overridden = !is_placeholder(node(*at)) || !inputs(*at).empty();
      }
    }
    has_fetches_ = !ends.fetches.empty();
    return absl::OkStatus();
  }

  const GraphDef* def_;
  signature_table signatures_;
  std::vector<tf::device> devices_;
  std::vector<node_record> nodes_;
  std::vector<tensor> inputs_;
  absl::flat_hash_map<std::string_view, node_index> by_name_;
  absl::flat_hash_map<std::pair<node_index, int>, tensorflow::DataType> types_as_read_;
  bool has_fetches_ = false;
};

}  // namespace detail
}  // namespace flowpass::tf
