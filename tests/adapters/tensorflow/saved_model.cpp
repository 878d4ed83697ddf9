// Optimises a SavedModel in place, and prints what its calls should cost.
#include <fstream>
#include <iostream>
#include <string>

#include <tensorflow/core/protobuf/saved_model.pb.h>

#include <flowpass/adapters/tensorflow/costs.hpp>
#include <flowpass/adapters/tensorflow/nested_graph.hpp>
#include <flowpass/adapters/tensorflow/optimize.hpp>
#include <flowpass/analysis/times.hpp>
#include <flowpass/passes/plan_memory.hpp>

namespace {

namespace tf = flowpass::tf;

// [optimize]
absl::Status optimize_saved_model(const std::string& folder) {
  tensorflow::SavedModel model;
  std::ifstream in(folder + "/saved_model.pb", std::ios::binary);
  if (!in || !model.ParseFromIstream(&in)) return absl::NotFoundError("no SavedModel in " + folder);
  for (tensorflow::MetaGraphDef& meta : *model.mutable_meta_graphs()) {
    if (absl::Status status = tf::optimize(*meta.mutable_graph_def(), {}); !status.ok()) return status;
  }
  std::ofstream out(folder + "/saved_model.pb", std::ios::binary);
  return model.SerializeToOstream(&out) && out.flush() ? absl::OkStatus()
                                                       : absl::DataLossError("cannot write " + folder);
}
// [optimize]

constexpr flowpass::roofline rates{.operations_per_second = 1e9, .bytes_per_second = 1e9};

/// With bodies, and only this call fetched: when it ends, and the size of the arena.
absl::Status print_nested(const tf::GraphDef& def, const tf::NodeDef& call) {
  const absl::StatusOr<tf::graph> graph = tf::graph::read(def, {.fetches = {call.name()}});
  if (!graph.ok()) return graph.status();
  const absl::StatusOr<tf::nested_graph> nested = tf::nested_graph::expand(*graph, rates);
  if (!nested.ok()) return nested.status();
  const auto times =
      flowpass::estimate_times(*nested, nested->time_of(), flowpass::times_options{.trips = nested->trips_of()});
  if (!times) return absl::InternalError(flowpass::message(times.error(), nested->name_of()));
  const auto memory = flowpass::plan_memory(
      *nested, nested->bytes_of(), flowpass::memory_options{.result_bytes = nested->result_bytes_of(), .effort = 0.01});
  if (!memory) return absl::InternalError(flowpass::message(memory.error(), nested->name_of()));
  const std::string& function = call.attr().at("f").func().name();
  std::cout << function << "/finish " << (*times)[graph->find(call.name()).value_or(0)].finish.count() << '\n';
  std::cout << function << "/arena " << memory->arena.size << '\n';
  return absl::OkStatus();
}

/// A line for each call: its function, and nanoseconds at one for each operation and each byte.
absl::Status print_costs(const std::string& folder) {
  tensorflow::SavedModel model;
  std::ifstream in(folder + "/saved_model.pb", std::ios::binary);
  if (!model.ParseFromIstream(&in) || model.meta_graphs().empty()) return absl::NotFoundError("no graph in " + folder);
  const absl::StatusOr<tf::graph> graph = tf::graph::read(model.meta_graphs(0).graph_def());
  if (!graph.ok()) return graph.status();
  const absl::StatusOr<tf::costs> costs = tf::costs::estimate(*graph, rates);
  if (!costs.ok()) return costs.status();
  for (const auto& [function, why] : costs->skipped()) std::cout << function << " skipped: " << why << '\n';
  for (tf::node_index at = 0; at < graph->size(); ++at) {
    const auto& attrs = graph->node(at).attr();
    if (!attrs.contains("f")) continue;
    std::cout << attrs.at("f").func().name() << ' ' << costs->time_of()(at).count() << '\n';
    if (absl::Status status = print_nested(graph->def(), graph->node(at)); !status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  absl::Status status = argc == 2 ? optimize_saved_model(argv[1]) : absl::InvalidArgumentError("name one folder");
  if (status.ok()) status = print_costs(argv[1]);
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
