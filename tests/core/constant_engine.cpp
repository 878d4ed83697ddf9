// A user's own pass can run at compile time.

#include <array>
#include <utility>

#include <flowpass/analysis/reachability.hpp>
#include <flowpass/analysis/values.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/core/rewriter.hpp>

namespace {

constexpr bool engine_is_constexpr() {
  const std::array<std::array<int, 1>, 1> unused{};
  auto edit = flowpass::rewrite(flowpass::make_graph<int>([&](auto& out) {
                for (int node = unused[0][0]; node < 3; ++node) out.node(node);
                out.data(0, 2);
              })).value();
  edit.replace(0, 1, "own words");
  const auto plan = std::move(edit).finish().value();
  const std::array pairs{flowpass::node_pair{1, 2}};
  return flowpass::reachability(plan).precedes(1, 2) && flowpass::precedes(plan, pairs)[0] &&
         flowpass::values(plan)[0].maker == 1 && plan.inputs(2).size() == 1;
}
static_assert(engine_is_constexpr());

}  // namespace
