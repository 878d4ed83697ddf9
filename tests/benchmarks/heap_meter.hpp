#pragma once

#include <cstddef>
#include <functional>

namespace benchmarks {

/// The most heap that `work` holds at once, in bytes. heap_meter.cpp replaces `operator new` to count it.
std::size_t peak_heap_of(const std::function<void()>& work);

/// How often `work` allocates.
std::size_t allocations_of(const std::function<void()>& work);

}  // namespace benchmarks
