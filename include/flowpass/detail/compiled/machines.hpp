#pragma once

// The entries of the passes that place and simulate.

#include <flowpass/detail/macros_off.hpp>

#include <flowpass/analysis/detail/simulate/entry.hpp>
#include <flowpass/passes/detail/coarsen/entry.hpp>
#include <flowpass/passes/detail/contract/entry.hpp>
#include <flowpass/passes/detail/place/entry.hpp>
#include <flowpass/passes/detail/stages/entry.hpp>

// Last, and not to be sorted with the rest.
#include <flowpass/detail/macros_on.hpp>
