#include "onnx/profile.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool::onnx_files {
namespace {

constexpr int max_depth = 64;
constexpr std::string_view kernel_suffix = "_kernel_time";

/// Its times are in microseconds.
struct event {
  kernel ran;
  double thread = 0;
  double start = 0;
  double duration = -1;

  /// True if it ran inside an event that was written later on the same thread.
  [[nodiscard]] bool is_inside(const event& later) const {
    return start > later.start || (start == later.start && duration > 0);
  }
};

struct thread_log {
  std::vector<event> events;
  std::optional<std::size_t> finished;  ///< How many there were when the thread last ended a run.
};

/// Collects the kernels of each thread. An event is written when it ends, so it follows those that it encloses.
class event_reader : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, event_reader> {
 public:
  std::map<double, thread_log> threads;

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses these names.
  bool StartArray() { return ++depth_ <= max_depth; }
  bool StartObject() { return ++depth_ <= max_depth; }
  bool EndArray(rapidjson::SizeType /*count*/) { return --depth_ >= 0; }

  bool EndObject(rapidjson::SizeType /*count*/) {
    if (depth_-- == in_event) add(std::exchange(event_, {}));
    return true;
  }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (depth_ <= in_arguments) key_.assign(text, size);
    if (depth_ == in_type && key_ == "output_type_shape") event_.ran.outputs.push_back({.element = {text, size}});
    return true;
  }

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (depth_ == in_event && key_ == "name") event_.ran.name.assign(text, size);
    if (depth_ == in_arguments && key_ == "op_name") event_.ran.operation.assign(text, size);
    if (depth_ == in_arguments && key_ == "node_index") event_.ran.number = whole_number_in({text, size}).value_or(-1);
    return true;
  }

  bool Double(double number) {
    if (depth_ == in_event && key_ == "tid") event_.thread = number;
    if (depth_ == in_event && key_ == "ts") event_.start = number;
    if (depth_ == in_event && key_ == "dur") event_.duration = number;
    if (depth_ == in_shape && key_ == "output_type_shape" && !event_.ran.outputs.empty()) {
      event_.ran.outputs.back().shape.push_back(static_cast<std::int64_t>(std::clamp(number, 0.0, 0x1p53)));
    }
    return true;
  }

  bool Int(int number) { return Double(number); }
  bool Uint(unsigned number) { return Double(number); }
  bool Int64(std::int64_t number) { return Double(static_cast<double>(number)); }
  bool Uint64(std::uint64_t number) { return Double(static_cast<double>(number)); }
  // NOLINTEND(readability-identifier-naming)

 private:
  // The depths in [{"args": {"output_type_shape": [{"float": [2, 3]}]}}].
  static constexpr int in_event = 2;
  static constexpr int in_arguments = 3;
  static constexpr int in_type = 5;
  static constexpr int in_shape = 6;

  void add(event ended) {
    thread_log& log = threads[ended.thread];
    std::string& name = ended.ran.name;
    if (name == "model_run") log.finished = log.events.size();
    if (!name.ends_with(kernel_suffix)) return;
    if (ended.duration < 0) throw failure("the profile's event \"{}\" has no duration", shortened(name));
    name.resize(name.size() - kernel_suffix.size());
    const std::string& operation = ended.ran.operation;
    const bool has_body = operation == "If" || operation == "Loop" || operation == "Scan";
    while (has_body && log.events.size() > log.finished.value_or(0) && log.events.back().is_inside(ended)) {
      log.events.pop_back();
    }
    log.events.push_back(std::move(ended));
  }

  int depth_ = 0;
  std::string key_;
  event event_;
};

std::map<double, thread_log> threads_in(const std::string& text, const std::string& path) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  event_reader events;
  const rapidjson::ParseResult parsed = rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag>(stream, events);
  if (parsed.Code() == rapidjson::kParseErrorTermination) {
    throw failure("the profile {} is nested more than {} deep", path, max_depth);
  }
  if (parsed.IsError()) {
    throw failure("the profile {} is not JSON, at byte {}: {}", path, parsed.Offset(),
                  rapidjson::GetParseError_En(parsed.Code()));
  }
  return std::move(events.threads);
}

/// The kernel of the median event, since the first run also warms up.
kernel typical_of(std::vector<event>& events) {
  const auto median = events.begin() + (std::ssize(events) - 1) / 2;
  std::ranges::nth_element(events, median, {}, &event::duration);
  kernel made = median->ran;
  made.nanoseconds = median->duration * 1000;
  for (const event& other : events) {
    for (std::size_t at = 0; at < std::min(made.outputs.size(), other.ran.outputs.size()); ++at) {
      if (made.outputs[at].shape.size() != other.ran.outputs[at].shape.size()) made.outputs[at].changed_rank = true;
    }
  }
  return made;
}

}  // namespace

std::vector<kernel> read_profile(const std::string& text, const std::string& path) {
  std::map<std::pair<std::int64_t, std::string>, std::vector<event>> by_kernel;
  for (auto& [thread, log] : threads_in(text, path)) {
    log.events.resize(log.finished.value_or(log.events.size()));  // A profile that is full ends in the midst of a run.
    for (event& each : log.events) by_kernel[{each.ran.number, each.ran.name}].push_back(std::move(each));
  }
  if (by_kernel.empty()) {
    throw failure("{} is not a profile of ONNX Runtime's: it has no {} events", path, kernel_suffix);
  }
  std::vector<kernel> kernels;
  double total = 0;
  for (auto& [key, events] : by_kernel) total += kernels.emplace_back(typical_of(events)).nanoseconds;
  if (total > 1e18) throw failure("the profile {} has a run of over 30 years", path);
  return kernels;
}

}  // namespace tool::onnx_files
