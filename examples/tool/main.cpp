#include <cstdio>
#include <exception>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include <flowpass/adapters/graphviz/text.hpp>

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "model/place.hpp"
#include "onnx/commands.hpp"
#include "system/failure.hpp"
#include "system/terminal.hpp"
#include "system/text.hpp"

namespace {

constexpr int bad_input = 1;
constexpr int bad_usage = 2;
constexpr int rejected = 3;

constexpr const char* graph_output = "Write the graph here, not to standard output; .gz compresses";
constexpr const char* result_output = "Write the result here, not to standard output";

using command = void (*)(const tool::options&);

using namespace tool::flags;

/// The command line's grammar, and what it said.
class command_line {
 public:
  command_line() {
    app_.set_version_flag("--version", "flowpass " FLOWPASS_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Run 'flowpass COMMAND --help' for a command's options.");
    add_rewrite("infer", "Add the control edges that reads and writes need", tool::commands::infer);
    add_rewrite("reduce", "Remove the control edges that other paths imply", tool::commands::reduce);
    add_rewrite("optimize", "Remove needless nodes, control edges and transfers", tool::commands::optimize);
    add_place();
    add_stages();
    add_coarsen();
    add_cluster();
    add_rewrite("decluster", "Take out of their clusters the nodes that do harm there", tool::commands::decluster);
    add_parts_dir(
        add_rewrite("partition", "Replace edges between devices by sends and recvs", tool::commands::partition));
    add_memory_commands();
    add_times();
    add_simulate();
    add_compile();
    add_verify();
    add_draw();
    add_split();
  }

  /// Returns the exit status.
  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
      if (chosen_ == nullptr) throw CLI::RequiredError("A command");
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& why) {
      std::fprintf(stderr, "flowpass: %s\nRun 'flowpass --help' for usage.\n", tool::printable(why.what()).c_str());
      return bad_usage;
    }
    if (tool::onnx_files::is_for_models(given_)) {
      tool::commands::refuse_flags_of_tables(given_);
      tool::onnx_files::run(app_.get_subcommands().front()->get_name(), given_);
    } else {
      chosen_(given_);
    }
    return 0;
  }

 private:
  CLI::App& add(const char* name, const char* purpose, command run, const char* output) {
    CLI::App& it = *app_.add_subcommand(name, purpose)->group("Commands");
    it.add_option("file", given_.input, "A graph in node-link JSON or DOT, plain or gzip; - for standard input")
        ->type_name("FILE")
        ->required();
    add_path(it, "-o,--output", given_.output, output)->type_name("FILE");
    add_reading_flags(it);
    it.callback([this, run] { chosen_ = run; });
    return it;
  }

  CLI::App& add_rewrite(const char* name, const char* purpose, command run, const char* output = graph_output) {
    CLI::App& it = add(name, purpose, run, output);
    it.add_flag("--explain", given_.explain, "List each edit with its reason, on standard error");
    return it;
  }

  void add_parts_dir(CLI::App& to) {
    add_path(to, "--parts-dir", given_.parts_dir, "Also write one file for each device here")->type_name("DIR");
  }

  void add_model_flags(CLI::App& to) {
    to.add_option("--dim", given_.model.dims, "The size of an ONNX model's dynamic dimension")
        ->type_name("NAME=N")
        ->allow_extra_args(false);
    add_path(to, "--profile", given_.model.profile,
             "Take an ONNX model's costs and sizes from this profile of ONNX Runtime's")
        ->type_name("FILE");
  }

  void add_times() {
    CLI::App& it = add("times", "Find each node's start, finish and slack, and the critical path",
                       tool::commands::times, result_output);
    it.add_flag("--json", given_.json, "Print JSON, not a table");
    add_model_flags(it);
    const auto set_deadline = [this](const std::string& text) {
      given_.deadline.is_own = text == "own";
      if (text == "own" || text == "makespan") return;
      if (!flowpass::graphviz::number_in(text))
        throw CLI::ValidationError("--deadline",
                                   "must be makespan, own or a number, not \"" + tool::shortened(text) + '"');
      given_.deadline.time = tool::number_in(text);
    };
    it.add_option_function<std::string>("--deadline", set_deadline,
                                        "When a sink is required: makespan (the default), own, or a time");
    add_costs(it);
  }

