#include "system/unicode.hpp"

#include <cstdlib>
#include <memory>

#include <utf8proc.h>

#include "system/text.hpp"

namespace tool {

std::string composed(std::string_view text) {
  std::string given(text);
  if (is_ascii(text)) return given;
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> joined(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(given.c_str())), std::free);
  return joined ? reinterpret_cast<const char*>(joined.get()) : given;
}

}  // namespace tool
