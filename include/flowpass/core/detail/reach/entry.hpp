#pragma once

#include <flowpass/core/detail/reach/declarations.hpp>  // NOLINT(*-include-cycle)
#include <flowpass/core/detail/reach/plain.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY void remove_implied(basic_rewriter& edit) { reduce(edit, {}); }

}  // namespace flowpass::detail
