#pragma once

#include <optional>

#include <flowpass/analysis/simulate.hpp>

#include "model/sharing_keys.hpp"

namespace tool {

/// What the devices are like, and the links between them.
struct machine {
  /// With either of these, a device chooses among its ready nodes, whatever plan the graph has.
  std::optional<flowpass::policy> policy;
  std::optional<int> slots;
  bool fuses_clusters = false;  ///< Each runs as one unit. In a plan they always do.
  double latency = 0;
  std::optional<double> control_latency;  ///< By default the same.
  std::optional<double> bandwidth;        ///< Overrides the graph's. With neither, bytes take no time.
  amounts limits;                         ///< Override the graph's.
};

}  // namespace tool
