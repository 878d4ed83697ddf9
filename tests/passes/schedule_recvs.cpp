#include <flowpass/analysis/verify.hpp>
#include <flowpass/passes/partition.hpp>
#include <flowpass/passes/schedule_recvs.hpp>

#include "support/blocking_run.hpp"
#include "support/harness.hpp"

namespace {

using test::field;
using test::op;

/// A node's cost is its start time.
auto schedule(int lead = 0) {
  return [lead](const auto& graph) {
    return flowpass::schedule_recvs(*flowpass::partition(graph, field(graph, &op::device)), field(graph, &op::cost),
                                    [lead](const auto& /*edge*/) { return lead; });
  };
}

test::net scheduled(const std::string& text, int lead = 0) {
  const test::index_graph graph(test::parse(text));
  CHECK(static_cast<bool>(*flowpass::verify(graph, *schedule(lead)(graph))));
  return test::rewritten(text, schedule(lead));
}

}  // namespace

TEST_CASE("a recv waits for a node that runs a little before its use") {
  const std::string text = "a=effect()@1; b=effect(){10}; c=effect(b){20}; d=effect(c){30}; e=effect(d,a){40}";
  CHECK(scheduled(text).inputs_of("recv1") == "^trigger1");
  CHECK(scheduled(text).inputs_of("trigger1") == "^c");
  CHECK(scheduled(text, 15).inputs_of("trigger1") == "^b");
  CHECK(scheduled(text, 25).count("trigger") == 0);
}

TEST_CASE("a value that is sent late is not held up") {
  CHECK(scheduled("a=effect(){35}@1; b=effect(){10}; d=effect(b){30}; e=effect(d,a){40}").count("trigger") == 0);
}

TEST_CASE("start times that contradict the edges cause no deadlock") {
  const std::string text = "a=effect(){0}@0; b=pure(a){1000}@1; c=pure(b){1}@0; !d=pure(c){2}@1";
  CHECK(scheduled(text).count("recv") == 3);
  CHECK(test::finishes_with_blocking_sends(*schedule()(test::index_graph(test::parse(text)))));
}

TEST_CASE("a recv after a loop is not gated on a node inside it") {
  const test::net result = scheduled("a=effect()@1; u=effect(){1}; v=effect(){2}; " +
                                     test::loop("i=effect(s:1){10}; b=effect(i){20}") + "; z=effect(y,a){30}");
  CHECK(result.inputs_of("trigger1") == "^u");
}

TEST_CASE("a recv that a loop needs is not gated on a node after that loop") {
  const std::string text = "a=effect()@1; r=effect(a){90}; k=invariant[f](r); " + test::loop("b=effect(s:1,k)") +
                           "; u=effect(y){10}; v=effect(u){20}";
  CHECK(scheduled(text).count("trigger") == 0);
}
