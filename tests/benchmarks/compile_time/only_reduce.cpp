#include <cstdio>
#include <vector>

#include <flowpass/analysis/implied_edges.hpp>

int main() {
  const std::vector<std::vector<int>> successors{{1, 2}, {2}, {}};
  std::printf("%zu\n", flowpass::implied_edges(successors).value().size());
}
