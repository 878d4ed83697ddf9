#pragma once

#include <cstdint>
#include <vector>

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

template <class Ticks>
struct recv_question {
  /// A value that comes from another part.
  struct arrival {
    id send = none;
    id recv = none;
    id output = none;  ///< What its consumers depend on.
    Ticks lead = 0;
  };

  std::vector<id> devices = {};  ///< By node, as are the next two.
  std::vector<id> clusters = {};
  std::vector<Ticks> starts = {};
  std::vector<arrival> arrivals = {};
};

FLOWPASS_ENTRY void gate_recvs(basic_rewriter& edit, recv_question<std::uint64_t> question);
FLOWPASS_ENTRY void gate_recvs(basic_rewriter& edit, recv_question<double> question);

}  // namespace flowpass::detail
