#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "model/machine.hpp"
#include "model/memory.hpp"
#include "model/passes.hpp"
#include "model/times.hpp"

/// The pieces of text that several commands print.
namespace tool {

struct census {
  std::size_t nodes = 0;
  std::size_t clustered = 0;
  std::size_t devices = 0;
  std::size_t unplaced = 0;  ///< Nodes with no device. Together they count as one.
  std::size_t data_edges = 0;
  std::size_t control_edges = 0;
  /// Sends, and the distinct (source, output or control, target device) of edges that cross devices.
  std::size_t transfers = 0;
};

census census_of(const graph& it);

/// One line of counts before and after a command.
std::string summary(std::string_view command, const graph& before, const graph& after);

/// A line for figures that take no account of clusters, if the graph has any.
std::string note_on_clusters(const graph& it);

/// Says how many results have no room in the arenas, if any.
std::string note_on_results(const allocated_graph& planned);

/// A line for each of the graph's plans that a simulation on this machine does not follow.
std::string note_on_simulated_plans(const graph& it, const machine& given);

/// A line for each edit, with its reason.
std::string explanation(const graph& before, const plan& edits, const graph& after);

/// A line that says what missing costs count for, or nothing if none is missing.
std::string note_on_costs(const graph& it);

/// An integer in full, or a double to ten digits.
std::string rounded(const number& amount);

/// The `count` positions below `size` with the greatest weights, in rising order. Ties go to the earlier.
std::vector<std::size_t> greatest(std::size_t count, std::size_t size,
                                  const std::function<double(std::size_t)>& weight);

/// A size, with what is known of the least that there can be.
std::string beside_bound(std::uint64_t bytes, std::uint64_t bound);

/// Writes to standard error.
void tell(std::string_view text);

}  // namespace tool
