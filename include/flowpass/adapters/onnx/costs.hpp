#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/onnx/needs.hpp>
#include <flowpass/adapters/onnx/types.hpp>
#include <flowpass/analysis/roofline.hpp>

namespace flowpass::onnx_adapter {

/// A few cores of a desktop processor. Only the ratio of the two rates matters to a split.
inline constexpr roofline default_device{.operations_per_second = 200e9, .bytes_per_second = 20e9};

/// The sizes of dynamic dimensions, by name. Axis 1 of the input `x` is called `x:1` if it has no name.
using dimension_sizes = std::map<std::string, std::int64_t>;

/// What one run of a model costs.
struct pricing {
  /// The nanoseconds of each operation of the main graph, with all that it runs. The other items take none.
  std::vector<std::int64_t> costs = {};
  type_table types = {};                  ///< With the sizes of that run.
  std::vector<std::string> assumed = {};  ///< The first dimensions that had no size, and count as 1.
  std::string unsized = {};               ///< Another dimension of an input that has no size. That is a problem.
  std::string problem = {};               ///< Why the costs are not known.
  type_table measured = {};               ///< Types that a real run had. `price` leaves it to the caller to add any.
  /// By item and output, the most bytes of any trip, where they are known. They are 0 in a body that is not run.
  std::vector<std::vector<std::optional<std::uint64_t>>> bytes = {};
  std::vector<std::size_t> idle_graphs = {};  ///< Those of the outline's `graphs` that are not run at these sizes.
};

namespace detail {

/// A value whose unknown sizes count as 1.
inline tensor at_least(const type_table& types, const std::string& value) {
  const tensor known = tensor_named(types, value);
  tensor made = shaped(known.element, known.shape);
  for (amount& size : made.shape) size = size.value_or(1);
  return made;
}

inline work least_work(const onnx::NodeProto& node, const type_table& types) {
  const auto look_up = [&](const auto& names) {
    tensors found;
    found.reserve(static_cast<std::size_t>(names.size()));
    for (const std::string& name : names) found.push_back(at_least(types, name));
    return found;
  };
  const tensors inputs = look_up(node.input());
  call it{.node = &node, .is_one_run = true};
  for (const tensor& input : inputs) it.inputs.push_back(&input);
  return work_of(it, look_up(node.output()));
}

/// The dimensions of the inputs that are read and have no size, each with its axis.
inline std::vector<std::pair<std::string, std::size_t>> open_dimensions(const onnx::ModelProto& model,
                                                                        const outline& nodes) {
  name_set read;
  for (const item& it : nodes.items) {
    if (it.kind == kind::operation && it.graph == 0) read.insert(it.reads.begin(), it.reads.end());
  }
  std::vector<std::pair<std::string, std::size_t>> found;
  for (const item& it : nodes.items) {
    if (it.kind != kind::input || it.graph != 0 || !read.contains(it.name)) continue;
    const amounts shape = tensor_of(model.graph().input(it.index).type()).shape;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!shape[axis].known()) found.emplace_back(dimension_name(it.name, axis, shape[axis]), axis);
    }
  }
  return found;
}

inline std::optional<std::uint64_t> whole_bytes(const amount& bytes) {
  return bytes.known() ? std::optional(static_cast<std::uint64_t>(as_integer(bytes.value))) : std::nullopt;
}

/// Fills in `bytes` and `idle_graphs`.
inline void note_bytes(const onnx::ModelProto& model, const outline& nodes, const room_table& rooms, pricing& prices) {
  const std::vector<const onnx::GraphProto*> protos = graph_protos(nodes, model.graph());
  std::vector<bool> is_idle(protos.size(), false);
  for (std::size_t graph = 1; graph < protos.size(); ++graph) {
    const auto found = rooms.find(protos[graph]);
    const bool is_passed_over = found != rooms.end() && found->second.empty() && protos[graph]->node_size() > 0;
    if (is_passed_over) prices.idle_graphs.push_back(graph);
    is_idle[graph] = is_passed_over || is_idle[nodes.items[nodes.graphs[graph].owner].graph];
  }
  for (const item& maker : nodes.items) {
    const auto found = rooms.find(protos[maker.graph]);
    auto& outputs = prices.bytes.emplace_back();
    for (const std::string& name : maker.yields) {
      const bool is_seen = found != rooms.end() && found->second.contains(name);
      const amount unseen = is_idle[maker.graph] ? amount(0) : amount();
      outputs.push_back(whole_bytes(is_seen ? found->second.at(name) : unseen));
    }
  }
}

}  // namespace detail

