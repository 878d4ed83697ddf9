#pragma once

#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include <flowpass/core/handle.hpp>
#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// A key of a few numbers, for tables over things like (source, output, device).
struct tuple_key {
  id a = 0, b = 0, c = 0, d = 0;
  constexpr bool operator==(const tuple_key&) const = default;

  using hashes_itself = void;
  [[nodiscard]] constexpr std::uint64_t hash() const {
    return mix((std::uint64_t{a} << 32U) | b) + ((std::uint64_t{c} << 32U) | d);
  }
};

struct table_slot {
  id number = none;
  id hash = 0;
};

/// Numbers distinct keys in the order in which they first arrive. Integers that arrive as 0, 1, 2... are not hashed.
template <class Key>
class id_table {
 public:
  [[nodiscard]] constexpr id size() const { return count_of(keys_); }
  constexpr const Key& operator[](id number) const { return keys_[number].key; }
  constexpr void reserve(std::size_t keys) { keys_.reserve(keys); }

  /// True while every key is its own number.
  [[nodiscard]] constexpr bool dense() const { return slots_.empty(); }

  /// The number of `key`, or `none`.
  [[nodiscard]] constexpr id find(const Key& key) const {
    if (!dense()) return slots_[slot_of(key, short_hash(key))].number;
    if constexpr (std::is_integral_v<Key>) {
      if (hash_of(key) < keys_.size()) return static_cast<id>(key);
    }
    return none;
  }

  /// The number of `key`, which is new if the key is.
  [[gnu::always_inline]] constexpr id intern(const Key& key) {
    if constexpr (std::is_integral_v<Key>) {
      if (dense() && hash_of(key) <= keys_.size()) return hash_of(key) < keys_.size() ? static_cast<id>(key) : add(key);
    }
    return hash_in(key);
  }

  /// The same, for keys that mostly repeat the one before.
  constexpr id intern_again(const Key& key) {
    if (latest_ == none || !same_key(keys_[latest_].key, key)) latest_ = intern(key);
    return latest_;
  }

  /// Keeps a number taken, but lets its key go, which is never compared again.
  constexpr void forget(id number) {
    if (dense()) grow();
    vacate(slot_of(keys_[number].key, short_hash(keys_[number].key)));
    [[maybe_unused]] const Key released = std::move(keys_[number].key);
  }

  /// Takes a number that `find` never gives.
  constexpr id add_unlisted(const Key& key) {
    if (dense()) grow();
    return add(key);
  }

 private:
  struct entry {  // Wrapped so that a bool key does not make a vector<bool>.
    Key key;
  };
  using slot = table_slot;

  static constexpr id short_hash(const Key& key) { return static_cast<id>(mix(mix(hash_of(key)))); }

  constexpr id hash_in(const Key& key) {
    if (2 * keys_.size() >= slots_.size()) grow();
    const id hash = short_hash(key);
    slot& place = slots_[slot_of(key, hash)];
    if (place.number == none) place = {.number = add(key), .hash = hash};
    return place.number;
  }

  constexpr id add(const Key& key) {
    keys_.push_back({key});
    return size() - 1;
  }

  [[nodiscard]] constexpr std::size_t slot_of(const Key& key, id hash) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
      const slot& here = slots_[at];
      if (here.number == none || (here.hash == hash && same_key(keys_[here.number].key, key))) return at;
    }
  }

  /// Each later key that had to pass the slot moves back, so that no search is cut short.
  constexpr void vacate(std::size_t hole) {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t at = (hole + 1) & mask; slots_[at].number != none; at = (at + 1) & mask) {
      if (((at - slots_[at].hash) & mask) < ((at - hole) & mask)) continue;
      slots_[hole] = slots_[at];
      hole = at;
    }
    slots_[hole] = {};
  }

  constexpr void grow() {
    std::size_t capacity = 8;
    while (capacity < 4 * keys_.size()) capacity *= 2;
    const std::vector<slot> old = std::exchange(slots_, std::vector<slot>(capacity, slot{}));
    const auto put = [&](const slot& moved) { slots_[slot_of(keys_[moved.number].key, moved.hash)] = moved; };
    for (const slot& moved : old) {
      if (moved.number != none) put(moved);
    }
    if (!old.empty()) return;
    for (id number = 0; number < size(); ++number) put({.number = number, .hash = short_hash(keys_[number].key)});
  }

  std::vector<entry> keys_;
  std::vector<slot> slots_;
  id latest_ = none;
};

/// A value for each key, which starts as `fallback`.
template <class Key, class Value>
class id_map {
 public:
  constexpr explicit id_map(Value fallback) : fallback_(fallback) {}

  constexpr Value& operator[](const Key& key) {
    const id number = keys_.intern(key);
    if (number == values_.size()) values_.push_back(fallback_);
    return values_[number];
  }

  [[nodiscard]] constexpr Value get(const Key& key) const {
    const id number = keys_.find(key);
    return number == none ? fallback_ : values_[number];
  }

 private:
  Value fallback_;
  id_table<Key> keys_;
  std::vector<Value> values_;
};

}  // namespace flowpass::detail
