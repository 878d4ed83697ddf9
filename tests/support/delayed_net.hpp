#pragma once

#include <map>
#include <string>
#include <utility>

#include <flowpass/core/adaptors.hpp>

#include "support/graph_types.hpp"

namespace test {

/// By the names of an edge's source and target.
using edge_delays = std::map<std::pair<std::string, std::string>, double>;

/// A net as a graph with index handles, with delays, and whose reads and writes give its dependencies.
inline auto with_delays(net source, edge_delays delays = {}) {
  return flowpass::make_graph<int>(
      [source = std::move(source), delays = std::move(delays)](flowpass::describer<int>& out) {
        for (int target = 0; const op& node : source.ops) {
          out.node(target, node.facts());
          for (const use& input : node.inputs) {
            const auto found = delays.find({source.ops[static_cast<std::size_t>(input.source)].name, node.name});
            const double delay = found == delays.end() ? 0 : found->second;
            if (input.is_data()) {
              out.data(input.source, target, {.output = input.output, .writes = input.writes, .delay = delay});
            } else {
              out.control(input.source, target, {.keep = input.keep, .delay = delay});
            }
          }
          ++target;
        }
      });
}

}  // namespace test
