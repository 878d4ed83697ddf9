// A scheduler whose tasks arrive, overrun and end while it runs. It always starts the task that can least afford to
// wait.

#include <cstdint>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <flowpass/analysis/track.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/io/messages.hpp>

namespace {

// [next]
using task_graph = flowpass::tracker<std::string, std::int64_t>;

/// Every task takes some time, so those that start at 0 wait for none.
std::string most_urgent(task_graph& live) {
  std::string best;
  for (const std::string& task : live.order()) {
    if (live[task].start == 0 && (best.empty() || live[task].slack < live[best].slack)) best = task;
  }
  return best;
}
// [next]

}  // namespace

int main() {
  // [changes]
  const std::map<std::string, std::vector<std::string>> before{{"fetch", {"build"}}, {"build", {"ship"}}, {"ship", {}}};
  auto live =
      flowpass::track(flowpass::from_successors(before), [](const std::string& /*task*/) { return 10; }).value();

  live.add_node("audit", 5).value();  // A new task arrives.
  if (!live.precedes("audit", "ship")) live.add_edge("audit", "ship").value();
  std::cout << "audit can wait " << live["audit"].slack << " of " << live.makespan() << '\n';

  if (const auto added = live.add_edge("ship", "fetch"); !added) std::cout << flowpass::message(added.error()) << '\n';

  live.set_cost("audit", 18).value();  // It is larger than we thought.
  while (live.size() > 0) {
    const std::string task = most_urgent(live);
    std::cout << "run " << task << ", with at least " << live.makespan() << " to go\n";
    live.remove_node(task).value();
  }
  // [changes]
}
