#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include <flowpass/core/detail/reach/plain.hpp>
#include <flowpass/passes/transitive_reduction.hpp>

namespace flowpass {

/// How many threads a pass may use, the caller's included. 0 counts as 1. No more are used than the machine has cores.
struct threads {
  unsigned count = 1;
};

namespace detail {

/// Runs `first`, and each job like it on a thread of its own.
inline void run_on_threads(sweep_job first) {
  std::vector<std::future<void>> others;
  others.reserve(first.stride);
  for (id offset = 1; offset < first.stride && first.first + offset < first.end; ++offset) {
    sweep_job job = first;
    job.first += offset;
    // With both policies, a job whose thread cannot be started is run by `get` instead.
    others.push_back(std::async(std::launch::async | std::launch::deferred, run_sweeps, job));
  }
  run_sweeps(first);
  for (std::future<void>& other : others) other.get();
}

template <graph Graph>
constexpr plan_result<Graph> reduction_of(Graph&& input, const reduction_method& method) {
  auto edit = rewrite(std::forward<Graph>(input));
  if (!edit) return edit.error();
  reduce(*edit, method);
  return std::move(*edit).finish();
}

}  // namespace detail

/// `transitive_reduction` with its sweeps shared among threads, and the same result, errors and complexity. Only the
/// calling thread reads `input`, and it does the work of any thread that cannot be started. Each thread takes up to 64
/// bytes for each node.
template <graph Graph>
plan_result<Graph> transitive_reduction(Graph&& input, threads allowed) {
  const unsigned cores = std::thread::hardware_concurrency();  // 0 if it is not known.
  const unsigned count = cores == 0 ? allowed.count : std::min(allowed.count, cores);
  return detail::reduction_of(std::forward<Graph>(input),
                              {.max_jobs = std::max(count, 1U), .run_jobs = detail::run_on_threads});
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
