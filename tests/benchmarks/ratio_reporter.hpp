#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

namespace benchmarks {

template <class Work>
auto* add_benchmark(const std::string& name, Work work) {
  const auto timed = [work](benchmark::State& state) {
    while (state.KeepRunning()) work();
  };
  return benchmark::RegisterBenchmark(name.c_str(), timed)->Unit(benchmark::kMillisecond)->UseRealTime();
}

/// Prints the usual table, and remembers each benchmark's best repetition: other load only ever adds time.
class ratio_reporter : public benchmark::ConsoleReporter {
 public:
  ratio_reporter() : ConsoleReporter(OO_Tabular) {}

  void ReportRuns(const std::vector<Run>& runs) override {
    std::vector<Run> shown;
    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration) note(run.run_name.function_name, run.GetAdjustedRealTime());
      if (run.repetitions == 1 || run.aggregate_name == "median") shown.push_back(run);
    }
    ConsoleReporter::ReportRuns(shown);
  }

  /// In the benchmark's own unit. Empty if a filter left the benchmark out.
  [[nodiscard]] std::optional<double> best(const std::string& name) const {
    const auto found = best_.find(name);
    return found == best_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  void note(const std::string& name, double time) {
    double& least = best_.try_emplace(name, time).first->second;
    least = std::min(least, time);
  }

  std::map<std::string, double> best_;
};

}  // namespace benchmarks
