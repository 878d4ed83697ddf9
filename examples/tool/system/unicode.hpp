#pragma once

#include <string>
#include <string_view>

namespace tool {

/// With each accent joined to its letter, as in Unicode's form NFC. macOS keeps them apart in the names of files. Text
/// that is not UTF-8 stays as it is.
std::string composed(std::string_view text);

}  // namespace tool
