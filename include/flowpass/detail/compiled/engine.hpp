#pragma once

// The entries of the engine and of `verify`.

#include <flowpass/detail/macros_off.hpp>

#include <flowpass/analysis/detail/verify/entry.hpp>
#include <flowpass/core/detail/brackets/entry.hpp>
#include <flowpass/core/detail/described/entry.hpp>
#include <flowpass/core/detail/edge_lists/entry.hpp>
#include <flowpass/core/detail/plan_state/entry.hpp>
#include <flowpass/core/detail/reach/entry.hpp>
#include <flowpass/core/detail/rewriter/entry.hpp>
#include <flowpass/core/detail/sizes/entry.hpp>
#include <flowpass/core/detail/variables/entry.hpp>
#include <flowpass/core/detail/walk/entry.hpp>

// Last, and not to be sorted with the rest.
#include <flowpass/detail/macros_on.hpp>
