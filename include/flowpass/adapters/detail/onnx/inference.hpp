#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include <flowpass/adapters/detail/onnx/control_flow.hpp>
#include <flowpass/adapters/detail/onnx/entries.hpp>
#include <flowpass/adapters/detail/onnx/functions.hpp>
#include <flowpass/adapters/detail/onnx/installed.hpp>
#include <flowpass/adapters/detail/onnx/rules.hpp>
#include <flowpass/adapters/detail/onnx/work.hpp>
#include <flowpass/analysis/roofline.hpp>

namespace flowpass::onnx_adapter::detail {

/// The values of one graph.
struct scope {
  const scope* outer = nullptr;
  const opsets* versions = nullptr;
  int depth = 0;
  std::unordered_map<std::string, tensor> values = {};
  std::unordered_map<std::string, const onnx::TypeProto*> declared = {};

  /// Null if there is none, here or further out.
  [[nodiscard]] const tensor* find(const std::string& name) const {
    for (const scope* it = this; it != nullptr; it = it->outer) {
      if (const auto found = it->values.find(name); found != it->values.end()) return &found->second;
    }
    return nullptr;
  }

  [[nodiscard]] call call_of(const onnx::NodeProto& node, bool is_one_run) const {
    const auto version = versions->find(plain_domain(node.domain()));
    call made{.node = &node, .version = version == versions->end() ? 0 : version->second, .is_one_run = is_one_run};
    for (const std::string& name : node.input()) made.inputs.push_back(find(name));
    return made;
  }

  void note_rooms(const onnx::GraphProto& graph, room_table& rooms) const {
    auto& noted = rooms[&graph];
    for (const auto& [name, value] : values) noted[name] = room_for(value);
  }

  void enter(const onnx::GraphProto& graph) {
    for (const auto& it : graph.initializer()) values[it.name()] = tensor_of(it);
    for (const auto& it : graph.sparse_initializer()) values[it.values().name()] = tensor_of(it);
    for (const auto* list : {&graph.value_info(), &graph.output()}) {
      for (const onnx::ValueInfoProto& it : *list) {
        if (tensor_of(it.type()).is_typed()) declared[it.name()] = &it.type();
      }
    }
  }
};

struct inference_rules {
  bool is_one_run = false;   ///< The inputs have the sizes of one run, and the nodes are to be priced.
  bool trusts_sizes = true;  ///< Otherwise only the ranks and names that the model declares count.
  std::map<std::string, std::int64_t> sizes = {};  ///< Of the dimensions that have names.
  roofline device = {};
};

/// Finds the types of a node's results, and its cost. It recurses into bodies and functions, up to `most_depth`.
class inference {
 public:
  static constexpr int most_depth = 64;
  static constexpr int most_inner_steps = 1'000'000;

  inference(const onnx::ModelProto& model, inference_rules rules) : functions_(model), rules_(std::move(rules)) {}

  /// Defines the node's results in `here`.
  outcome visit(const onnx::NodeProto& node, scope& here) {  // NOLINT(misc-no-recursion)
    const call it = here.call_of(node, rules_.is_one_run);
    const onnx::FunctionProto* function = functions_.called_by(node);
    const bool is_plain = function == nullptr && flow_rule_for(node) == nullptr;
    outcome made = is_plain ? outcome{.results = results_of(it, here)} : run_inside(it, function, here);
    made.results.resize(static_cast<std::size_t>(node.output_size()));
    if (is_plain) made.fail(why_unknown(it, here));
    for (int at = 0; tensor & result : made.results) {
      const std::string& name = node.output(at++);
      if (name.empty()) continue;
      if (const auto said = here.declared.find(name); said != here.declared.end()) complete(result, *said->second);
      if (!result.is_sized()) made.fail("the size of the result of " + described(node) + " cannot be known");
    }
    if (is_plain && rules_.is_one_run) price(it, made);
    for (int at = 0; const tensor& result : made.results) {
      if (const std::string& name = node.output(at++); !name.empty()) here.values[name] = result;
    }
    return made;
  }

  bool saw_stale_shape = false;

 private:
  static bool is_too_new(const call& it) {
    return plain_domain(it.node->domain()).empty() && it.version > newest_opset();
  }

  /// Empty if it is known what the operator does.
  static std::string why_unknown(const call& it, const scope& here) {
    if (is_too_new(it)) {
      return described(*it.node) + " is of opset " + std::to_string(it.version) + ", and this build knows none after " +
             std::to_string(newest_opset());
    }
    const bool is_known = shape_rule_for(*it.node) != nullptr || schema_of(*it.node, *here.versions) != nullptr;
    return is_known && bodies_of(*it.node).empty()
               ? ""
               : "the cost of " + described(*it.node) + " is not known to this build";
  }

