#pragma once

#include <flowpass/core/basic_rewriter.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// Removes the control edges that other paths imply.
FLOWPASS_ENTRY void remove_implied(basic_rewriter& edit);

}  // namespace flowpass::detail

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/reach/entry.hpp>
#endif
