#pragma once

#include <atomic>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <flowpass/detail/stop.hpp>

namespace flowpass::detail {

/// Shared ownership of a value. Unlike std::shared_ptr it works in constant evaluation.
template <class Value>
class shared_ptr {
 public:
  constexpr shared_ptr() = default;
  constexpr explicit shared_ptr(Value value) : block_(new block{std::move(value), 1}) {}
  constexpr shared_ptr(const shared_ptr& other) noexcept : block_(other.block_) { add_owners(1); }
  constexpr shared_ptr(shared_ptr&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  constexpr shared_ptr& operator=(shared_ptr other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  constexpr ~shared_ptr() {
    if (block_ != nullptr) release();
  }

  constexpr explicit operator bool() const { return block_ != nullptr; }

  constexpr Value& operator*() const {
    require(block_ != nullptr, "a plan or result was used after it had been moved from");
    return block_->value;
  }
  constexpr Value* operator->() const { return &**this; }
  [[nodiscard]] constexpr bool is_unique() const { return add_owners(0) == 1; }

 private:
  struct block {
    Value value;
    alignas(std::atomic_ref<std::ptrdiff_t>::required_alignment) std::ptrdiff_t owners;
  };

  constexpr std::ptrdiff_t add_owners(std::ptrdiff_t more) const noexcept {
    if (block_ == nullptr) return -1;
    if (std::is_constant_evaluated()) return block_->owners += more;
    return std::atomic_ref(block_->owners) += more;
  }

  // Inlined, this makes g++ 12 report a use after free that the count rules out.
  [[gnu::noinline]] constexpr void release() noexcept {
    if (add_owners(-1) == 0) delete block_;
  }

  block* block_ = nullptr;
};

}  // namespace flowpass::detail
