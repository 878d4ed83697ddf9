#pragma once

#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

FLOWPASS_ENTRY result<std::vector<id>, id> find_program_order(const basic_plan& source, const sites& where);

}  // namespace flowpass::detail
