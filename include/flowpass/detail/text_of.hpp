#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>

#include <flowpass/detail/stop.hpp>

namespace flowpass::detail {

/// A string of any kind, `const char*` included.
template <class Key>
concept text = std::convertible_to<const Key&, std::string_view> && !std::is_null_pointer_v<Key>;

/// The user's strings are read only through this.
template <text Text>
constexpr std::string_view text_of(const Text& given) {
  if constexpr (std::is_pointer_v<Text>)
    require(given != nullptr, "a null pointer was given as the string that names a node, a device or anything else");
  return given;
}

}  // namespace flowpass::detail
