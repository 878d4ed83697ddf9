#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/tensorflow/description.hpp>
#include <flowpass/adapters/detail/tensorflow/pricer.hpp>

// Gives each call, branch and loop its own copy of its functions' nodes, as its bodies. Calls are opened level by
// level, so a limit on the nodes leaves the innermost plain, and a plain call still has its whole price.
//
// An argument is an identity of a captured value or of a carrier, and a result an identity that is yielded. A resource
// handle is a value like any other: a copy of it names the same resource, and whatever uses it has effects.
namespace flowpass::tf::detail {

struct nested_node {
  const NodeDef* def = nullptr;  ///< For a carrier or a loop's first test, that of the loop.
  node_facts facts = {};
  node_price price = {};
  std::optional<node_index> owner = {};
  int body = 0;
  node_index outermost = 0;
  std::int64_t trips = 1;
  std::string_view function = {};  ///< The one that it comes from.
  bool is_first_test = false;
};

struct nested_edge {
  node_index source = 0;
  node_index target = 0;
  std::optional<data_facts> data = {};
  control_facts control = {};
};

struct nested_nodes {
  std::deque<nested_node> nodes;
  std::vector<nested_edge> edges;
  skipped_functions skipped;
};

class expansion {
 public:
  /// The outer nodes keep their positions.
  static nested_nodes of(const node_table& outer, const priced_nodes& priced, std::size_t max_inner_nodes) {
    expansion work(outer, max_inner_nodes);
    work.add_nodes(outer, priced, {});
    for (; !work.waiting_.empty(); work.waiting_.pop_front()) work.open(work.waiting_.front());
    work.size_outputs();
    return std::move(work.made_);
  }

 private:
  struct place {
    std::optional<node_index> owner = {};
    int body = 0;
    unsigned depth = 0;
  };

  /// A call whose input edges depend on whether it is opened.
  struct waiting_call {
    node_index node = 0;
    const priced_call* call = nullptr;
    std::size_t outputs = 0;
    unsigned depth = 0;
    std::vector<nested_edge> inputs = {};  ///< Data edges by slot.
    std::vector<nested_edge> waits = {};
  };

  /// Takes down the edges of one copy of a table, whose nodes start at `first`.
  struct edge_recorder {
    expansion* work;
    node_index first;
    absl::flat_hash_map<node_index, waiting_call*> calls = {};

    void data(node_index source, node_index target, const data_facts& facts) {
      const nested_edge edge{.source = first + source, .target = first + target, .data = facts};
      if (calls.contains(source)) work->read_outputs_.emplace(edge.source, facts.output);
      (calls.contains(target) ? calls[target]->inputs : work->made_.edges).push_back(edge);
    }
    void control(node_index source, node_index target, const control_facts& facts) {
      const nested_edge edge{.source = first + source, .target = first + target, .control = facts};
      work->made_.edges.push_back(edge);
      if (calls.contains(target)) calls[target]->waits.push_back(edge);
    }
  };

  expansion(const node_table& outer, std::size_t max_inner_nodes) : outer_(&outer), room_(max_inner_nodes) {}

  [[nodiscard]] node_index size() const { return static_cast<node_index>(made_.nodes.size()); }

  node_index add_node(nested_node node, const place& where) {
    node.owner = where.owner;
    node.body = where.body;
    node.outermost = where.owner ? made_.nodes[*where.owner].outermost : size();
    made_.nodes.push_back(std::move(node));
    return size() - 1;
  }

  void add_data(tensor value, node_index target, data_facts facts = {}) {
    facts.output = value.output;
    facts.writes = false;
    made_.edges.push_back({.source = value.node, .target = target, .data = facts});
  }

  void add_nodes(const node_table& nodes, const priced_nodes& priced, const place& where) {
    const description told(nodes, handles::are_values);
    edge_recorder edges{.work = this, .first = size()};
    for (node_index at = 0; at < nodes.size(); ++at) {
      node_facts facts = told.facts_of(at);
      if (where.owner) facts.keep = attr(nodes.node(at), keep_attr).b();
      const node_index added = add_node({.def = &nodes.node(at), .facts = facts, .price = priced.prices[at]}, where);
      if (facts.role == role::identity) {
        const tensor value = nodes.data_inputs(at).front();
        handovers_.emplace_back(tensor{edges.first + value.node, value.output}, tensor{added, 0});
      }
      const auto call = priced.calls.find(at);
      if (call == priced.calls.end() || nodes.is_fed(at)) continue;
      waiting_.push_back({added, &call->second, nodes.signature(at).outputs.size(), where.depth});
      edges.calls.emplace(at, &waiting_.back());
    }
    told.tell_edges(edges);
  }

