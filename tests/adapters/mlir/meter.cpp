// The heap of a program that was lowered with `use-generic-functions`. It counts the bytes, spoils those that are new
// or freed, and aborts at a bad free.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>

namespace {

struct heap {
  std::map<void*, std::size_t> blocks;
  std::size_t bytes = 0;
  std::size_t peak = 0;
  std::size_t calls = 0;

  ~heap() { std::cerr << peak << ' ' << calls << ' ' << bytes << '\n'; }
} meter;

constexpr int spoiled = 0x5a;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage): MLIR's names.
extern "C" void* _mlir_memref_to_llvm_alloc(std::size_t size) {
  void* const block = std::memset(::operator new(size), spoiled, size);
  meter.blocks[block] = size;
  meter.bytes += size;
  meter.peak = std::max(meter.peak, meter.bytes);
  ++meter.calls;
  return block;
}

extern "C" void _mlir_memref_to_llvm_free(void* block) {
  const auto entry = meter.blocks.extract(block);
  if (!entry) std::abort();
  meter.bytes -= entry.mapped();
  ::operator delete(std::memset(block, spoiled, entry.mapped()));
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, misc-use-internal-linkage)
