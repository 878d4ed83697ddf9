#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tensorflow/core/framework/tensor.h>

#include <flowpass/adapters/detail/tensorflow/callees.hpp>
#include <flowpass/adapters/detail/tensorflow/shapes.hpp>

namespace flowpass::tf::detail {

inline std::optional<double> integer_in(const tensorflow::TensorProto& proto) {
  tensorflow::Tensor value;
  if (!is_integer(proto.dtype()) || proto.tensor_shape().dim_size() != 0 || !value.FromProto(proto)) return {};
  if (proto.dtype() == tensorflow::DT_INT32) return value.scalar<std::int32_t>()();
  return static_cast<double>(value.scalar<std::int64_t>()());
}

/// The node that computes a data input of `reader`, seen through Identities.
inline node_index maker_of(const node_table& nodes, node_index reader, std::size_t slot) {
  node_index at = nodes.data_inputs(reader)[slot].node;
  for (node_index steps = nodes.size(); steps > 0 && nodes.signature(at).role == role::identity; --steps) {
    at = nodes.data_inputs(at).front().node;
  }
  return at;
}

/// Counts the trips of a `While` whose condition holds a counter below a constant.
class trip_counter {
 public:
  trip_counter(const function_body& condition, const function_body& body, std::span<const value_facts> starts)
      : condition_(&condition.nodes),
        body_(&body.nodes),
        starts_(starts),
        fits_(condition.results == 1 && body.results == starts.size()) {}

  /// The least bound among the terms of a conjunction.
  [[nodiscard]] std::optional<double> trips() const {
    if (!fits_) return {};
    std::optional<double> least;
    std::vector<node_index> open{maker_of(*condition_, condition_->size() - 1, 0)};
    absl::flat_hash_set<node_index> seen;
    while (!open.empty()) {
      const node_index term = open.back();
      open.pop_back();
      if (condition_->node(term).op() == "LogicalAnd" && seen.insert(term).second) {
        open.insert(open.end(), {maker_of(*condition_, term, 0), maker_of(*condition_, term, 1)});
      } else if (const std::optional<double> bound = trips_under(term)) {
        least = std::min(*bound, least.value_or(*bound));
      }
    }
    return least;
  }

  /// What the loop yields for an argument that grows by a constant on each trip.
  [[nodiscard]] std::optional<double> last_value(node_index counter) const {
    const std::optional<double> count = trips();
    if (!count || !is_carried(*body_, counter)) return {};
    const std::optional<double> start = integer_in(starts_[counter].value());
    const std::optional<double> step = step_of(counter);
    return start && step ? std::optional(*start + (*count * *step)) : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<double> trips_under(node_index term) const {
    if (condition_->node(term).op() != "Less") return {};
    const node_index counter = maker_of(*condition_, term, 0);
    if (!is_carried(*condition_, counter)) return {};
    const std::optional<double> start = integer_in(starts_[counter].value());
    const std::optional<double> limit = fixed_value(*condition_, maker_of(*condition_, term, 1));
    const std::optional<double> step = step_of(counter);
    if (!start || !limit || !step || *step <= 0) return {};
    return std::max(0.0, std::ceil((*limit - *start) / *step));
  }

  [[nodiscard]] bool is_carried(const node_table& nodes, node_index at) const {
    return at < starts_.size() && is_argument(nodes.node(at));
  }

  /// The node of the body that gives an argument its next value.
  [[nodiscard]] node_index next_of(node_index argument) const {
    return maker_of(*body_, body_->size() - static_cast<node_index>(starts_.size()) + argument, 0);
  }

  /// A constant, or an argument that starts as one and is handed on.
  [[nodiscard]] std::optional<double> fixed_value(const node_table& nodes, node_index at) const {
    if (nodes.signature(at).role == role::constant) return integer_in(attr(nodes.node(at), "value").tensor());
    return is_carried(nodes, at) && next_of(at) == at ? integer_in(starts_[at].value()) : std::nullopt;
  }

  [[nodiscard]] std::optional<double> step_of(node_index counter) const {
    const node_index sum = next_of(counter);
    if (body_->node(sum).op() != "AddV2" && body_->node(sum).op() != "Add") return {};
    const node_index left = maker_of(*body_, sum, 0);
    const node_index right = maker_of(*body_, sum, 1);
    if (left != counter && right != counter) return {};
    return fixed_value(*body_, left == counter ? right : left);
  }

  const node_table* condition_;
  const node_table* body_;
  std::span<const value_facts> starts_;
  bool fits_;
};

/// Makes a constant of each input of a loop that is another loop's counter. That is the limit of a loop's gradient.
inline void hand_on_counters(const node_table& nodes, function_bodies& bodies, node_index loop,
                             std::vector<node_values>& values) {
  std::vector<value_facts>& inputs = values[loop].inputs;
  for (std::size_t slot = 0; slot < std::min(inputs.size(), nodes.data_inputs(loop).size()); ++slot) {
    const tensor source = nodes.data_inputs(loop)[slot];
    if (inputs[slot].dtype() != tensorflow::DT_INT32 || !is_loop(nodes.node(source.node))) continue;
    const callees run = callees_of(nodes.node(source.node), bodies.functions());
    const absl::StatusOr<const function_body*> condition = bodies.find(run.functions.front());
    const absl::StatusOr<const function_body*> body = bodies.find(run.functions.back());
    if (!condition.ok() || !body.ok()) continue;
    const trip_counter counter(**condition, **body, values[source.node].inputs);
    const std::optional<double> last = counter.last_value(static_cast<node_index>(source.output));
    if (!last || std::abs(*last) > INT32_MAX) continue;
    tensorflow::Tensor(static_cast<std::int32_t>(*last)).AsProtoField(inputs[slot].mutable_value());
  }
}

}  // namespace flowpass::tf::detail
