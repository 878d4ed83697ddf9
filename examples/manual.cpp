// The code on the manual's pages about passes. Given a folder, one writes their pictures there.

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/flowpass.hpp>
#include <flowpass/io/dot.hpp>
#include <flowpass/io/gantt.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/io/trace.hpp>
#include <flowpass/io/verdict.hpp>

// [job]
struct job {
  std::string name;
  std::vector<const job*> reads = {}, waits = {};
  flowpass::node_facts facts = {};
  std::string device = {};
  std::optional<std::string> cluster = {};
  int cost = 1;
};
using jobs = std::vector<const job*>;

template <>
struct flowpass::graph_traits<jobs> {
  using node = const job*;
  static void describe(const jobs& graph, describer<node>& out) {
    for (const job* one : graph) {
      out.node(one, one->facts);
      for (const job* source : one->reads) out.data(source, one);
      for (const job* source : one->waits) out.control(source, one);
    }
  }
};
// [job]

namespace {

using plan = flowpass::plan<const job*>;

std::string folder;

void save(const std::string& name, const std::string& text) {
  if (!folder.empty()) std::ofstream(folder + "/" + name) << text;
}

constexpr flowpass::dot_options plain{
    .name_of = &job::name, .device_of = &job::device, .cluster_of = &job::cluster, .show_edits = false};

template <class Options>
void draw(const std::string& name, const jobs& before, const plan& after, const Options& look) {
  save(name + "-before.dot", flowpass::to_dot(flowpass::validate(before).value(), plain));
  save(name + "-after.dot", flowpass::to_dot(after, look));
}

void draw(const std::string& name, const jobs& before, const plan& after) {
  draw(name, before, after,
       flowpass::dot_options{.name_of = &job::name, .device_of = &job::device, .cluster_of = &job::cluster});
}

void show_five_passes() {
  // [five]
  struct op {  // Or any type of yours.
    std::string name, device;
    int cost;
    std::vector<const op*> reads, waits;
    flowpass::node_facts facts = {};
    std::optional<int> cluster = {};
  };
  const op load{"load", "cpu", 4, {}, {}};
  const op shape{"shape", "gpu", 1, {&load}, {}, {.pure = true}, 0};
  const op train{"train", "gpu", 9, {&load, &shape}, {}, {}, 0};
  const op done{"done", "gpu", 0, {}, {&train}, {.role = flowpass::role::noop}};
  const op save{"save", "cpu", 2, {&train}, {&load, &done}};
  const auto graph = flowpass::make_graph<const op*>([&](auto& out) {
    for (const op* node : {&load, &shape, &train, &done, &save}) {
      out.node(node, node->facts);
      for (const op* source : node->reads) out.data(source, node);
      for (const op* source : node->waits) out.control(source, node);
    }
  });

  const auto is_shape = [&](const op* node) { return node == &shape; };
  auto lean = flowpass::decluster(graph, &op::cluster, flowpass::decluster_options{.reads_shape_only = is_shape});
  lean = flowpass::rewrite_noops(lean, &op::device, &op::cluster);
  lean = flowpass::transitive_reduction(lean);
  const auto split = flowpass::partition(lean, &op::device, flowpass::partition_options{.cluster_of = &op::cluster});
  const auto times = flowpass::estimate_times(split, &op::cost).value();  // An error in any pass arrives here.

  for (const auto& edit : lean->edits()) std::cout << flowpass::explain(*lean, edit, &op::name) << '\n';
  for (const auto& pair : split->transfers()) std::cout << "send from " << pair.from << " to " << pair.to << '\n';
  std::cout << "the run takes " << times.makespan << '\n';
  // [five]
}

void show_errors() {
  // [errors]
  job chicken{.name = "chicken"};
  const job egg{.name = "egg", .reads = {&chicken}};
  chicken.reads = {&egg};
  const jobs graph{&chicken, &egg};

  const auto order = flowpass::topological_order(graph);
  if (!order) std::cout << flowpass::message(order.error(), &job::name) << '\n';
  // [errors]
}

void show_reduction() {
  // [reduce]
  const job fetch{.name = "fetch"};
  const job build{.name = "build", .reads = {&fetch}};
  const job test{.name = "test", .reads = {&build}, .waits = {&fetch}};
  const job ship{.name = "ship", .reads = {&build}, .waits = {&test, &build, &fetch}};
  const jobs graph{&fetch, &build, &test, &ship};

  const auto lean = flowpass::transitive_reduction(graph).value();
  for (const auto& edge : lean.removed_edges()) std::cout << edge.source->name << " -> " << edge.target->name << '\n';
  // [reduce]
  draw("reduce", graph, lean);
}

void show_noops() {
  // [noops]
  const job input{.name = "input", .facts = {.keep = true}};
  const job copy{.name = "copy", .reads = {&input}, .facts = {.role = flowpass::role::identity}};
  const job update{.name = "update"};
  const job norm{.name = "norm", .reads = {&update}, .facts = {.pure = true}};
  const job debug{.name = "debug", .reads = {&copy}, .facts = {.pure = true}};
  const job loss{.name = "loss", .reads = {&copy}, .waits = {&norm}, .facts = {.pure = true, .keep = true}};
  const jobs graph{&input, &copy, &update, &norm, &debug, &loss};

  const auto lean = flowpass::rewrite_noops(graph, &job::device).value();
  for (const flowpass::edit& edit : lean.edits()) std::cout << flowpass::explain(lean, edit, &job::name) << '\n';
  // [noops]
  draw("noops", graph, lean);
}

void show_barriers() {
  // [barriers]
  const job a{.name = "write a"};
  const job b{.name = "write b"};
  const job c{.name = "write c"};
  const job x{.name = "read x", .waits = {&a, &b, &c}};
  const job y{.name = "read y", .waits = {&a, &b, &c}};
  const job z{.name = "read z", .waits = {&a, &b, &c}};
  const jobs graph{&a, &b, &c, &x, &y, &z};

  const auto lean = flowpass::insert_barriers(graph, &job::device).value();
  std::cout << lean.removed_edges().size() << " edges become " << lean.added_edges().size() << '\n';
  // [barriers]
  draw("barriers", graph, lean, plain);
}

void show_optimize() {
  // [optimize]
  const job a{.name = "a", .device = "gpu0"};
  const job b{.name = "b", .device = "gpu0"};
  const job sum{.name = "sum", .reads = {&a, &b}, .facts = {.pure = true}, .device = "gpu1"};
  const flowpass::node_facts output{.role = flowpass::role::noop, .keep = true};
  const job done{.name = "done", .waits = {&sum, &a}, .facts = output, .device = "gpu1"};
  const jobs graph{&a, &b, &sum, &done};

  const auto lean = flowpass::optimize(graph, &job::device, &job::cluster).value();
  for (const flowpass::edit& edit : lean.edits()) std::cout << flowpass::explain(lean, edit, &job::name) << '\n';
  // [optimize]
  // [verify]
  const auto verdict = flowpass::verify(graph, lean).value();
  std::cout << flowpass::message(verdict, &job::name) << '\n';
  // [verify]
  draw("optimize", graph, lean, plain);
}

void show_cluster() {
  // [cluster]
  const job scale{.name = "scale", .facts = {.pure = true}};
  const job shift{.name = "shift", .reads = {&scale}, .facts = {.pure = true}};
  const job sort{.name = "sort", .reads = {&shift}};
  const job add{.name = "add", .reads = {&shift, &sort}, .facts = {.pure = true}};
  const job relu{.name = "relu", .reads = {&add}, .facts = {.pure = true}};
  const jobs graph{&scale, &shift, &sort, &add, &relu};

  const auto fusible = [](const job* one) { return one->facts.pure; };
  const auto kernels = flowpass::cluster(graph, fusible, flowpass::cluster_options{.device_of = &job::device}).value();
  for (const auto& kernel : kernels.clusters) {
    std::cout << kernel.nodes.size() << " nodes, " << kernel.inputs.size() << " inputs\n";
  }
  // [cluster]
  draw("cluster", graph, flowpass::validate(graph).value(),
       flowpass::dot_options{.name_of = &job::name, .cluster_of = kernels, .show_edits = false});
}

void show_decluster() {
  // [decluster]
  const job input{.name = "input"};
  const job shape{.name = "shape", .reads = {&input}, .facts = {.pure = true}, .cluster = "kernel"};
  const job half{.name = "half", .reads = {&shape}, .facts = {.pure = true}, .cluster = "kernel"};
  const job reshape{.name = "reshape", .reads = {&input, &half}, .facts = {.pure = true}, .cluster = "kernel"};
  const jobs graph{&input, &shape, &half, &reshape};

  const flowpass::decluster_options facts{
      .reads_shape_only = [](const job* one) { return one->name == "shape"; },
      .must_be_constant = [](const auto& edge) { return edge.target->name == "reshape" && edge.input == 1; }};
  const auto looser = flowpass::decluster(graph, &job::cluster, facts).value();
  for (const flowpass::edit& edit : looser.edits()) std::cout << flowpass::explain(looser, edit, &job::name) << '\n';
  // [decluster]
  draw("decluster", graph, looser);
}

void show_partition() {
  // [partition]
  const job load{.name = "load", .device = "cpu"};
  const job train{.name = "train", .reads = {&load}, .device = "gpu"};
  const job log{.name = "log", .waits = {&train}, .device = "cpu"};
  const jobs graph{&load, &train, &log};

  const auto split = flowpass::partition(graph, &job::device).value();
  for (const auto& pair : split.transfers())
    std::cout << "channel " << pair.channel << ": " << pair.from << " -> " << pair.to << '\n';
  // [partition]
  // [parts]
  const auto orders = flowpass::blocking_order(split).value();
  const auto called_by_node = [](const job* one) { return std::array{one->name}; };
  const auto called_by_function = [](const std::string& /*function*/) { return std::vector<std::string>{}; };
  const auto functions = flowpass::reachable_functions(split, called_by_node, called_by_function);
  std::cout << "part 0 has " << orders[0].ids.size() << " steps and calls " << functions[0].size() << " functions\n";
  // [parts]
  draw("partition", graph, split, plain);
}

void show_recvs() {
  // [recvs]
  const job weights{.name = "weights", .device = "cpu"};
  const job first{.name = "layer 1", .device = "gpu", .cost = 5};
  const job second{.name = "layer 2", .reads = {&first}, .device = "gpu", .cost = 5};
  const job third{.name = "layer 3", .reads = {&second, &weights}, .device = "gpu", .cost = 5};
  const jobs graph{&weights, &first, &second, &third};

  const auto split = flowpass::partition(graph, &job::device).value();
  const auto run = flowpass::simulate(split, &job::device, &job::cost).value();
  const auto start_of = [&](const job* one) { return run[one].start; };
  const auto later = flowpass::schedule_recvs(split, start_of).value();
  for (const flowpass::edit& edit : later.edits()) {
    if (edit.why == flowpass::reason::delays_recv) std::cout << flowpass::explain(later, edit, &job::name) << '\n';
  }
  // [recvs]
  draw("recvs", graph, later, plain);
}

void show_schedules() {
  // [times]
  const job split{.name = "split", .cost = 2};
  const job left{.name = "left", .reads = {&split}, .cost = 8};
  const job middle{.name = "middle", .reads = {&split}, .cost = 3};
  const job right{.name = "right", .reads = {&split}, .cost = 4};
  const job join{.name = "join", .reads = {&left, &middle, &right}, .cost = 2};
  const jobs graph{&split, &left, &middle, &right, &join};

  const auto times = flowpass::estimate_times(graph, &job::cost).value();
  for (const job* one : graph) std::cout << one->name << " has slack " << times[one].slack << '\n';
  // [times]
  // [stages]
  const auto stage_of = flowpass::stages(graph, 2, &job::cost).value();
  for (const job* one : graph) std::cout << one->name << " is in stage " << stage_of(one) << '\n';
  // [stages]
  // [place]
  const auto bytes = [](const auto& /*edge*/) { return 100; };
  const flowpass::interconnect wire{.latency = 0.5, .bandwidth = 200};
  const flowpass::place_options network{.bytes = bytes, .transfer_time = wire};
  const auto device_of = flowpass::place(graph, std::array{"gpu0", "gpu1"}, &job::cost, network).value();
  for (const job* one : graph) std::cout << one->name << " on " << device_of(one) << ", ";
  std::cout << "done at " << device_of.makespan << '\n';
  // [place]
  // [simulate]
  const flowpass::simulate_options machine{.bytes = bytes, .transfer_time = wire};
  const auto run = flowpass::simulate(graph, device_of, &job::cost, machine).value();
  std::cout << "the run ends at " << run.makespan << '\n';
  for (const auto& use : run.devices) std::cout << use.device << " peaks at " << use.peak_bytes << " bytes\n";
  // [simulate]
  // [pictures]
  save("simulate-after.svg", flowpass::gantt_svg(run, &job::name));
  save("simulate.trace.json", flowpass::chrome_trace(run, &job::name));
  save("place-after.dot",
       flowpass::to_dot(run.graph, flowpass::dot_options{.name_of = &job::name, .device_of = device_of}));
  // [pictures]

  const auto with_cost = [](const job* one) { return one->name + ", cost " + std::to_string(one->cost); };
  const auto with_times = [&](const job* one) {
    return one->name + ": " + std::to_string(times[one].start) + "-" + std::to_string(times[one].finish) + ", slack " +
           std::to_string(times[one].slack);
  };
  const auto stage_name = [&](const job* one) { return "stage " + std::to_string(stage_of(one)); };
  save("stages-after.dot",
       flowpass::to_dot(run.graph, flowpass::dot_options{.name_of = with_cost, .device_of = stage_name}));
  save("costs.dot", flowpass::to_dot(run.graph, flowpass::dot_options{.name_of = with_cost}));
  save("times-after.dot", flowpass::to_dot(run.graph, flowpass::dot_options{.name_of = with_times}));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) folder = argv[1];
  for (const auto show : {show_five_passes, show_errors, show_reduction, show_noops, show_barriers, show_optimize,
                          show_cluster, show_decluster, show_partition, show_recvs, show_schedules}) {
    show();
  }
}
