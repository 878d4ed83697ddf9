// Gives each large allocation huge pages of its own. Page faults would otherwise take a third of the time on a large
// file.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

#include <sys/mman.h>
#if defined(__GLIBC__)
#include <malloc.h>
#endif

// A sanitizer needs its own operators.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define FLOWPASS_SANITIZED
#endif
#endif

#if defined(MADV_HUGEPAGE) && !defined(FLOWPASS_SANITIZED) && !defined(__SANITIZE_ADDRESS__)
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

#if defined(M_MMAP_THRESHOLD)
// By itself glibc raises this to 32 MiB, and then keeps much of what is freed.
[[gnu::constructor]] void map_large_blocks() { mallopt(M_MMAP_THRESHOLD, 2 * huge_page); }
#endif

}  // namespace

void* operator new(std::size_t bytes) {
  auto* const room = static_cast<std::byte*>(std::malloc(std::max<std::size_t>(bytes, 1)));
  if (room == nullptr) throw std::bad_alloc();
  if (bytes >= 2 * huge_page) {
    const std::size_t skipped = -std::bit_cast<std::uintptr_t>(room) % huge_page;
    madvise(room + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
  }
  return room;
}

void operator delete(void* room) noexcept { std::free(room); }
void operator delete(void* room, std::size_t /*bytes*/) noexcept { std::free(room); }
#endif
