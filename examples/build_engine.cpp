// A build engine with string ids asks what is critical, and what more workers would buy.

#include <chrono>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <range/v3/view/map.hpp>

#include <flowpass/flowpass.hpp>
#include <flowpass/io/messages.hpp>

using namespace std::chrono_literals;

struct target {
  std::chrono::seconds takes;
  std::vector<std::string> needs = {};
};

int main() {
  const std::map<std::string, target> targets{
      {"protos", {20s}},
      {"docs", {45s}},
      {"util.o", {30s}},
      {"rpc.o", {70s, {"protos"}}},
      {"server.o", {50s, {"protos"}}},
      {"client.o", {40s, {"protos"}}},
      {"server", {15s, {"server.o", "rpc.o", "util.o"}}},
      {"client", {10s, {"client.o", "rpc.o", "util.o"}}},
      {"tests", {60s, {"server", "client"}}},
      {"release", {5s, {"tests", "docs"}}},
  };

  // [critical]
  const auto build = flowpass::from_inputs(targets | ranges::views::keys,
                                           [&](const std::string& name) { return targets.at(name).needs; });
  const auto takes = [&](const std::string& name) { return targets.at(name).takes; };
  const auto times = flowpass::estimate_times(build, takes);
  if (!times) {
    std::cerr << flowpass::message(times.error()) << '\n';
    return 1;
  }
  for (const std::string& name : times->critical_path) std::cout << name << " is critical\n";
  std::cout << "docs may start " << times.value()["docs"].slack.count() << " s late\n";
  // [critical]

  // [workers]
  for (int workers = 1; workers <= 4; ++workers) {
    const flowpass::simulate_options pool{.slots = [=](int /*machine*/) { return workers; },
                                          .policy = flowpass::policy::longest_path};
    const auto run = flowpass::simulate(build, [](const std::string& /*name*/) { return 0; }, takes, pool).value();
    std::cout << workers << " at a time: " << run.makespan.count() << " s\n";
  }
  // [workers]
}
