// Draws all the facts together: random nets gain views, delays and inferred dependencies.

#include <array>
#include <optional>
#include <random>
#include <string>

#include <flowpass/flowpass.hpp>
#include <flowpass/io/verdict.hpp>

#include "properties/property.hpp"
#include "support/delayed_net.hpp"
#include "support/simulation.hpp"

namespace {

/// A net with every fact, and the answers about it.
struct full_net {
  test::index_graph answers;
  flowpass::plan<int> graph;
  std::optional<bool> branch;

  [[nodiscard]] auto cost() const { return test::field(answers, &test::op::cost); }
  [[nodiscard]] auto cluster() const { return test::field(answers, &test::op::cluster); }
  [[nodiscard]] auto taken() const {
    return [this](int /*switch*/) { return branch; };
  }
  static int trips(int /*enter*/) { return 3; }

  [[nodiscard]] auto placed() const {
    const flowpass::place_options options{.bytes = test::bytes_on(answers),
                                          .transfer_time = test::byte_a_tick,
                                          .group_of = cluster(),
                                          .branch = taken(),
                                          .trips = &trips,
                                          .effort = 0.05};
    return test::value_of(answers, flowpass::place(graph, std::array{0, 1, 2}, cost(), options));
  }

  template <class DeviceOf, class TransferTime = flowpass::unset>
  [[nodiscard]] std::int64_t makespan(const DeviceOf& device_of, int slots, TransferTime links = {}) const {
    const flowpass::simulate_options options{.bytes = test::bytes_on(answers),
                                             .transfer_time = links,
                                             .slots = [slots](int /*device*/) { return slots; },
                                             .branch = taken(),
                                             .trips = &trips};
    return test::value_of(answers, flowpass::simulate(graph, device_of, cost(), options)).makespan;
  }

  void require_kept(const flowpass::plan<int>& plan, const std::string& pass) const {
    const auto verdict = flowpass::verify(graph, plan, flowpass::verify_options{.most_runs = 8}).value();
    test::require(static_cast<bool>(verdict),
                  pass + ": " + flowpass::message(verdict, test::field(answers, &test::op::name)));
    test::require(test::clusters_are_acyclic(flowpass::rebuild(plan, test::net_builder(answers))),
                  pass + ": a cycle of clusters");
  }
};

/// Passes over the nets whose new views make them invalid, or whose dependencies close a cycle of clusters.
void for_full_nets(const auto& property) {
  std::uint32_t tried = 0;
  std::uint32_t taken = 0;
  test::for_random_nets([&](test::net source) {
    std::mt19937 random(tried++);
    test::edge_delays delays;
    for (test::op& node : source.ops) {
      if (node.kind == "pure" && random() % 3 == 0) node.kind = "view";
      for (const test::use& input : node.inputs) {
        if (random() % 6 == 0)
          delays[{source.ops[input.source].name, node.name}] = static_cast<double>(1 + (random() % 5));
      }
    }
    const test::index_graph answers(source);
    const auto graph = flowpass::validate(test::with_delays(source, delays));
    if (!graph || !test::clusters_are_acyclic(flowpass::rebuild(*graph, test::net_builder(answers)))) return;
    ++taken;
    property(full_net{answers, *graph, random() % 2 == 0 ? std::optional(random() % 2 == 0) : std::nullopt});
  });
  CHECK(10 * taken >= 9 * tried);
}

}  // namespace

TEST_CASE("with every fact, estimate_times is the simulator with enough workers, and savings are exact") {
  for_full_nets([](const full_net& drawn) {
    const flowpass::times_options options{.branch = drawn.taken(), .trips = &full_net::trips};
    const auto times = flowpass::estimate_times(drawn.graph, drawn.cost(), options).value();
    test::require(times.makespan == drawn.makespan([](int /*node*/) { return 0; }, 1000), "the simulator disagrees");
    const flowpass::savings_options runs{.branch = drawn.taken(), .trips = &full_net::trips};
    const auto saved = flowpass::savings(drawn.graph, drawn.cost(), runs).value();
    for (const int freed : times.critical_path) {
      const auto cost = [&](int node) { return node == freed ? 0 : drawn.cost()(node); };
      const std::int64_t shorter = flowpass::estimate_times(drawn.graph, cost, options).value().makespan;
      test::require(times[freed].slack == 0 && saved[freed] == times.makespan - shorter, "a wrong slack or saving");
    }
  });
}

TEST_CASE("with every fact, a placement is as fast as it says, and the passes after it keep the meaning") {
  for_full_nets([](const full_net& drawn) {
    const auto placed = drawn.placed();
    test::require(placed.makespan == drawn.makespan(placed, 1, test::byte_a_tick), "the simulator disagrees");
    const auto lean = flowpass::optimize(drawn.graph, placed, drawn.cluster()).value();
    const auto looser = flowpass::decluster(lean, drawn.cluster(), test::decluster_options(drawn.answers)).value();
    drawn.require_kept(looser, "optimize, decluster");
    const flowpass::partition_options options{.cluster_of = drawn.cluster()};
    const auto split = test::value_of(drawn.answers, flowpass::partition(looser, placed, options));
    drawn.require_kept(flowpass::schedule_recvs(split, drawn.cost()).value(), "partition, schedule_recvs");
  });
}

TEST_CASE("with every fact, any placement that can be cut keeps the meaning, and beats no lower bound") {
  for_full_nets([](const full_net& drawn) {
    const auto device_of = test::field(drawn.answers, &test::op::device);
    const auto split =
        flowpass::partition(drawn.graph, device_of, flowpass::partition_options{.cluster_of = drawn.cluster()});
    if (!split && split.error().what == flowpass::fault::writer_apart) return;
    drawn.require_kept(flowpass::schedule_recvs(test::value_of(drawn.answers, split), drawn.cost()).value(),
                       "partition");
    test::require(drawn.placed().lower_bound <= drawn.makespan(device_of, 1), "the bound is beaten");
  });
}

TEST_CASE("with every fact, clusters can be contracted, and stages can be cut") {
  for_full_nets([](const full_net& drawn) {
    const auto clusters = flowpass::cluster(drawn.graph, [](int node) { return node % 5 != 0; }).value();
    test::value_of(drawn.answers, flowpass::contract(drawn.graph, clusters));
    const flowpass::stages_options options{.cluster_of = drawn.cluster(), .effort = 0};
    const auto cut = flowpass::stages(drawn.graph, 3, drawn.cost(), options).value();
    drawn.require_kept(
        test::value_of(drawn.answers, flowpass::partition(drawn.graph, cut,
                                                          flowpass::partition_options{.cluster_of = drawn.cluster()})),
        "stages, partition");
  });
}
