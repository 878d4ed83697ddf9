#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include <flowpass/passes/allocate/allocation.hpp>

#include "bodies/program.hpp"

namespace test::nested {

/// What each effect saw and each keep statement held, every time, by its name.
using record = std::map<int, std::vector<std::uint64_t>>;

/// How a program is run.
struct setup {
  std::uint64_t inputs = 0;  ///< Seeds the inputs, and with them the arms and trips.
  /// Of the ready statements of a body, the one whose name has the least turn runs first. By default, the first listed.
  std::function<std::int64_t(int)> turn_of = {};
  /// Of an output, by name, in one arena. By default each has bytes of its own.
  std::function<std::optional<std::uint64_t>(int, int)> offset_of = {};
  std::uint64_t arena_size = 0;
  /// By default an owner moves all its values at once.
  const std::vector<flowpass::body_copy<int>>* copies = nullptr;
};

record run(const program& code, const setup& how = {});

}  // namespace test::nested
