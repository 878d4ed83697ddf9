#include <cstdio>
#include <vector>

#include <flowpass/analysis/times.hpp>

int main() {
  const std::vector<std::vector<int>> successors{{1, 2}, {2}, {}};
  std::printf("%d\n", flowpass::estimate_times(successors, [](int node) { return node; }).value().makespan);
}
