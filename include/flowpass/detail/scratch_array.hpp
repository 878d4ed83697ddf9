#pragma once

#include <flowpass/detail/id.hpp>

namespace flowpass::detail {

/// A fixed number of value-initialised items. For a type that only one class stores, it compiles in a small part of the
/// time that a std::vector takes.
template <class Item>
class scratch_array {
 public:
  constexpr explicit scratch_array(id size) : items_(new Item[size]{}), size_(size) {}
  scratch_array(const scratch_array&) = delete;
  scratch_array& operator=(const scratch_array&) = delete;
  constexpr ~scratch_array() { delete[] items_; }

  [[nodiscard]] constexpr id size() const { return size_; }
  [[nodiscard]] constexpr Item* data() { return items_; }
  [[nodiscard]] constexpr const Item* data() const { return items_; }
  constexpr Item& operator[](id at) { return items_[at]; }
  constexpr const Item& operator[](id at) const { return items_[at]; }

 private:
  Item* items_;
  id size_;
};

}  // namespace flowpass::detail
