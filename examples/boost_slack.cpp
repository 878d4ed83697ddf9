// Removes the implied control edges of a Boost graph, and prints each task's slack.

#include <iostream>
#include <string>

#include <flowpass/adapters/boost_graph.hpp>
#include <flowpass/flowpass.hpp>

namespace {

// [slack]
struct task {
  std::string name;
  int minutes = 0;
};
struct need {
  std::string file;  // Empty if the task only waits.
};
using workflow = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, task, need>;

bool trim_and_report(workflow& jobs) {
  const flowpass::boost_view view(jobs, [](const need& edge) { return !edge.file.empty(); });
  const auto lean = flowpass::transitive_reduction(view).value();
  const auto times = flowpass::estimate_times(lean, view.of_vertex(&task::minutes)).value();
  for (const auto job : jobs.vertex_set()) std::cout << jobs[job].name << ": slack " << times[job].slack << '\n';
  return flowpass::apply(lean, view);
}
// [slack]

}  // namespace

int main() {
  workflow jobs;
  const auto fetch = add_vertex(task{"fetch", 2}, jobs);
  const auto build = add_vertex(task{"build", 9}, jobs);
  const auto docs = add_vertex(task{"docs", 3}, jobs);
  const auto ship = add_vertex(task{"ship", 1}, jobs);
  add_edge(fetch, build, need{"sources.tar"}, jobs);
  add_edge(fetch, docs, need{}, jobs);
  add_edge(build, ship, need{"app"}, jobs);
  add_edge(docs, ship, need{}, jobs);
  add_edge(fetch, ship, need{"LICENSE"}, jobs);
  add_edge(fetch, ship, need{}, jobs);
  if (!trim_and_report(jobs)) return 1;
  std::cout << num_edges(jobs) << " of 6 edges remain\n";
}
