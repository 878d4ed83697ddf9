#pragma once

#include <cstdint>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>

#include "properties/random_net.hpp"
#include "support/catch.hpp"

namespace test {

inline void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

inline std::uint32_t setting(const char* name, std::uint32_t fallback) {
  const char* const text = std::getenv(name);
  return text == nullptr ? fallback : static_cast<std::uint32_t>(std::stoul(text));
}

/// Calls `property(graph)`, which throws if it fails, for FLOWPASS_GRAPHS seeds from FLOWPASS_SEED on. A failure
/// reports the smallest failing graph among that seed and the next few hundred.
template <class Property>
void for_random_nets(const Property& property) {
  const std::uint32_t first = setting("FLOWPASS_SEED", 0);
  const std::uint32_t count = setting("FLOWPASS_GRAPHS", 300);
  std::string failure;
  std::size_t smallest = SIZE_MAX;
  for (std::uint32_t seed = first, end = first + count; seed < end; ++seed) {
    const net graph = random_net(seed);
    if (graph.ops.size() >= smallest) continue;
    try {
      property(graph);
    } catch (const std::exception& error) {
      if (failure.empty()) end = seed + 300;
      smallest = graph.ops.size();
      failure = "seed " + std::to_string(seed) + ": " + error.what() + "\n" + print(graph);
    }
  }
  INFO(failure);
  CHECK(failure.empty());
}

}  // namespace test