  /// Returns its results.
  std::vector<tensor> add_function(const priced_function& function, std::span<const tensor> arguments,
                                   const place& where) {
    const function_body& body = *function.body;
    const node_index first = size();
    add_nodes(body.nodes, function, where);
    // A branch with no nodes would not count as a body.
    if (first == size())
      add_node({.def = made_.nodes[where.owner.value_or(0)].def, .facts = {.role = role::noop}}, where);
    for (node_index node = first; node < size(); ++node) made_.nodes[node].function = body.name;
    for (node_index position = 0; position < body.arguments; ++position) {
      made_.nodes[first + position].facts = {.role = role::identity};
      add_data(arguments[position], first + position);
      handovers_.emplace_back(arguments[position], tensor{first + position, 0});
    }
    std::vector<tensor> results;
    for (node_index position = 0; position < body.results; ++position) {
      const node_index result = first + body.result(position);
      made_.nodes[result].facts = {.role = role::identity};
      results.push_back({result, 0});
      const tensor value = body.nodes.data_inputs(body.result(position)).front();
      handovers_.emplace_back(tensor{first + value.node, value.output}, results.back());
    }
    return results;
  }

  void add_yield(tensor value, node_index owner, int output) {
    add_data(value, owner, {.yields = output});
    handovers_.emplace_back(value, tensor{owner, output});
  }

  /// Why a function cannot be a body on this device, if it cannot. One that is refused is not looked through again.
  const absl::Status& obstacle(const function_body& body, std::string_view device) {
    const auto [known, is_new] = obstacles_.try_emplace({&body, device});
    for (node_index at = 0; is_new && known->second.ok() && at < body.nodes.size(); ++at) {
      const role its_role = body.nodes.signature(at).role;
      const std::string& asked = body.nodes.device(at).name;
      if (is_control_flow(its_role) || its_role == role::send || its_role == role::recv) {
        known->second = bad_node(body.nodes.node(at), "cannot be inside a body");
      } else if (!asked.empty() && asked != device) {
        known->second = bad_node(body.nodes.node(at), "may be on another device than its caller");
      }
    }
    return known->second;
  }

  /// The most nodes that opening it adds. A loop has a first test, carriers, and its condition twice.
  static std::size_t nodes_for(const waiting_call& caller) {
    std::size_t count = 0;
    for (const priced_function* function : caller.call->functions)
      count += std::max<std::size_t>(1, function->prices.size());
    if (caller.call->kind != body_kind::repeat) return count;
    return count + 1 + caller.inputs.size() + caller.call->functions.front()->prices.size();
  }

  absl::Status why_plain(const waiting_call& caller, std::size_t number) {
    const function_body& body = *caller.call->functions[number]->body;
    const bool is_condition = caller.call->kind == body_kind::repeat && number == 0;
    const std::size_t given = caller.inputs.size() - first_argument(caller.call->kind);
    if (body.arguments != given || body.results != (is_condition ? 1 : caller.outputs)) {
      return absl::InvalidArgumentError("its signature does not fit its caller");
    }
    if (caller.depth >= max_body_depth) return absl::ResourceExhaustedError("it is nested too deep");
    if (nodes_for(caller) > room_) return absl::ResourceExhaustedError("a call of it would pass max_inner_nodes");
    return obstacle(body, outer_->device(made_.nodes[caller.node].outermost).name);
  }

  bool may_open(const waiting_call& caller) {
    for (std::size_t number = 0; number < caller.call->functions.size(); ++number) {
      const absl::Status why = why_plain(caller, number);
      if (why.ok()) continue;
      made_.skipped.emplace(caller.call->functions[number]->body->name, why);
      return false;
    }
    return true;
  }

  void open(const waiting_call& caller) {
    const priced_call& call = *caller.call;
    const bool opens = may_open(caller);
    const bool captures = opens && call.kind != body_kind::repeat;
    const std::size_t own_inputs = captures ? first_argument(call.kind) : caller.inputs.size();
    for (const nested_edge& input : std::span(caller.inputs).first(own_inputs)) made_.edges.push_back(input);
    if (!opens) return;

    room_ -= nodes_for(caller);
    nested_node& owner = made_.nodes[caller.node];
    owner.facts.pure = true;
    owner.facts.bodies = call.kind;
    owner.price.nanoseconds = 0;
    owner.price.bytes.resize(caller.outputs);
    owner.trips = saturated(call.trips);
    std::vector<tensor> arguments;
    for (const nested_edge& input : std::span(caller.inputs).subspan(first_argument(call.kind))) {
      arguments.push_back({input.source, input.data.value_or(data_facts{}).output});
    }
    if (call.kind == body_kind::repeat) {
      add_first_test(caller, arguments);
      add_trip(caller, std::move(arguments));
      return;
    }
    for (int body = 0; const priced_function* function : call.functions) {
      const std::vector<tensor> results = add_function(*function, arguments, {caller.node, body++, caller.depth + 1});
      for (int output = 0; const tensor result : results) add_yield(result, caller.node, output++);
    }
  }

