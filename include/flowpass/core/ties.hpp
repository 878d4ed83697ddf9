#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>

namespace flowpass {

/// Why some nodes cannot be parted.
enum class tie_reason : std::uint8_t {
  storage,      ///< They use the storage that the node makes, which is written or viewed.
  loop,         ///< They are in the loop that the node enters.
  body,         ///< They are in the node's bodies.
  cluster,      ///< They are in the node's cluster.
  inseparable,  ///< They read the node through edges that are `inseparable`.
};

/// Something that keeps nodes together, and with them all that lies on a path from one of them to another.
template <class Node>
struct node_tie {
  tie_reason reason;
  Node node;
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
