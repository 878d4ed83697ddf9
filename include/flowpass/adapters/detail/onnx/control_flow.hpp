#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>

#include <flowpass/adapters/detail/onnx/call.hpp>

/// The results and costs of If, Loop and Scan.
namespace flowpass::onnx_adapter::detail {

/// For each graph that was come upon, the most bytes that each of its values had. One that was passed over has none.
using room_table = std::unordered_map<const onnx::GraphProto*, std::unordered_map<std::string, amount>>;

/// What a node or a body gives.
struct outcome {
  tensors results = {};
  double cost = 0;           ///< In nanoseconds.
  std::string problem = {};  ///< The first reason why the cost is not known.
  room_table rooms = {};

  void fail(const std::string& why) {
    if (problem.empty()) problem = why;
  }

  void charge(const outcome& part, double times = 1) {
    cost = std::min(cost + part.cost * times, 1e30);
    include(part);
  }

  /// All but the cost.
  void include(const outcome& part) {
    fail(part.problem);
    for (const auto& [graph, values] : part.rooms) {
      auto& most = rooms[graph];
      for (const auto& [name, bytes] : values) {
        amount& room = most.try_emplace(name, bytes).first->second;
        room = greater_of(room, bytes);
      }
    }
  }
};

/// Infers a body from its arguments. There is a result for each of its outputs.
using body_runner = std::function<outcome(const onnx::GraphProto&, const tensors&)>;

inline const onnx::GraphProto& body_named(const call& it, const char* name) {
  require(attribute_of(*it.node, name).has_g());
  return attribute_of(*it.node, name).g();
}

inline tensors inputs_of(const call& it, int from, int to) {
  tensors given;
  given.reserve(it.inputs.size());
  for (int slot = from; slot < to; ++slot) given.push_back(it.in(slot));
  return given;
}

inline tensors joined(tensors first, const tensors& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The branch that is taken, or the dearer if that is not known.
inline outcome run_if(const call& it, const body_runner& run) {
  const amount condition = it.in(0).scalar();
  outcome made = run(body_named(it, condition.is(0) ? "else_branch" : "then_branch"), {});
  if (condition.known()) {
    made.rooms.try_emplace(&attribute_of(*it.node, condition.is(0) ? "then_branch" : "else_branch").g());
    return made;
  }
  const outcome other = run(body_named(it, "else_branch"), {});
  for (std::size_t at = 0; at < made.results.size(); ++at)
    made.results[at] = either(made.results[at], other.results.at(at));
  made.cost = std::max(made.cost, other.cost);
  made.include(other);
  return made;
}

/// Forgets about the carried values whatever a trip may change, until it holds of every trip. `trip` gives their new
/// values from result `first` on. Returns such a trip.
inline outcome any_trip(tensors& carried, std::size_t first, const std::function<outcome()>& trip) {
  constexpr int most_rounds = 16;
  for (int round = 0; round < most_rounds; ++round) {
    outcome made = trip();
    bool is_steady = true;
    for (std::size_t at = 0; at < carried.size(); ++at) {
      const tensor old = std::exchange(carried[at], either(carried[at], made.results.at(first + at)));
      is_steady = is_steady && old.is_typed() == carried[at].is_typed() && old.has_shape == carried[at].has_shape &&
                  old.shape == carried[at].shape && old.entries == carried[at].entries;
    }
    if (is_steady) return made;
  }
  carried.assign(carried.size(), {});
  return trip();
}

inline tensor stacked(const tensor& each, const amount& trips, const amount& axis = 0) {
  if (!each.has_shape) return {.element = each.element};
  amounts shape = each.shape;
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(index_in(axis, shape.size() + 1)), trips);
  return shaped(each.element, shape);
}

inline std::string unknown_trips(const call& it) {
  return "the number of trips of " + described(*it.node) + " cannot be known";
}

/// The number of the trip and the condition, with the ranks that the body declares.
inline tensors loop_counters(const onnx::GraphProto& body, const amount& trip) {
  require(body.input_size() >= 2);
  const auto single = [&](int slot, int element, const amount& entry) {
    tensor made = shaped(element, amounts(tensor_of(body.input(slot).type()).shape.size(), 1));
    made.entries.push_back(entry);
    return made;
  };
  return {single(0, element_type::INT64, trip), single(1, element_type::BOOL, 1)};
}

/// Follows a loop one trip at a time, for one whose sizes or condition change. The runner's limit on steps ends it.
inline outcome trip_by_trip(const call& it, const body_runner& run) {
  const onnx::GraphProto& body = body_named(it, "body");
  tensors carried = inputs_of(it, 2, it.node->input_size());
  tensors gathered;
  outcome made;
  made.rooms.try_emplace(&body);
  amount goes_on = it.has(1) ? it.in(1).scalar() : amount(1);
  double trips = 0;
  while (made.problem.empty() && !goes_on.is(0) && !(trips >= it.in(0).scalar().value)) {
    if (!goes_on.known()) return {.problem = unknown_trips(it)};
    const outcome trip = run(body, joined(loop_counters(body, trips++), carried));
    made.charge(trip);
    goes_on = trip.results.at(0).scalar();
    for (std::size_t at = 0; at < carried.size(); ++at) carried[at] = trip.results.at(at + 1);
    for (std::size_t at = 0; at + carried.size() + 1 < trip.results.size(); ++at) {
      const tensor& each = trip.results[at + carried.size() + 1];
      if (at == gathered.size()) gathered.push_back(each);
      gathered[at] = either(gathered[at], each);
    }
  }
  for (tensor& each : gathered) each = stacked(each, trips);
  made.results = joined(carried, gathered);
  return made;
}

inline outcome run_loop(const call& it, const body_runner& run) {
  const onnx::GraphProto& body = body_named(it, "body");
  tensors carried = inputs_of(it, 2, it.node->input_size());
  const outcome trip = any_trip(carried, 1, [&] { return run(body, joined(loop_counters(body, {}), carried)); });
  const amount starts = it.has(1) ? it.in(1).scalar() : amount(1);
  const bool runs_out = starts.is(1) && trip.results.at(0).scalar().is(1);
  const amount limit = greater_of(it.in(0).scalar(), 0);
  const amount trips = runs_out ? limit : amount();
  outcome made{.results = carried};
  for (std::size_t at = carried.size() + 1; at < trip.results.size(); ++at) {
    made.results.push_back(stacked(trip.results[at], trips));
  }
  if (!trips.known()) made.fail(unknown_trips(it));
  made.charge(trip, trips.value_or(1));
  const bool may_end = limit.known() || (!it.has(0) && !runs_out);
  if (made.problem.empty() || !it.is_one_run || !may_end) return made;
  outcome followed = trip_by_trip(it, run);
  if (!followed.problem.empty()) followed.rooms = made.rooms;
  if (!followed.problem.empty() || followed.results.size() != made.results.size()) followed.results = made.results;
  return followed;
}

inline outcome run_scan(const call& it, const body_runner& run) {
  const int count = it.node->input_size();
  require(it.version >= 9 && it.number("num_scan_inputs").value >= 1 && it.number("num_scan_inputs").value <= count);
  const int states = count - static_cast<int>(it.number("num_scan_inputs").value);
  tensors carried = inputs_of(it, 0, states);
  tensors slices = inputs_of(it, states, count);
  amount trips;
  for (int at = 0; tensor & slice : slices) {
    const std::size_t axis = index_in(it.entry("scan_input_axes", at++, 0), slice.shape.size());
    if (!trips.known()) trips = slice.shape[axis];
    slice.shape.erase(slice.shape.begin() + static_cast<std::ptrdiff_t>(axis));
    slice.entries.clear();
  }
  const outcome trip = any_trip(carried, 0, [&] { return run(body_named(it, "body"), joined(carried, slices)); });
  outcome made{.results = carried};
  for (std::size_t at = carried.size(); at < trip.results.size(); ++at) {
    made.results.push_back(
        stacked(trip.results[at], trips, it.entry("scan_output_axes", static_cast<int>(at) - states, 0)));
  }
  if (!trips.known()) made.fail(unknown_trips(it));
  made.charge(trip, trips.value_or(1));
  return made;
}

using flow_rule = outcome (*)(const call&, const body_runner&);

/// Null for any other operator.
inline flow_rule flow_rule_for(const onnx::NodeProto& node) {
  const std::string key = key_of(node);
  if (key == "If") return run_if;
  if (key == "Loop") return run_loop;
  return key == "Scan" ? run_scan : nullptr;
}

}  // namespace flowpass::onnx_adapter::detail
