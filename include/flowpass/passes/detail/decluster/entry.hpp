#pragma once

#include <flowpass/passes/decluster.hpp>  // NOLINT(*-include-cycle)

namespace flowpass {

FLOWPASS_ENTRY void declusterer::run() { run_phases(); }

}  // namespace flowpass