/// The names that `price` can be given sizes for: those in the inputs, the outputs and `value_info`.
inline std::set<std::string> dynamic_dimensions(const onnx::ModelProto& model) {
  const onnx::GraphProto& graph = model.graph();
  std::set<std::string> names;
  for (const auto* list : {&graph.input(), &graph.output(), &graph.value_info()}) {
    for (const onnx::ValueInfoProto& it : *list) {
      const detail::amounts shape = detail::tensor_of(it.type()).shape;
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const bool can_be_named = list == &graph.input() || !shape[axis].symbol.empty();
        if (can_be_named && !shape[axis].known()) names.insert(detail::dimension_name(it.name(), axis, shape[axis]));
      }
    }
  }
  return names;
}

/// Prices one run, with the bodies and functions that its nodes run. It does not guess: an operator that it does not
/// know, or a size or a number of trips that depends on the data, is a `problem`.
inline pricing price(const onnx::ModelProto& model, const outline& nodes, const dimension_sizes& sizes = {},
                     const roofline& device = default_device) {
  detail::inference_rules rules{.is_one_run = true, .sizes = sizes, .device = device};
  const auto open = detail::open_dimensions(model, nodes);
  pricing made;
  detail::name_set later;
  for (const auto& [name, axis] : open) {
    if (axis == 0 || sizes.contains(name)) continue;
    later.insert(name);
    if (made.unsized.empty()) made.unsized = name;
  }
  for (const auto& [name, axis] : open) {
    if (!later.contains(name) && rules.sizes.try_emplace(name, 1).second) made.assumed.push_back(name);
  }
  detail::survey found = detail::survey_of(model, nodes, rules);
  made.costs = std::move(found.costs);
  made.types = std::move(found.types);
  detail::note_bytes(model, nodes, found.rooms, made);
  made.problem = made.unsized.empty() ? found.problem : "the dimension \"" + made.unsized + "\" has no size";
  return made;
}

/// The size of a value. An unknown dimension counts as 1, and what is not a tensor as one byte.
inline double bytes_of(const type_table& types, const std::string& value) {
  return std::min(detail::bytes_in(detail::at_least(types, value)).value_or(1e18), 1e18);
}

/// How much arithmetic a node does itself. A multiply-add is two operations, and an unknown dimension counts as 1.
inline double operations_of(const onnx::NodeProto& node, const type_table& types) {
  return std::max(0.0, detail::least_work(node, types).operations.value_or(1));
}

/// The nanoseconds that each item takes at least. Unlike `price`, it counts an unknown dimension as 1, and an unknown
/// operator, a body or a function as one operation an element.
inline std::vector<std::int64_t> costs_of(const onnx::ModelProto& model, const outline& nodes, const type_table& types,
                                          const roofline& device = default_device) {
  const auto cost_of = [&](const item& it) {
    const detail::work done = detail::least_work(model.graph().node(it.index), types);
    return device.cost(std::max(0.0, done.operations.value_or(1)), std::max(0.0, done.bytes.value_or(1)));
  };
  std::vector<std::int64_t> costs;
  costs.reserve(nodes.items.size());
  for (const item& it : nodes.items) costs.push_back(it.kind == kind::operation && it.graph == 0 ? cost_of(it) : 0);
  return costs;
}

/// Which items of the main graph a run must compute, given a topological `order`: the operations that are needed, and
/// depend on more than weights. A runtime may skip the rest, or compute them when it loads the model.
inline std::vector<bool> computed_items(const outline& nodes, const std::vector<node_id>& order) {
  const std::vector<node_id> sorted = detail::in_main_graph(nodes, order);
  return detail::staged_items(nodes, sorted, detail::fixed_items(nodes, sorted));
}

}  // namespace flowpass::onnx_adapter

#include <flowpass/detail/macros_on.hpp>
