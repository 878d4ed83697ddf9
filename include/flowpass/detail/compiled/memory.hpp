#pragma once

// The entries of the passes that plan memory.

#include <flowpass/detail/macros_off.hpp>

#include <flowpass/analysis/detail/check/entry.hpp>
#include <flowpass/analysis/detail/program_order/entry.hpp>
#include <flowpass/core/detail/launches/entry.hpp>
#include <flowpass/passes/detail/allocate/entry.hpp>
#include <flowpass/passes/detail/order/entry.hpp>
#include <flowpass/passes/detail/pack/entry.hpp>
#include <flowpass/passes/detail/plan_memory/entry.hpp>
#include <flowpass/passes/detail/recompute/entry.hpp>
#include <flowpass/passes/detail/sized_streams/entry.hpp>
#include <flowpass/passes/detail/streams/entry.hpp>

// Last, and not to be sorted with the rest.
#include <flowpass/detail/macros_on.hpp>