  void add_costs(CLI::App& to) {
    add_path(to, "--costs", given_.reading.costs, "Take costs from this CSV table, or this .ninja_log")
        ->type_name("FILE");
  }

  void add_reading_flags(CLI::App& to) {
    const bool takes_tables = takes_buffers(to);
    const auto rename = [this, takes_tables](const std::vector<std::string>& pairs) {
      try {
        for (const std::string& pair : pairs) {
          if (!takes_tables || !given_.buffers.add_column(pair)) given_.reading.names.add(pair);
        }
      } catch (const std::invalid_argument& why) {
        throw CLI::ValidationError("--key", why.what());
      }
    };
    to.add_option_function<std::vector<std::string>>("--key", rename,
                                                     "What the file calls one of flowpass's keys, as in cost=duration")
        ->type_name("KEY=NAME")
        ->allow_extra_args(false);
    to.add_option_function<std::string>(
          "--at", [this](const std::string& it) { given_.reading.at = it; },
          "Where in a JSON file the graph is, as in /result/graph")
        ->type_name("POINTER");
    to.add_flag("--reverse", given_.reading.is_reversed, "An edge says that its source depends on its target");
  }

  void add_slots(CLI::App& to) {
    const auto set = [this](const std::string& text) {
      for (const std::string_view item : flowpass::graphviz::items_in(text.empty() ? std::string_view(" ") : text)) {
        const std::int64_t count = tool::whole_number_in(item).value_or(0);
        if (count < 1 || count > most_counted)
          throw CLI::ValidationError(
              "--slots", fmt::format("must be a whole number from 1 to {}, or several with commas, not \"{}\"",
                                     most_counted, tool::shortened(text)));
        given_.machine.slots = given_.slots.emplace_back(static_cast<int>(count));
      }
    };
    to.add_option_function<std::string>("--slots", set,
                                        "How many nodes a device runs at once (default: 1); 1,2,4 gives a row for each")
        ->type_name("N,...");
  }

  void add_links(CLI::App& to) {
    add_time(to, "--latency", given_.machine.latency,
             "The time that each transfer takes besides its bytes (default: 0)");
    add_time(to, "--control-latency", given_.machine.control_latency,
             "The time that a control edge takes between devices (default: the latency)");
    add_number<double>(to, "--bandwidth", given_.machine.bandwidth,
                       "Bytes per unit of time between devices (default: the graph's, or inf)", "a number above 0",
                       [](double given) { return given > 0; });
  }

