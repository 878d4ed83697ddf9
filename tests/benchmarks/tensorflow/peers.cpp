// Compiled with -fno-access-control, since TensorFlow's reduction is a private member.

#include "benchmarks/tensorflow/peers.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <tensorflow/compiler/jit/partially_decluster_pass.h>
#include <tensorflow/core/common_runtime/graph_constructor.h>
#include <tensorflow/core/graph/graph_partition.h>
#include <tensorflow/core/grappler/grappler_item.h>
#include <tensorflow/core/grappler/optimizers/dependency_optimizer.h>
#include <tensorflow/core/grappler/utils.h>
#include <tensorflow/core/grappler/utils/topological_sort.h>
#include <tensorflow/core/public/session_options.h>

namespace benchmarks {
namespace {

using tensorflow::GraphDef;
using tensorflow::NodeDef;

std::unique_ptr<tensorflow::Graph> imported(GraphDef def) {
  auto graph = std::make_unique<tensorflow::Graph>(tensorflow::OpRegistry::Global());
  tensorflow::GraphConstructorOptions options;
  options.allow_internal_ops = true;
  options.expect_device_spec = true;
  TF_CHECK_OK(tensorflow::ConvertGraphDefToGraph(options, std::move(def), graph.get()));
  return graph;
}

bool only_changes_state(const NodeDef& node) {
  const tensorflow::OpRegistrationData* op = tensorflow::OpRegistry::Global()->LookUp(node.op());
  return op != nullptr && op->op_def.is_stateful() && op->op_def.output_arg().empty() && !node.op().ends_with("Send");
}

}  // namespace

std::vector<std::string> feeds(const GraphDef& step) {
  std::vector<std::string> names;
  for (const NodeDef& node : step.node()) {
    if (node.op() == "Placeholder") names.push_back(node.name());
  }
  return names;
}

outcome tensorflow_optimize(GraphDef step) {
  tensorflow::grappler::GrapplerItem item;
  item.fetch = fetches();
  for (const std::string& name : feeds(step)) item.feed.emplace_back(name, tensorflow::Tensor());
  item.graph = std::move(step);
  outcome made{.graphs = std::vector<GraphDef>(1)};
  tensorflow::grappler::DependencyOptimizer pass;
  made.seconds = seconds_for([&] { TF_CHECK_OK(pass.Optimize(nullptr, item, made.graphs.data())); });
  GraphDef copy;  // The pass starts by making one, which an edit in place does not need.
  made.pass_seconds = made.seconds - seconds_for([&] { copy = item.graph; });
  return made;
}

outcome tensorflow_decluster(GraphDef step) {
  tensorflow::FunctionLibraryDefinition library(tensorflow::OpRegistry::Global(), step.library());
  const tensorflow::SessionOptions session;
  std::unique_ptr<tensorflow::Graph> graph;
  tensorflow::GraphOptimizationPassOptions options;
  options.graph = &graph;
  options.session_options = &session;
  options.flib_def = &library;
  outcome made{.graphs = std::vector<GraphDef>(1)};
  made.seconds = seconds_for([&] {
    graph = imported(std::move(step));
    made.pass_seconds = seconds_for([&] { TF_CHECK_OK(tensorflow::PartiallyDeclusterPass().Run(options)); });
    graph->ToGraphDef(made.graphs.data());
  });
  return made;
}

outcome tensorflow_partition(GraphDef step) {
  int names = 0;
  tensorflow::PartitionOptions options;
  options.node_to_loc = [](const tensorflow::Node* node) { return node->assigned_device_name(); };
  options.new_name = [&](const std::string& prefix) { return absl::StrCat(prefix, "/_", names++); };
  options.get_incarnation = [](const std::string& /*device*/) { return 1; };
  std::unique_ptr<tensorflow::Graph> graph;
  std::unordered_map<std::string, GraphDef> parts;
  outcome made;
  made.seconds = seconds_for([&] {
    graph = imported(std::move(step));
    options.flib_def = &graph->flib_def();
    made.pass_seconds = seconds_for([&] { TF_CHECK_OK(tensorflow::Partition(options, graph.get(), &parts)); });
  });
  for (auto& [device, part] : parts) made.graphs.push_back(std::move(part));
  return made;
}

summary summarize(const std::vector<GraphDef>& graphs) {
  const std::vector<std::string> fetched = fetches();
  summary found;
  found.parts = graphs.size();
  for (const GraphDef& graph : graphs) {
    for (const NodeDef& node : graph.node()) {
      for (const std::string& input : node.input()) found.control_edges += input.starts_with('^') ? 1 : 0;
      found.sends += node.op().ends_with("Send") ? 1 : 0;
      if (const auto cluster = node.attr().find("_XlaCluster"); cluster != node.attr().end()) {
        found.clustered.insert(absl::StrCat(node.name(), " ", cluster->second.s()));
      }
      if (!only_changes_state(node) && std::ranges::count(fetched, node.name()) == 0) continue;
      found.effects.insert(absl::StrCat(node.name(), " ", node.op(), " ", node.device()));
    }
  }
  return found;
}

tensorflow_reduction::tensorflow_reduction(const families::successor_lists& lists)
    : input_(std::make_shared<GraphDef>()) {
  for (std::size_t number = 0; number < lists.size(); ++number) {
    NodeDef& node = *input_->add_node();
    node.set_name(absl::StrCat(number));
    node.set_op("NoOp");
  }
  for (std::size_t source = 0; source < lists.size(); ++source) {
    for (const int target : lists[source]) input_->mutable_node(target)->add_input(absl::StrCat("^", source));
  }
  TF_CHECK_OK(tensorflow::grappler::TopologicalSort(input_.get()));
}

double tensorflow_reduction::run(families::successor_lists& kept) const {
  GraphDef graph = *input_;
  tensorflow::grappler::DependencyOptimizer pass;
  pass.optimized_graph_ = &graph;
  pass.node_map_ = std::make_unique<tensorflow::grappler::NodeMap>(&graph);
  pass.BuildNodeToIdx();
  const double seconds = seconds_for([&] { TF_CHECK_OK(pass.TransitiveReduction()); });

  kept.assign(static_cast<std::size_t>(graph.node_size()), {});
  for (const NodeDef& node : graph.node()) {
    for (const std::string& input : node.input()) kept[std::stoul(input.substr(1))].push_back(std::stoi(node.name()));
  }
  for (std::vector<int>& list : kept) std::ranges::sort(list);
  return seconds;
}

}  // namespace benchmarks
