#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include <flowpass/detail/text_of.hpp>

namespace flowpass {

/// Specialise this to give a handle its hash, where std::hash has none or is not yours to specialise:
///
///     std::size_t operator()(const YourHandle&) const;
///
/// A std::pair, std::tuple or std::array of handles needs none.
template <class Key>
struct hasher {};

namespace detail {

constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 32U)) * 0x9e3779b97f4a7c15U;
  return bits ^ (bits >> 29U);
}

template <class Hasher, class Key>
concept hashes = requires(const Key& key) {
  { Hasher{}(key) } -> std::convertible_to<std::size_t>;
};

template <class Key>
concept tuple_like = requires { sizeof(std::tuple_size<Key>); };

template <class Key>
constexpr bool can_hash() {
  if constexpr (text<Key> || hashes<hasher<Key>, Key> || hashes<std::hash<Key>, Key>) {
    return true;
  } else if constexpr (tuple_like<Key>) {
    return []<std::size_t... At>(std::index_sequence<At...>) {
      return (can_hash<std::remove_cvref_t<std::tuple_element_t<At, Key>>>() && ...);
    }(std::make_index_sequence<std::tuple_size_v<Key>>{});
  } else {
    return false;
  }
}

/// A variable and not a concept, so that a compiler prints just its name when it fails.
template <class Key>
inline constexpr bool has_std_hash_or_hasher = can_hash<Key>();

/// A string, and not a type of the user's that converts to one but has a hash of its own.
template <class Key>
concept hashed_as_text = text<Key> && (std::is_pointer_v<Key> || std::same_as<Key, std::string_view> ||
                                       std::same_as<Key, std::string> || !hashes<std::hash<Key>, Key>);

template <class Key>
constexpr std::uint64_t hash_of(const Key& key) {
  constexpr bool has_hasher = hashes<hasher<Key>, Key>;
  if constexpr (std::is_integral_v<Key> || std::is_enum_v<Key>) {
    return static_cast<std::uint64_t>(key);
  } else if constexpr (requires { typename Key::hashes_itself; }) {
    return key.hash();
  } else if constexpr (hashed_as_text<Key> && !has_hasher) {
    if (!std::is_constant_evaluated()) return std::hash<std::string_view>{}(text_of(key));
    std::uint64_t hash = 0;
    for (const char letter : text_of(key)) hash = (hash * 131) + static_cast<unsigned char>(letter);
    return hash;
  } else if constexpr (has_hasher || hashes<std::hash<Key>, Key>) {
    // The compiler can run neither std::hash nor arithmetic on an address, so it searches the table instead.
    // It must still read the key: g++ 15 would otherwise use this answer for a `const` variable at run time too.
    if (std::is_constant_evaluated()) return key == Key(key) ? 0 : 1;
    return std::conditional_t<has_hasher, hasher<Key>, std::hash<Key>>{}(key);
  } else {
    return [&]<std::size_t... At>(std::index_sequence<At...>) {
      using std::get;
      std::uint64_t hash = 0;
      ((hash = mix(hash) + hash_of(get<At>(key))), ...);
      return hash;
    }(std::make_index_sequence<std::tuple_size_v<Key>>{});
  }
}

/// A class is compared by its own `==`, also if it converts to a string. A tuple that is hashed by its parts is
/// compared so.
template <class Key>
constexpr bool same_key(const Key& left, const Key& right) {
  if constexpr (text<Key> && !(std::is_class_v<Key> && std::equality_comparable<Key>)) {
    return text_of(left) == text_of(right);
  } else if constexpr (tuple_like<Key> && !hashes<hasher<Key>, Key> && !hashes<std::hash<Key>, Key>) {
    return [&]<std::size_t... At>(std::index_sequence<At...>) {
      using std::get;
      return (same_key(get<At>(left), get<At>(right)) && ...);
    }(std::make_index_sequence<std::tuple_size_v<Key>>{});
  } else {
    return left == right;
  }
}

/// A `Key` made from a `Source` would point into it, as a std::string_view does into a std::string.
template <class Key, class Source>
concept views_into = text<Key> && std::is_trivially_destructible_v<Key> && std::is_class_v<Source> &&
                     !std::is_trivially_destructible_v<Source>;

}  // namespace detail

/// What names a node, a device or a cluster: anything that can be copied, compared and hashed. It needs no order.
template <class Key>
concept handle = std::copyable<Key> && std::equality_comparable<Key> && detail::has_std_hash_or_hasher<Key>;

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