  void add_limits(CLI::App& to) {
    const auto set = [this](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) {
        const tool::amounts said = tool::amounts_in(tool::value::of_text(text)).value_or(tool::amounts());
        if (said.empty())
          throw CLI::ValidationError(
              "--limit", "must be a name and an amount from 0, as in link=1, not \"" + tool::shortened(text) + '"');
        given_.machine.limits.insert(given_.machine.limits.end(), said.begin(), said.end());
      }
    };
    to.add_option_function<std::vector<std::string>>(
          "--limit", set, "How much there is of something that nodes use (default: the graph's limits)")
        ->type_name("NAME=N")
        ->allow_extra_args(false);
  }

  void add_simulation_flags(CLI::App& to) {
    add_choice(to, "--policy", given_.machine.policy,
               {{"first-ready", flowpass::policy::first_ready},
                {"last-ready", flowpass::policy::last_ready},
                {"longest-path", flowpass::policy::longest_path},
                {"listed", flowpass::policy::listed}},
               "Which ready node a device takes next (default: first-ready)");
    add_costs(to);
    add_links(to);
    add_limits(to);
    add_path(to, "--trace", given_.trace, "Also write a Chrome trace, which Perfetto opens")->type_name("FILE");
    add_path(to, "--gantt", given_.gantt, "Also write a Gantt chart, as SVG")->type_name("FILE");
    add_choice(to, "--time-unit", given_.reading.microseconds_per_tick, tool::time_units(),
               "The unit of costs, for the trace, the chart and times in --costs (default: the graph's)");
  }

  void add_simulate() {
    CLI::App& it = add("simulate", "Run a graph on its devices, and report time, use and memory",
                       tool::commands::simulate, result_output);
    it.add_flag("--json", given_.json, "Print JSON, not tables");
    it.add_flag("--fused", given_.machine.fuses_clusters, "Run each cluster as one unit, as a plan does");
    add_slots(it);
    add_simulation_flags(it);
  }

  void add_place() {
    CLI::App& it = add("place", "Choose a device for each node that has none", tool::commands::place, graph_output);
    add_count(it, "--devices", given_.placing.devices, "How many devices there are, with those that the graph names",
              tool::max_devices)
        ->required();
    add_links(it);
    add_limits(it);
    add_bytes(it, "--memory", given_.placing.memory, "The most \"memory\" that the nodes of one device may hold");
    it.add_flag("--move", given_.placing.may_move,
                "Start from the graph's devices, and move nodes where that is faster");
    add_costs(it);
    add_effort(it);
  }

  void add_stages() {
    CLI::App& it = add("stages", "Cut a graph into pipeline stages", tool::commands::stages, graph_output);
    add_count(it, "--parts", given_.placing.devices, "The most stages", tool::max_devices)->required();
    add_links(it);
    it.remove_option(it.get_option("--control-latency"));
    add_bytes(it, "--memory", given_.placing.memory, "The most \"memory\" that one stage may hold");
    add_costs(it);
    add_effort(it);
  }

  void add_coarsen() {
    CLI::App& it =
        add("coarsen", "Merge nodes into tasks that are worth their overhead", tool::commands::coarsen, graph_output);
    add_count(it, "--workers", given_.placing.devices, "How many tasks a device runs at once")->required();
    add_time(it, "--overhead", given_.placing.overhead, "What it costs to start a task")->required();
    it.add_flag("--replace", given_.clusters.replace, "Dissolve the graph's clusters");
    add_costs(it);
    add_effort(it);
  }

  void add_cluster() {
    CLI::App& it = add("cluster", "Group fusible nodes into clusters", tool::commands::cluster, graph_output);
    add_count(it, "--min-size", given_.clusters.min_size, "The fewest nodes in a cluster (default: 2)");
    add_count(it, "--max-size", given_.clusters.max_size, "The most nodes in a cluster (default: no limit)");
    it.add_flag("--replace", given_.clusters.replace, "Dissolve the graph's clusters, and regroup their members too");
    it.parse_complete_callback([&sizes = given_.clusters] {
      if (sizes.min_size <= sizes.max_size) return;
      throw CLI::ValidationError("--max-size", "it is below --min-size, which is " + std::to_string(sizes.min_size));
    });
  }

  void add_effort(CLI::App& to) {
    add_time(to, "--effort", given_.effort, "About this many times the usual number of steps (default: 1)");
  }

  void add_arena_flags(CLI::App& to, bool has_capacity = true) {
    add_bytes(to, "--align", given_.arenas.alignment, "Every offset is a multiple of this (default: 1)", 1);
    if (takes_buffers(to)) {
      add_capacities(to);
    } else if (has_capacity) {
      add_bytes(to, "--capacity", given_.arenas.capacity, "The bytes that each arena must fit in");
    }
  }

  static bool takes_buffers(const CLI::App& to) { return to.get_name() == "allocate" || to.get_name() == "check"; }

  void add_capacity(const std::string& text) {
    const std::size_t equals = text.rfind('=');
    const bool is_named = equals != std::string::npos;
    const std::uint64_t bytes = bytes_in("--capacity", is_named ? text.substr(equals + 1) : text);
    const bool is_new = is_named ? given_.buffers.capacities.emplace(text.substr(0, equals), bytes).second
                                 : !std::exchange(given_.arenas.capacity, bytes);
    if (!is_new) throw CLI::ValidationError("--capacity", "is given twice for one memory");
    given_.buffers.needs_table = given_.buffers.needs_table || is_named;
  }

  void add_capacities(CLI::App& to) {
    const auto set = [this](const std::vector<std::string>& texts) {
      for (const std::string& text : texts) add_capacity(text);
    };
    to.add_option_function<std::vector<std::string>>("--capacity", set,
                                                     "The bytes that each arena, or one memory of a table, must fit in")
        ->type_name("[MEMORY=]BYTES")
        ->allow_extra_args(false);
  }

  void add_allocation_flags(CLI::App& to) {
    add_arena_flags(to);
    add_effort(to);
    add_path(to, "--chart", given_.chart, "Also draw the arenas, as SVG")->type_name("FILE");
  }

  void add_memory_commands() {
    CLI::App& order =
        add("order", "List the nodes in an order of low peak memory", tool::commands::order, graph_output);
    add_arena_flags(order, false);
    add_effort(order);
    add_model_flags(order);
    CLI::App& recompute = add("recompute", "Run pure nodes again, so that the peak of memory is within a limit",
                              tool::commands::recompute, graph_output);
    add_bytes(recompute, "--memory", given_.arenas.capacity, "The most bytes that may be alive on each device")
        ->required();
    add_arena_flags(recompute, false);
    add_costs(recompute);
    add_effort(recompute);
    CLI::App& streams = add("streams", "Put the nodes on streams, with few waits, and within any capacity",
                            tool::commands::streams, graph_output);
    add_count(streams, "--streams", given_.streams, "The most streams on each device (default: no limit)",
              tool::max_devices);
    add_arena_flags(streams);
    add_costs(streams);
    add_effort(streams);
    CLI::App& allocate = add("allocate", "Give each value, or each buffer of a CSV table, an offset in an arena",
                             tool::commands::allocate, result_output);
    add_allocation_flags(allocate);
    add_model_flags(allocate);
    add_arena_flags(
        add("check", "Check the order, streams and offsets that a file has", tool::commands::check, result_output));
  }

  void add_compile() {
    CLI::App& it =
        add_rewrite("compile", "Optimize, partition, simulate, order and allocate a graph, and print a report",
                    tool::commands::compile, "Also write the graph here; .gz compresses");
    add_parts_dir(it);
    add_count(it, "--slots", given_.machine.slots, "How many nodes a device runs at once (default: 1)");
    it.add_flag("--move", given_.placing.may_move, "First move nodes among the graph's devices, where that is faster");
    it.add_flag("--brief", given_.brief, "Print only one table of the gains, in human units");
    add_simulation_flags(it);
    add_allocation_flags(it);
    add_path(it, "--tradeoff", given_.tradeoff, "Also draw time against memory over several capacities, as SVG")
        ->type_name("FILE");
  }

  void add_draw() {
    CLI::App& it = add("draw", "Write a graph as DOT, for Graphviz", tool::commands::draw, result_output);
    add_choice(it, "--pass", given_.drawn_pass,
               {{"infer", tool::inferred},
                {"reduce", tool::reduced},
                {"optimize", tool::optimized},
                {"decluster", tool::declustered},
                {"partition", tool::partitioned}},
               "Show what this pass would add, remove and change");
  }

  void add_split() {
    const command split = [](const tool::options& given) { tool::onnx_files::run("split", given); };
    CLI::App& it = add("split", "Cut an ONNX model into pipeline stages", split, "Write part_0.onnx and so on here");
    it.get_option("file")->description("An ONNX model");
    it.get_option("--output")->type_name("DIR")->required();
    CLI::App& where = *it.add_option_group("Where to cut");
    add_count(where, "--parts", given_.placing.devices, "How many stages there are", tool::max_devices);
    where.add_option("--cut", given_.model.cuts, "Cut after this value; give it once for each cut")
        ->type_name("VALUE")
        ->allow_extra_args(false);
    where.require_option(1);
    add_bytes(it, "--memory", given_.placing.memory, "The most bytes of weights in one part");
    add_model_flags(it);
  }

  void add_verify() {
    CLI::App& it = *app_.add_subcommand("verify", "Check that a rewrite kept a graph's meaning")->group("Commands");
    it.add_option("before", given_.input, "The graph as it was; - for standard input")->type_name("FILE")->required();
    it.add_option("after", given_.after, "The rewritten graph; - for standard input")->type_name("FILE")->required();
    add_count(it, "--runs", given_.most_runs, "The most sets of branch outcomes to try (default: 512)");
    add_reading_flags(it);
    it.callback([this] { chosen_ = tool::commands::verify; });
  }

  CLI::App app_{"The passes of a dataflow compiler, on graphs in files.", "flowpass"};
  tool::options given_;
  command chosen_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  try {
    return command_line().run(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("flowpass: out of memory\n", stderr);
  } catch (const std::exception& why) {
    std::fprintf(stderr, "flowpass: %s\n", why.what());
    if (dynamic_cast<const tool::rejection*>(&why) != nullptr) return rejected;
  }
  return bad_input;
}
