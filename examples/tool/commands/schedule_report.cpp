#include "commands/schedule_report.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <range/v3/view/take.hpp>

#include "commands/report.hpp"
#include "model/traits.hpp"
#include "system/terminal.hpp"

namespace tool {
namespace {

constexpr std::size_t values_shown = 3;
constexpr std::size_t channels_shown = 16;
constexpr std::size_t steps_shown = 8;

std::string percent(double part, double whole) { return fmt::format("{:.1f}%", whole > 0 ? part / whole * 100 : 0); }

class reporter {
 public:
  reporter(const graph& source, const schedule& run) : source_(&source), run_(&run) {}

  [[nodiscard]] std::string devices() const {
    std::vector<row> rows{{"Device", "busy", "use", "peak bytes", "at time", "persistent bytes"}};
    for (const auto& it : run_->devices) {
      rows.push_back({bare(it.device), rounded(it.busy), percent(it.busy / it.slots, run_->makespan),
                      std::to_string(it.peak_bytes), rounded(it.peak_time), std::to_string(it.persistent_bytes)});
    }
    return table("<>>>>>", rows);
  }

  [[nodiscard]] std::string channels() const {
    const auto& all = run_->channels;
    if (all.empty()) return "";
    std::vector<row> rows{{"Channel", "busy", "use", "transfers", "bytes"}};
    for (const std::size_t at : greatest(channels_shown, all.size(), [&](std::size_t it) { return all[it].busy; })) {
      rows.push_back({channel_name(at), rounded(all[at].busy), percent(all[at].busy, run_->makespan),
                      std::to_string(all[at].transfers), std::to_string(all[at].bytes)});
    }
    const std::string rest = fmt::format("These are the busiest of {} channels.\n", all.size());
    return '\n' + table("<>>>>", rows) + (all.size() > channels_shown ? rest : "");
  }

  [[nodiscard]] std::string peaks() const {
    std::vector<row> rows{{"Largest at the peak of", "bytes", "value"}};
    for (const auto& it : run_->devices) {
      for (const flowpass::value_use& alive : it.at_peak | ranges::views::take(values_shown)) {
        if (alive.bytes > 0) rows.push_back({bare(it.device), std::to_string(alive.bytes), value_name(alive)});
      }
    }
    return rows.size() == 1 ? "" : '\n' + table("<><", rows);
  }

  [[nodiscard]] std::string chain() const {
    std::vector<step> steps;
    steps.reserve(run_->chain.size());
    for (const flowpass::chain_step& it : run_->chain) steps.push_back(step_of(it));
    std::vector<row> rows{{"start", "time", "waited for", "on", "step"}};
    for (const std::size_t at : greatest(steps_shown, steps.size(), [&](std::size_t it) { return steps[it].time; })) {
      constexpr std::array causes{"nothing", "input", "device", "channel", "limit"};
      rows.push_back({rounded(steps[at].start), rounded(steps[at].time),
                      causes.at(static_cast<std::size_t>(run_->chain[at].cause)), steps[at].lane, steps[at].name});
    }
    const auto waits = [&](flowpass::waited_for cause) {
      return std::ranges::count(run_->chain, cause, &flowpass::chain_step::cause);
    };
    const auto for_limits = waits(flowpass::waited_for::limit);
    return fmt::format(
        "\nWith transfers, but no wait for a device or channel, the critical path has {} and takes {}.\n"
        "The chain that set the makespan has {} and takes {}: {} waited for a device and {} for a channel.{}{}\n{}",
        counted(run_->critical_path.handles.size(), "node"), rounded(run_->critical_path_time),
        counted(steps.size(), "step"), rounded(run_->makespan), waits(flowpass::waited_for::device),
        waits(flowpass::waited_for::channel), for_limits > 0 ? fmt::format(" {} waited for a limit.", for_limits) : "",
        steps.size() > steps_shown ? fmt::format("\nIts {} longest steps:", steps_shown) : "", table(">><<<", rows));
  }

 private:
  struct step {
    double start = 0;
    double time = 0;
    std::string lane;
    std::string name;
  };

  [[nodiscard]] step step_of(const flowpass::chain_step& it) const {
    if (it.is_transfer) {
      const auto& sent = run_->transfers[it.index];
      return {sent.start, sent.finish - sent.start, channel_name(sent.channel), value_name(sent.value)};
    }
    const auto& ran = run_->nodes.by_id()[it.index];
    return {ran.start, ran.finish - ran.start, bare(run_->devices[ran.device].device),
            flowpass::display_name(run_->graph, static_cast<flowpass::node_id>(it.index), name_in(*source_))};
  }

  [[nodiscard]] std::string channel_name(std::size_t at) const {
    const auto& it = run_->channels[at];
    return bare(run_->devices[it.from].device) + " -> " + bare(run_->devices[it.to].device);
  }

  [[nodiscard]] std::string value_name(const flowpass::value_use& it) const {
    if (it.output == flowpass::scratch) return "scratch of " + title_of(source_->nodes[it.node]);
    return fmt::format("{}:{}", title_of(source_->nodes[it.node]), it.output);
  }

  const graph* source_;
  const schedule* run_;
};

}  // namespace

std::string schedule_report(const graph& source, const schedule& run) {
  const reporter show(source, run);
  return show.devices() + show.channels() + show.peaks() + show.chain();
}

std::string critical_path_report(const graph& source, const schedule& run) {
  const auto& path = run.critical_path.handles;
  if (path.empty()) return "";
  const auto time_of = [&](std::size_t step) { return run[path[step]].finish - run[path[step]].start; };
  std::vector<row> rows{{"time", "node"}};
  for (const std::size_t step : greatest(steps_shown, path.size(), time_of)) {
    rows.push_back({rounded(time_of(step)), title_of(source.nodes[path[step]])});
  }
  return fmt::format("simulate: no number of slots beats {}, the time of a critical path of {}{}:\n{}",
                     rounded(run.critical_path_time), counted(path.size(), "node"),
                     path.size() > steps_shown ? fmt::format(". Its {} longest", steps_shown) : "", table("><", rows));
}

void write_with_report(std::vector<output_file> files, const std::string& report, const surroundings& around) {
  const bool is_taken = std::ranges::any_of(files, is_standard_output, &output_file::path);
  if (!is_taken) files.push_back({standard_stream, report});
  write_files(files, around);
  if (is_taken) tell(report);
}

}  // namespace tool
