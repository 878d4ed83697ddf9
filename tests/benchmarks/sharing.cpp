// Times `simulate` where all the nodes are ready at once and most must wait, beside the same run with nothing shared.

#include <chrono>
#include <cstdint>
#include <functional>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include <flowpass/analysis/simulate.hpp>

namespace {

using amounts = std::vector<std::pair<int, int>>;

constexpr int limit = 1'000'000;

struct shape {
  std::string name;
  std::function<amounts(int)> uses;
  int devices = 1;
  int slots = 16;
  double share = 0;
};

/// From 1 to `most`, with no pattern.
int drawn(int node, int salt, int most) {
  const std::uint64_t bits =
      flowpass::detail::mix((4 * static_cast<std::uint64_t>(node)) + static_cast<std::uint64_t>(salt));
  return 1 + static_cast<int>(bits % static_cast<std::uint64_t>(most));
}

long milliseconds_for(const shape& asked, int nodes) {
  const auto graph = flowpass::make_graph<int>([nodes](auto& out) {
    for (int node = 0; node < nodes; ++node) out.node(node);
  });
  const flowpass::simulate_options options{.slots = [&](int /*device*/) { return asked.slots; },
                                           .share = [&](int /*node*/) { return asked.share; },
                                           .uses = asked.uses,
                                           .limits = [](int /*name*/) { return limit; }};
  const auto device_of = [&](int node) { return node % asked.devices; };
  const auto start = std::chrono::steady_clock::now();
  static_cast<void>(
      flowpass::simulate(graph, device_of, [](int node) { return 1.0 * drawn(node, 0, 1000); }, options).value());
  return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main() {
  const auto nothing = [](int /*node*/) { return amounts{}; };
  const auto one_pool = [](int /*node*/) { return amounts{{0, limit}}; };
  const auto any_amount = [](int node) { return amounts{{0, drawn(node, 1, limit)}}; };
  const auto eighths_and_any = [](int node) {
    return amounts{{0, drawn(node, 2, 8) * (limit / 8)}, {1, drawn(node, 1, limit)}};
  };
  const auto two_amounts = [](int node) { return amounts{{0, drawn(node, 2, limit)}, {1, drawn(node, 1, limit)}}; };
  const auto amount_and_lock = [](int node) {
    return amounts{{0, drawn(node, 1, limit)}, {drawn(node, 2, 1000), limit}};
  };
  const std::vector<shape> shapes{{"Nothing shared", nothing},
                                  {"Shares, all running at once", nothing, 1, limit, 0.3},
                                  {"One pool", one_pool},
                                  {"One pool, 64 devices", one_pool, 64},
                                  {"One thing, any amount", any_amount},
                                  {"Two things, one in eighths", eighths_and_any},
                                  {"Two things, any amounts", two_amounts},
                                  {"Any amount, and one of 1,000 locks", amount_and_lock}};
  std::cout << "| Nodes take | 10,000 | 100,000 |\n|---|---|---|\n";
  for (const shape& asked : shapes) {
    std::cout << "| " << asked.name << " | " << milliseconds_for(asked, 10'000) << " ms | " << std::flush
              << milliseconds_for(asked, 100'000) << " ms |\n";
  }
}
