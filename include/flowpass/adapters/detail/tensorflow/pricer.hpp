#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tensorflow/core/grappler/costs/op_level_cost_estimator.h>
#include <tensorflow/core/grappler/costs/utils.h>

#include <flowpass/adapters/detail/tensorflow/functions.hpp>
#include <flowpass/adapters/detail/tensorflow/trips.hpp>
#include <flowpass/analysis/roofline.hpp>

namespace flowpass::tf::detail {

/// Grappler's counts of operations and bytes, at the caller's rates and not this machine's.
class rated_estimator : public tensorflow::grappler::OpLevelCostEstimator {
 public:
  explicit rated_estimator(const roofline& rates) : rates_(rates) { compute_memory_overlap_ = rates.overlap; }

  tensorflow::grappler::DeviceInfo GetDeviceInfo(const tensorflow::DeviceProperties& /*device*/) const override {
    return {rates_.operations_per_second / 1e9, rates_.bytes_per_second / 1e9};
  }

  [[nodiscard]] const roofline& rates() const { return rates_; }

 private:
  roofline rates_;
};

inline std::int64_t saturated(double count) {
  return count < static_cast<double>(INT64_MAX) ? static_cast<std::int64_t>(count) : INT64_MAX;
}

struct node_price {
  double nanoseconds = 0;           ///< Not an integer, which nested loops could overflow.
  std::vector<std::int64_t> bytes;  ///< Of each output.

  [[nodiscard]] std::int64_t bytes_of(int output) const {
    return output >= 0 && std::cmp_less(output, bytes.size()) ? bytes[static_cast<std::size_t>(output)] : 0;
  }
  [[nodiscard]] std::chrono::nanoseconds time() const { return std::chrono::nanoseconds(saturated(nanoseconds)); }
};

struct priced_function;

/// A node's `callees`, at the shapes that it gives them.
struct priced_call {
  body_kind kind = body_kind::none;
  std::vector<const priced_function*> functions = {};
  double trips = 1;
};

struct priced_nodes {
  std::vector<node_price> prices;
  absl::flat_hash_map<node_index, priced_call> calls;  ///< Those whose functions could all be priced.
};

/// A function at one list of argument shapes.
struct priced_function : priced_nodes {
  const function_body* body = nullptr;
  double nanoseconds = 0;  ///< The sum over its nodes, since the rates are those of a whole device.
};

/// What a call costs as one plain node.
inline double whole_time(const priced_call& call) {
  const auto time_of = [](const priced_function* function) { return function->nanoseconds; };
  if (call.kind != body_kind::repeat) return time_of(std::ranges::max(call.functions, {}, time_of));
  const double condition = time_of(call.functions.front());
  return condition + (call.trips * (condition + time_of(call.functions.back())));
}

/// Prices an op by Grappler's model, and a node that runs functions by their bodies. A body is priced once for each
/// list of argument shapes, however many calls lead to it, and lasts as long as the pricer.
// NOLINTBEGIN(misc-no-recursion): it goes as deep as the calls nest, and enters no function twice.
class pricer {
 public:
  pricer(const GraphDef& def, const roofline& rates, double unknown_trips)
      : def_(&def), bodies_(def.library()), calls_(def.library()), estimator_(rates), unknown_trips_(unknown_trips) {
    call_counter counter(def.library(), bodies_.functions());
    for (const FunctionDef& function : def.library().function()) {
      if (counter.has_too_many(function)) hidden_.insert(function.signature().name());
    }
  }

  absl::StatusOr<priced_nodes> price(const node_table& nodes) {
    if (estimator_.rates().cost(0, 0) < 0) {
      return absl::InvalidArgumentError("the rates of the roofline must be positive");
    }
    absl::StatusOr<std::vector<node_values>> values = infer_values(nodes, hidden_);
    if (!values.ok()) return values.status();
    for (node_index at = 0; at < nodes.size(); ++at) {
      if (is_loop(nodes.node(at))) hand_on_counters(nodes, bodies_, at, *values);
    }
    nodes_by_name by_name;
    for (const NodeDef& node : nodes.def().node()) by_name.emplace(node.name(), &node);
    const handle_flow flow(nodes);
    priced_nodes priced;
    priced.prices.reserve(nodes.size());
    for (node_index at = 0; at < nodes.size(); ++at) {
      const node_values& own = (*values)[at];
      std::optional<priced_call> call;
      if (nodes.signature(at).role == role::opaque) {
        call = price_call(nodes.node(at), arguments_of(nodes, flow, at, own.inputs));
      }
      node_price& made = priced.prices.emplace_back();
      made.nanoseconds = call ? whole_time(*call) : time_of_op(nodes, at, own, by_name);
      for (const value_facts& output : own.outputs) {
        made.bytes.push_back(std::max<std::int64_t>(0, tensorflow::grappler::CalculateTensorSize(output)));
      }
      if (call) priced.calls.emplace(at, *std::move(call));
    }
    return priced;
  }