  static tensors results_of(const call& it, const scope& here) {
    if (is_standard(*it.node, "Constant")) return {entries::of_constant(*it.node)};
    if (is_too_new(it) || !bodies_of(*it.node).empty()) return {};
    const shape_rule rule = shape_rule_for(*it.node);
    if (rule != nullptr && !it.in(0).has_shape && rule != rules::reshape) return {};
    tensors results = rule != nullptr ? attempt(rule, it) : inferred_by_onnx(it, *here.versions);
    for (tensor& result : results) {
      for (amount& size : result.shape) {
        if (size.value < 0 || size.value > 0x1p53 || size.value > std::floor(size.value)) size = {};
      }
    }
    entries::follow(it, results);
    return results;
  }

  void price(const call& it, outcome& made) const {
    const work done = work_of(it, made.results);
    if (done.operations.value >= 0 && done.bytes.value >= 0) {
      made.cost = static_cast<double>(rules_.device.cost(done.operations.value, done.bytes.value));
    } else {
      made.fail("the sizes that " + described(*it.node) + " works on cannot be known");
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  outcome run_inside(const call& it, const onnx::FunctionProto* function, const scope& here) {
    if (function != nullptr) {
      const opsets versions = opsets_of(*function);
      outcome made = run(it, body_for(*function, *it.node), inputs_of(it, 0, it.node->input_size()),
                         {.versions = &versions, .depth = here.depth + 1});
      made.rooms.clear();  // Its graphs were made for this call, and are gone.
      return made;
    }
    const body_runner runner = [&](const onnx::GraphProto& body, const tensors& arguments) {
      return run(it, body, arguments, {.outer = &here, .versions = here.versions, .depth = here.depth + 1});
    };
    outcome made = attempt(flow_rule_for(*it.node), it, runner);
    if (made.results.empty()) made.fail("the cost of " + described(*it.node) + " cannot be known");
    return made;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  outcome run(const call& owner, const onnx::GraphProto& body, const tensors& arguments, scope inner) {
    outcome made{.results = tensors(static_cast<std::size_t>(body.output_size()))};
    // A function that calls itself twice would take for ever to reach the limit on depth on every path.
    steps_left_ = inner.depth > most_depth ? -1 : std::max(-1, steps_left_ - body.node_size() - 1);
    if (steps_left_ < 0) {
      made.fail(described(*owner.node) + " is nested too deeply or runs too many nodes to follow");
      return made;
    }
    inner.enter(body);
    for (std::size_t at = 0; const onnx::ValueInfoProto& input : body.input()) {
      if (at < arguments.size()) inner.values[input.name()] = arguments[at++];
    }
    for (const onnx::NodeProto& node : body.node()) made.charge(visit(node, inner));
    if (rules_.is_one_run) inner.note_rooms(body, made.rooms);
    for (int at = 0; tensor & result : made.results) {
      if (const tensor* found = inner.find(body.output(at++).name())) result = *found;
    }
    return made;
  }

  /// Fills in, from what the model declares, what inference left open. Where they disagree, inference is believed.
  void complete(tensor& found, const onnx::TypeProto& declared) {
    const tensor said = rules_.trusts_sizes ? tensor_of(declared) : without_sizes(tensor_of(declared));
    if (said.container && !found.is_typed()) found = said;
    if (said.container || found.container) return;
    if (found.element == 0) found.element = said.element;
    if (!said.has_shape) return;
    if (!found.has_shape) found = shaped(found.element, amounts(said.shape.size()));
    if (found.rank() != said.rank()) {
      saw_stale_shape = true;
      return;
    }
    for (std::size_t axis = 0; axis < said.shape.size(); ++axis) settle(found.shape[axis], said.shape[axis]);
  }

  void settle(amount& found, const amount& said) {
    const bool is_open = !found.known() && found.symbol.empty();
    if (said.known() && !is_open && said != found) {
      saw_stale_shape = true;
    } else if (const auto given = rules_.sizes.find(said.symbol); given != rules_.sizes.end() && !found.known()) {
      found = static_cast<double>(given->second);
    } else if (is_open) {
      found = said;
    }
  }

  function_table functions_;
  inference_rules rules_;
  int steps_left_ = most_inner_steps;
};

}  // namespace flowpass::onnx_adapter::detail
