#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include <flowpass/io/detail/text.hpp>
#include <flowpass/io/detail/timeline.hpp>

namespace flowpass {
namespace detail {

/// The format has only processes and threads, so each kind of lane is a process and each lane a thread.
class trace_writer {
 public:
  explicit trace_writer(const drawn_run& source)
      : source_(&source), nanoseconds_per_tick_(source.seconds_per_tick > 0 ? source.seconds_per_tick * 1e9 : 1e3) {}

  std::string write() {
    out_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
    write_process("Chain that set the makespan", {&source_->chain, 1});
    write_process("Devices", source_->slots);
    write_process("Owners with their bodies", source_->owners);
    write_process("Channels", source_->channels);
    out_.back() = '\n';  // In place of the last comma.
    return out_ + "]}\n";
  }

 private:
  /// Viewers count in nanoseconds. Were a start and a duration rounded apart, neighbours could overlap.
  [[nodiscard]] double nanoseconds(double ticks) const {
    return std::min(std::round(ticks * nanoseconds_per_tick_), std::numeric_limits<double>::max());
  }

  [[nodiscard]] std::string microseconds_between(double from, double to) const {
    return decimal((nanoseconds(to) - nanoseconds(from)) / 1e3, 3);
  }

  void write_process(std::string_view name, std::span<const lane> lanes) {
    if (lanes.empty()) return;
    const std::string process = R"("pid":)" + std::to_string(++last_id_);
    write_metadata("process", process, name);
    for (const lane& it : lanes) {
      const std::string thread = process + R"(,"tid":)" + std::to_string(++last_id_);
      write_metadata("thread", thread, it.name);
      for (const activity& slice : it.activities) write_slice(thread, slice);
    }
  }

  void write_metadata(std::string_view kind, std::string_view ids, std::string_view name) {
    const std::string head = "\n{\"ph\":\"M\"," + std::string(ids) + R"(,"name":")" + std::string(kind);
    append(out_, {head, R"(_name","args":{"name":")", json_text(name), R"("}},)"});
    append(out_, {head, R"(_sort_index","args":{"sort_index":)", std::to_string(last_id_), "}},"});
  }

  void write_slice(std::string_view ids, const activity& it) {
    append(out_, {"\n{\"ph\":\"X\",", ids, R"(,"ts":)", microseconds_between(0, it.start), R"(,"dur":)",
                  microseconds_between(it.start, it.finish), R"(,"name":")", json_text(source_->name_of(it)),
                  R"(","cat":")", it.is_transfer() ? "transfer" : "node", it.on_chain ? ",chain" : "",
                  R"(","args":{"queued_us":)", microseconds_between(it.ready, it.start)});
    if (it.is_transfer()) append(out_, {R"(,"bytes":)", std::to_string(it.bytes)});
    if (it.waited_for_limit) out_ += R"(,"waited_for":"limit")";
    out_ += "}},";
  }

  const drawn_run* source_;
  double nanoseconds_per_tick_;
  std::size_t last_id_ = 0;  ///< Perfetto wants a thread's id to be unique among all processes, and not 0.
  std::string out_;
};

}  // namespace detail

/// A schedule as Chrome trace JSON, which Perfetto opens: a track for each slot that was used and for each channel.
/// The chain that set the makespan is repeated on a track of its own, and its slices have the category `chain`. Owners
/// have tracks of their own.
///
/// A std::chrono time converts itself. Any other is multiplied by `microseconds_per_tick`, which counts as 1 unless it
/// is positive and finite. Times are rounded to nanoseconds. O(n log n) for n nodes and transfers.
template <class Node, class Device, class Time, optional_name_map<Node> NameOf = unset,
          optional_name_map<Device> DeviceNameOf = unset>
std::string chrome_trace(const schedule<Node, Device, Time>& run, const NameOf& name_of = {},
                         const DeviceNameOf& device_name_of = {}, double microseconds_per_tick = 1) {
  const detail::drawn_run lanes = detail::timeline_of(run, name_of, device_name_of, microseconds_per_tick);
  return detail::trace_writer(lanes).write();
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
