#include <cstdio>
#include <exception>
#include <new>
#include <string>

#include <CLI/CLI.hpp>

#include "commands/commands.hpp"
#include "system/failure.hpp"
#include "system/terminal.hpp"

namespace {

constexpr int bad_input = 1;
constexpr int bad_usage = 2;
constexpr int rejected = 3;

using command = void (*)(const tool::options&);

/// The command line's grammar, and what it said.
class command_line {
 public:
  command_line() {
    app_.set_version_flag("--version", "flowpass " FLOWPASS_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Run 'flowpass COMMAND --help' for a command's options.");
    add_rewrite("reduce", "Remove the control edges that other paths imply", tool::commands::reduce);
    add_rewrite("optimize", "Remove needless nodes, control edges and transfers", tool::commands::optimize);
    add_rewrite("decluster", "Take out of their clusters the nodes that do harm there", tool::commands::decluster);
    add_parts_dir(
        add_rewrite("partition", "Replace edges between devices by sends and recvs", tool::commands::partition));
    add_times();
    add_compile();
    add_verify();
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
    chosen_(given_);
    return 0;
  }

 private:
  CLI::App& add(const char* name, const char* purpose, command run, const char* output) {
    CLI::App& it = *app_.add_subcommand(name, purpose)->group("Commands");
    it.add_option("file", given_.input, "A node-link JSON graph, plain or gzip; - for standard input")
        ->type_name("FILE")
        ->required();
    add_path(it, "-o,--output", given_.output, output)->type_name("FILE");
    it.callback([this, run] { chosen_ = run; });
    return it;
  }

  static CLI::Option* add_path(CLI::App& to, const char* flag, std::optional<std::string>& path, const char* purpose) {
    return to.add_option_function<std::string>(
                 flag, [&path](const std::string& text) { path = text; }, purpose)
        ->check([](const std::string& text) { return text.empty() ? "the path is empty" : ""; });
  }

  CLI::App& add_rewrite(const char* name, const char* purpose, command run,
                        const char* output = "Write the graph here, not to standard output; .gz compresses") {
    CLI::App& it = add(name, purpose, run, output);
    it.add_flag("--explain", given_.explain, "List each edit with its reason, on standard error");
    return it;
  }

  void add_parts_dir(CLI::App& to) {
    add_path(to, "--parts-dir", given_.parts_dir, "Also write one file for each device here")->type_name("DIR");
  }

  void add_times() {
    CLI::App& it = add("times", "Find each node's start, finish and slack, and the critical path",
                       tool::commands::times, "Write the result here, not to standard output");
    it.add_flag("--json", given_.json, "Print JSON, not a table");
    const auto set = [this](const std::string& name) {
      given_.deadline = name == "own" ? tool::deadline::own : tool::deadline::makespan;
    };
    it.add_option_function<std::string>("--deadline", set, "When a sink is required (default: makespan)")
        ->check(CLI::IsMember({"makespan", "own"}));
  }

  void add_compile() {
    add_parts_dir(add_rewrite("compile", "Optimize, decluster, partition and time a graph, and print a report",
                              tool::commands::compile, "Also write the graph here; .gz compresses"));
  }

  void add_verify() {
    CLI::App& it = *app_.add_subcommand("verify", "Check that a rewrite kept a graph's meaning")->group("Commands");
    it.add_option("before", given_.input, "The graph as it was; - for standard input")->type_name("FILE")->required();
    it.add_option("after", given_.after, "The rewritten graph; - for standard input")->type_name("FILE")->required();
    it.add_option_function<int>(
          "--runs", [this](int runs) { given_.most_runs = static_cast<std::size_t>(runs); },
          "The most sets of branch outcomes to try (default: 512)")
        ->check(CLI::Range(1, 1'000'000'000));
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
