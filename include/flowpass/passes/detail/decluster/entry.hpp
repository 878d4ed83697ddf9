#pragma once

#include <flowpass/passes/decluster.hpp>

namespace flowpass {

FLOWPASS_ENTRY void declusterer::run() { run_phases(); }

}  // namespace flowpass
