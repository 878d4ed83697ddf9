#pragma once

#include <string>

#include <benchmark/benchmark.h>

namespace benchmarks {

/// A benchmark whose `work` returns the seconds that count, since it must first make an input that it uses up.
template <class Work>
void add_self_timed(const std::string& name, int repetitions, const Work& work) {
  const auto timed = [work](benchmark::State& state) {
    while (state.KeepRunning()) state.SetIterationTime(work());
  };
  benchmark::RegisterBenchmark(name.c_str(), timed)
      ->Unit(benchmark::kMillisecond)
      ->UseManualTime()
      ->Iterations(1)
      ->Repetitions(repetitions);
}

}  // namespace benchmarks