  /// A loop asks its condition once before any trip, in a call beside it that gives it one more input.
  void add_first_test(const waiting_call& loop, std::span<const tensor> starts) {
    const nested_node& owner = made_.nodes[loop.node];
    const node_facts facts{.pure = true, .bodies = body_kind::once};
    const node_index test =
        add_node({.def = owner.def, .facts = facts, .function = owner.function, .is_first_test = true},
                 {owner.owner, owner.body});
    made_.nodes[test].outermost = owner.outermost;
    for (const nested_edge& wait : loop.waits) made_.edges.push_back({wait.source, test, {}, wait.control});
    add_yield(add_function(*loop.call->functions.front(), starts, {test, 0, loop.depth + 1}).front(), test, 0);
    add_data({test, 0}, loop.node, {.input = static_cast<int>(starts.size())});
  }

  /// A trip runs the body, and then the condition on its results. TensorFlow carries even what never changes, such as
  /// weights. That is captured instead, which needs no copy, unless it is wanted as an output.
  void add_trip(const waiting_call& loop, std::vector<tensor> arguments) {
    const priced_function& step = *loop.call->functions.back();
    nested_node& owner = made_.nodes[loop.node];
    const place inside{loop.node, 0, loop.depth + 1};
    std::vector<node_index> carried;
    for (node_index position = 0; position < arguments.size(); ++position) {
      const auto slot = static_cast<int>(position);
      const bool changes = maker_of(step.body->nodes, step.body->result(position), 0) != position;
      if (!changes && !owner.facts.keep && !read_outputs_.contains({loop.node, slot})) {
        owner.price.bytes[position] = 0;
        continue;
      }
      const tensor carrier{add_node({.def = owner.def, .facts = {.pure = true, .carries = slot}}, inside), 0};
      handovers_.emplace_back(arguments[position], carrier);
      handovers_.emplace_back(carrier, tensor{loop.node, slot});
      handovers_.emplace_back(tensor{loop.node, slot}, carrier);
      arguments[position] = carrier;
      carried.push_back(position);
    }
    const std::vector<tensor> next = add_function(step, arguments, inside);
    for (const node_index position : carried) add_yield(next[position], loop.node, static_cast<int>(position));
    add_data(add_function(*loop.call->functions.front(), next, inside).front(), loop.node);
  }

  /// Inference sees one function at a time, and may know less of a value on one side of a call than on the other. So
  /// each size is handed on as far as it goes. The largest start first, so no value is widened twice.
  void size_outputs() {
    absl::flat_hash_map<std::pair<node_index, int>, std::vector<tensor>> takers;
    for (const auto& [value, taker] : handovers_) takers[{value.node, value.output}].push_back(taker);
    std::vector<tensor> open;
    open.reserve(takers.size());
    for (const auto& [value, its_takers] : takers) open.push_back({value.first, value.second});
    std::ranges::sort(open, {}, [&](tensor value) { return bytes_of(value); });
    while (!open.empty()) {
      const tensor value = open.back();
      open.pop_back();
      for (const tensor taker : takers[{value.node, value.output}]) {
        if (bytes_of(taker) >= bytes_of(value)) continue;
        std::vector<std::int64_t>& sizes = made_.nodes[taker.node].price.bytes;
        const auto output = static_cast<std::size_t>(taker.output);
        sizes.resize(std::max(sizes.size(), output + 1));
        sizes[output] = bytes_of(value);
        open.push_back(taker);
      }
    }
  }

  [[nodiscard]] std::int64_t bytes_of(tensor value) const {
    return made_.nodes[value.node].price.bytes_of(value.output);
  }

  const node_table* outer_;
  std::size_t room_;
  nested_nodes made_;
  std::deque<waiting_call> waiting_;
  std::vector<std::pair<tensor, tensor>> handovers_;              ///< A value, and one that it becomes.
  absl::flat_hash_set<std::pair<node_index, int>> read_outputs_;  ///< Of calls.
  absl::flat_hash_map<std::pair<const function_body*, std::string_view>, absl::Status> obstacles_;
};

}  // namespace flowpass::tf::detail
