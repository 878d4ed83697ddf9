#pragma once

// The entries of the passes that rewrite.

#include <flowpass/detail/macros_off.hpp>

#include <flowpass/passes/detail/cluster/entry.hpp>
#include <flowpass/passes/detail/clustering/entry.hpp>
#include <flowpass/passes/detail/decluster/entry.hpp>
#include <flowpass/passes/detail/optimize/entry.hpp>
#include <flowpass/passes/detail/partition/entry.hpp>
#include <flowpass/passes/detail/schedule_recvs/entry.hpp>

// Last, and not to be sorted with the rest.
#include <flowpass/detail/macros_on.hpp>
