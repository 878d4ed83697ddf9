#include "system/unicode.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <utf8proc.h>

namespace tool {

std::string composed(std::string_view text) {
  std::string given(text);
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return given;
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> joined(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(given.c_str())), std::free);
  return joined ? reinterpret_cast<const char*>(joined.get()) : given;
}

}  // namespace tool
