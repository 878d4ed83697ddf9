#include <cstdint>
#include <string>

#include <flowpass/passes/plan_memory.hpp>

#include "support/planned.hpp"

namespace {

using test::planned;

constexpr const char* read_from_outside =
    "a=pure(){1}<64>#K; f=effect(a){1}; b=pure(a){1}<64>#K; c=pure(b){1}<64>#K; !s=effect(c){1}";

}  // namespace

TEST_CASE("a cluster's members stay together, and its outputs are alive together") {
  const planned it(read_from_outside);
  const auto found = it.order().value();
  CHECK(test::names_of(it.graph, found) == "a b c f s");
  CHECK(found.peak == 192);
  CHECK(it.arena() == 192);
  CHECK(flowpass::plan_memory(it.graph, it.bytes(), it.options()).value().arena.size == 192);
  CHECK(it.verdict(found, {{"a", 0}, {"b", 64}, {"c", 0}}) ==
        "'a' and 'c' may be alive together, and share the byte at 0");
  const std::string split = "'a' and 'b' are in one cluster, which runs as a unit, but 'f' is launched between them";
  CHECK(it.words(flowpass::check_order(it.graph, it.nodes("afbcs"), it.clusters())) == split);
  CHECK(it.words(flowpass::allocate(it.graph, it.nodes("afbcs"), it.bytes(), it.options())) == split);
}

TEST_CASE("only what stays inside a cluster is used again or overwritten there") {
  const std::string chain = "i=pure()<8>; a=pure(i)<8>#K; b=pure(a)<8>#K; c=pure(b)<8>#K; d=pure(c)<8>#K; !e=pure(d)";
  CHECK(planned(chain).arena() == 32);
  const planned in_place(chain, {"a b c d"});
  CHECK(in_place.arena() == 24);
  CHECK(in_place.verdict(in_place.nodes("iabcde"), {{"i", 0}, {"a", 0}, {"b", 0}, {"c", 0}, {"d", 8}}) ==
        "'i' and 'a' may be alive together, and share the byte at 0");
}

TEST_CASE("order lowers the peak within a cluster too") {
  const planned it("a=pure()<100>#K; b=pure()<100>#K; c=pure(a)<1>#K; d=pure(b)<1>#K; !e=pure(c,d)#K");
  CHECK(it.order().value().peak == 102);
}

TEST_CASE("a cluster is on one stream, where its first member waits and its last is waited for") {
  const planned it("i=effect(){1}; j=effect(){1}; a=pure(i){1}#K; b=pure(j){1}#K; !f=pure(a){1}; !g=pure(a){1}");
  const auto run = it.streams().value();
  CHECK(run.stream_of[2] == run.stream_of[3]);
  CHECK(std::pair(run.waits_of(2).size(), run.waits_of(3).size()) == std::pair<std::size_t, std::size_t>(1, 0));
  CHECK(run.waits_of(run.stream_of[4] == run.stream_of[3] ? 5 : 4) == it.nodes("b"));
  CHECK(run.makespan == 4);
  CHECK(flowpass::check_order(it.graph, run, it.clusters()).value() == 6);
  CHECK(it.words(flowpass::check_order(it.graph, it.own_streams("ijabfg", "j b", {}), it.clusters())) ==
        "'a' and 'b' are in one cluster, which runs as a unit, but on different devices or streams");
}

TEST_CASE("in a run a cluster holds its device, and what leaves it waits for its end") {
  const planned it(read_from_outside);
  const auto run = it.simulate().value();
  CHECK(std::pair(run[2].start, run[1].start) == std::pair<std::int64_t, std::int64_t>(1, 3));
  CHECK(run.devices[0].peak_bytes == 192);
  CHECK(run.chain.size() == 5);
  CHECK(test::names_of(it.graph, run.critical_path) == "a b c f");
  CHECK(planned("a=pure(){1}#K; b=pure(a){9}#K; !f=pure(a){5}@1").simulate().value().makespan == 15);
}

TEST_CASE("clusters that cannot run as units are refused by name") {
  const planned ring("a=pure()#K; f=pure(a); !b=pure(f)#K");
  const std::string cycle = "the clusters cannot each run as a unit, since they wait for each other: 'a' -> 'f' -> 'a'";
  CHECK(ring.words(ring.order()) == cycle);
  CHECK(ring.words(ring.allocate()) == cycle);
  CHECK(ring.words(ring.streams()) == cycle);
  CHECK(ring.words(ring.simulate()) == cycle);
  const planned apart("a=pure()#K; !b=pure(a)@1#K");
  CHECK(apart.order().error().what == flowpass::fault::cluster_apart);
  CHECK(apart.streams().error().what == flowpass::fault::cluster_apart);
  CHECK(apart.simulate().error().what == flowpass::fault::cluster_apart);
}
