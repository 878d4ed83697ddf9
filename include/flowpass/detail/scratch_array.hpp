#pragma once

#include <cstddef>

namespace flowpass::detail {

/// A fixed number of items, which are default-initialised: a number or a plain struct holds nothing until it is
/// written. Up to `Inline` of them need no allocation. It compiles in a small part of the time that a std::vector
/// takes.
template <class Item, std::size_t Inline = 0>
class scratch_array {
 public:
  // NOLINTNEXTLINE(*-member-init): to clear `local_` would take longer than a small walk does.
  constexpr explicit scratch_array(std::size_t size) : items_(is_local(size) ? local_ : new Item[size]), size_(size) {}

  constexpr scratch_array(std::size_t size, const Item& each) : scratch_array(size) {
    Item* const items = items_;
    for (std::size_t at = 0; at < size; ++at) items[at] = each;
  }

  scratch_array(const scratch_array&) = delete;
  scratch_array& operator=(const scratch_array&) = delete;

  constexpr ~scratch_array() {
    if (!is_local(size_)) delete[] items_;
  }

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr Item* data() { return items_; }
  [[nodiscard]] constexpr const Item* data() const { return items_; }
  constexpr Item& operator[](std::size_t at) { return items_[at]; }
  constexpr const Item& operator[](std::size_t at) const { return items_[at]; }

 private:
  static constexpr bool is_local(std::size_t size) { return Inline > 0 && size <= Inline; }

  Item local_[Inline > 0 ? Inline : 1];  // NOLINT(*-avoid-c-arrays)
  Item* items_;
  std::size_t size_;
};

/// A walk over a graph of up to this many nodes keeps its scratch on the stack.
inline constexpr std::size_t small_graph = 256;

/// One item for each node, and one to spare.
template <class Item>
using node_array = scratch_array<Item, small_graph + 1>;

}  // namespace flowpass::detail
