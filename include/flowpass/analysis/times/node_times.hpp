#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>

namespace flowpass {

/// Which data input a merge waits for. It always waits for all its control inputs.
enum class merge_input : std::uint8_t { latest, earliest };

/// The times of one node, if it never waits for a device.
template <class Time>
struct node_times {
  Time start = {};
  Time finish = {};
  Time required = {};  ///< The latest finish that delays no sink past its deadline.
  Time slack = {};     ///< required - finish.

  bool operator==(const node_times&) const = default;
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