  [[nodiscard]] const skipped_functions& skipped() const { return skipped_; }

 private:
  using nodes_by_name = std::unordered_map<std::string, const NodeDef*>;
  using arguments = std::span<const value_facts>;

  [[nodiscard]] double time_of_op(const node_table& nodes, node_index at, const node_values& values,
                                  const nodes_by_name& by_name) const {
    const tensorflow::OpDef* op = nodes.signature(at).op;
    const NodeDef node = op == nullptr ? nodes.node(at) : with_defaults(nodes.node(at), *op);
    tensorflow::grappler::OpContext context;
    context.op_info = tensorflow::grappler::BuildOpInfoWithoutDevice(node, by_name, values.inputs);
    for (const value_facts& output : values.outputs) *context.op_info.add_outputs() = output;
    return static_cast<double>(estimator_.PredictCosts(context).execution_time.count());
  }

  /// Nothing if the node is no call, branch or loop, or if one of its functions cannot be priced.
  std::optional<priced_call> price_call(const NodeDef& node, arguments inputs) {
    const callees run = callees_of(node, bodies_.functions());
    if (run.kind == body_kind::none || inputs.size() < first_argument(run.kind)) return {};
    const arguments starts = inputs.subspan(first_argument(run.kind));
    std::vector<value_facts> given(starts.begin(), starts.end());
    if (run.kind == body_kind::repeat) {
      for (value_facts& carried : given) carried.clear_value();  // It holds for the first trip only.
    }
    priced_call call{.kind = run.kind};
    for (const std::string_view name : run.functions) call.functions.push_back(price_function(name, given));
    if (std::ranges::count(call.functions, nullptr) > 0) return {};
    if (run.kind == body_kind::repeat) {
      const trip_counter counter(*call.functions.front()->body, *call.functions.back()->body, starts);
      call.trips = counter.trips().value_or(unknown_trips_);
    }
    return call;
  }

  /// Null if it is skipped.
  const priced_function* price_function(std::string_view name, arguments given) {
    if (running_.contains(name)) return skip(name, absl::UnimplementedError("it is recursive"));
    std::vector<std::string> key{std::string(name)};
    for (const value_facts& argument : given) key.push_back(argument.SerializeAsString());
    if (const auto known = by_shapes_.find(key); known != by_shapes_.end()) return known->second;
    running_.emplace(name);
    const absl::StatusOr<const priced_function*> priced = price_body(name, given);
    running_.erase(name);
    return by_shapes_[key] = priced.ok() ? *priced : skip(name, priced.status());
  }

  const priced_function* skip(std::string_view name, const absl::Status& why) {
    skipped_.emplace(name, why);
    return nullptr;
  }

  absl::StatusOr<const priced_function*> price_body(std::string_view name, arguments given) {
    const absl::StatusOr<const function_body*> found = bodies_.find(name);
    if (!found.ok()) return found.status();
    const function_body& body = **found;
    if (given.size() != body.arguments) return absl::InvalidArgumentError("it is given the wrong number of arguments");
    const GraphDef bound = bound_body(body, given);
    node_table nodes(bound);
    if (absl::Status read = nodes.read({}); !read.ok()) return read;
    absl::StatusOr<priced_nodes> priced = price(nodes);
    if (!priced.ok()) return priced.status();
    priced_function& made = priced_.emplace_back(priced_function{*std::move(priced), &body});
    for (node_index at = 0; at < nodes.size(); ++at) {
      if (at < body.arguments || at >= body.result(0)) made.prices[at].nanoseconds = 0;
      made.nanoseconds += made.prices[at].nanoseconds;
    }
    return &made;
  }

  [[nodiscard]] GraphDef bound_body(const function_body& body, arguments given) const {
    GraphDef bound = body.def;
    for (int at = 0; const value_facts& argument : given) bind_argument(argument, *bound.mutable_node(at++));
    *bound.mutable_versions() = def_->versions();
    *bound.mutable_library() = calls_.only(calls_.reached_from(body.name));
    return bound;
  }

  const GraphDef* def_;
  function_bodies bodies_;
  call_table calls_;
  rated_estimator estimator_;
  double unknown_trips_;
  absl::flat_hash_set<std::string_view> hidden_;  ///< From shape inference.
  std::deque<priced_function> priced_;
  absl::flat_hash_map<std::vector<std::string>, const priced_function*> by_shapes_;
  absl::flat_hash_set<std::string> running_;
  skipped_functions skipped_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace flowpass::tf::detail
