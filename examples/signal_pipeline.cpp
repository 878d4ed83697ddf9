// The compiler optimises, partitions and schedules an audio pipeline for two cores, and checks its deadline. The
// program only runs the table that comes out, and allocates nothing.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include <flowpass/flowpass.hpp>

namespace {

enum class effect : std::uint8_t { input, low_pass, gain, clip, tap, meter, mix, copy };

struct stage {
  effect kind = effect::copy;
  int core = 0;
  std::array<int, 2> inputs = {-1, -1};
  int after = -1;  ///< A stage that it only waits for.
};

constexpr int channels = 7;

/// Each channel is filtered, amplified and clipped, with a tap and a meter that nothing reads. Then all are mixed.
constexpr auto stages = [] {
  std::array<stage, (7 * channels) - 1> all;
  int count = 0;
  int mix = -1;
  const auto add = [&](const stage& next) {
    all.at(count) = next;
    return count++;
  };
  for (int channel = 0; channel < channels; ++channel) {
    const int core = channel % 2;
    const int input = add({effect::input, core});
    const int tap = add({effect::tap, core, {add({effect::low_pass, core, {input, -1}}), -1}});
    add({effect::meter, core, {tap, -1}});
    const int out = add({effect::clip, core, {add({effect::gain, core, {tap, -1}}), -1}, input});
    mix = mix < 0 ? out : add({effect::mix, 0, {mix, out}});
  }
  return all;
}();
constexpr int last_stage = stages.size() - 1;

constexpr auto pipeline = flowpass::make_graph<int>([](auto& out) {
  for (int n = 0; const stage& it : stages) {
    const auto role = it.kind == effect::tap ? flowpass::role::identity : flowpass::role::ordinary;
    out.node(n, {.role = role, .pure = it.kind != effect::input, .keep = n == last_stage});
    for (const int input : it.inputs) {
      if (input >= 0) out.data(input, n);
    }
    if (it.after >= 0) out.control(it.after, n);
    ++n;
  }
});

constexpr int core_of(int n) { return stages.at(n).core; }
constexpr int microseconds_of(int n) { return stages.at(n).kind == effect::low_pass ? 40 : 10; }

/// One row of the baked schedule. Each stage, send and recv writes the buffer with its own number.
struct step {
  int start = 0;
  int finish = 0;
  effect kind = effect::copy;
  flowpass::node_id buffer = 0;
  std::array<flowpass::node_id, 2> reads = {};
};

// [bake]
constexpr std::vector<step> bake() {
  const auto parts = flowpass::partition(flowpass::optimize(pipeline), &core_of).value();
  const auto times = flowpass::simulate(parts, &core_of, &microseconds_of).value().nodes;
  std::vector<step> by_id(parts.id_limit(), step{});
  for (const auto& edge : parts.edges()) by_id[edge.target].reads.at(edge.input) = edge.source;
  for (const auto& pair : parts.transfers()) by_id[pair.recv].reads[0] = pair.send;

  std::vector<step> steps;
  const auto order = flowpass::topological_order(parts).value();
  for (const flowpass::node_id id : order.ids) {
    const auto run = times.by_id()[id];
    const step next{run.start, run.finish, id < stages.size() ? stages.at(id).kind : effect::copy, id, by_id[id].reads};
    steps.insert(std::ranges::upper_bound(steps, next.start, {}, &step::start), next);
  }
  return steps;
}

constexpr auto schedule = flowpass::freeze([] { return bake(); });
static_assert(std::ranges::max(schedule, {}, &step::finish).finish <= 400, "a block would miss its deadline");
// [bake]

using block = std::array<float, 64>;

void process(effect kind, std::size_t number, const block& left, const block& right, block& out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    switch (kind) {
      case effect::input:
        out[i] = std::sin(static_cast<float>((number + 1) * i) / 50);
        break;
      case effect::low_pass:
        out[i] = (left[i] + (i == 0 ? 0 : out[i - 1])) / 2;
        break;
      case effect::gain:
        out[i] = 3 * left[i];
        break;
      case effect::clip:
        out[i] = std::clamp(left[i], -1.0F, 1.0F);
        break;
      case effect::mix:
        out[i] = left[i] + right[i];
        break;
      default:
        out[i] = left[i];
    }
  }
}

std::array<block, std::ranges::max(schedule, {}, &step::buffer).buffer + 1> baked;
std::array<block, stages.size()> plain;
int allocations = 0;

}  // namespace

void* operator new(std::size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

int main() {
  allocations = 0;
  for (const step& it : schedule) process(it.kind, it.buffer, baked[it.reads[0]], baked[it.reads[1]], baked[it.buffer]);
  for (std::size_t n = 0; const stage& it : stages) {
    process(it.kind, n, plain[std::max(it.inputs[0], 0)], plain[std::max(it.inputs[1], 0)], plain[n]);
    ++n;
  }
  const bool same = baked[last_stage] == plain[last_stage];
  std::printf("%zu stages became %zu steps, done after %d us, with %d allocations; the output is %s\n", stages.size(),
              schedule.size(), schedule.back().finish, allocations, same ? "the same" : "WRONG");
  return same && allocations == 0 ? 0 : 1;
}
