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
template <class Generate, class SizeOf, class Property>
void for_random(const Generate& generate, const SizeOf& size_of, const Property& property) {
  const std::uint32_t first = setting("FLOWPASS_SEED", 0);
  const std::uint32_t count = setting("FLOWPASS_GRAPHS", 300);
  std::string failure;
  std::size_t smallest = SIZE_MAX;
  for (std::uint32_t seed = first, end = first + count; seed < end; ++seed) {
    const auto graph = generate(seed);
    if (size_of(graph) >= smallest) continue;
    try {
      property(graph);
    } catch (const std::exception& error) {
      if (failure.empty()) end = seed + 300;
      smallest = size_of(graph);
      failure = "seed " + std::to_string(seed) + ": " + error.what() + "\n" + print(graph);
    }
  }
  INFO(failure);
  CHECK(failure.empty());
}

template <class Property>
void for_random_nets(const Property& property) {
  for_random(random_net, [](const net& graph) { return graph.ops.size(); }, property);
}

}  // namespace test
