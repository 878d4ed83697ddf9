#pragma once

#include <cstddef>
#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// Holds the members of each cluster in the user's handles, and asks the user about them. A cluster goes by the id of
/// one member. At first each node that was given to `start` is one.
class fusion_judge {
 public:
  constexpr virtual void start(id node) = 0;
  constexpr virtual void merge(id kept, id gone) = 0;
  /// Negative if the two may not merge.
  [[nodiscard]] constexpr virtual double gain_of(id source, id target) const = 0;

 protected:
  constexpr ~fusion_judge() = default;
};

struct cluster_question {
  flags fusible;
  sites where;
  std::size_t min_size = 0;
  std::size_t max_size = 0;
  fusion_judge* judge = nullptr;  ///< Null if any two may merge, and none is preferred.
};

/// For each node, one member of its cluster, or `none`.
FLOWPASS_ENTRY result<std::vector<id>, id> find_clusters(const basic_plan& source, const cluster_question& question);

}  // namespace flowpass::detail
