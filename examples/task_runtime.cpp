// A task runtime that derives its waits from the buffers that tasks touch, and trims them in place before it runs.

#include <iostream>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <flowpass/flowpass.hpp>

struct task {
  bool is_fence = false;
  std::vector<std::size_t> waits = {};
};

struct runtime {
  std::vector<task> tasks;
  std::map<std::string, std::vector<std::size_t>> writers;

  /// The simple rule: wait for every earlier task that wrote one of the same buffers.
  void submit(const std::vector<std::string>& reads, const std::string& writes) {
    task next;
    for (const std::string& buffer : reads)
      next.waits.insert(next.waits.end(), writers[buffer].begin(), writers[buffer].end());
    next.waits.insert(next.waits.end(), writers[writes].begin(), writers[writes].end());
    writers[writes].push_back(tasks.size());
    tasks.push_back(next);
  }

  [[nodiscard]] std::size_t waits() const {
    std::size_t total = 0;
    for (const task& it : tasks) total += it.waits.size();
    return total;
  }
};

template <>
struct flowpass::graph_traits<runtime> {
  using node = std::size_t;
  static void describe(const runtime& queue, describer<node>& out) {
    for (node n = 0; n < queue.tasks.size(); ++n) {
      out.node(n, {.role = queue.tasks[n].is_fence ? role::noop : role::ordinary});
      for (const node earlier : queue.tasks[n].waits) out.control(earlier, n);
    }
  }
};

// [editor]
struct task_editor {
  std::vector<task>* tasks;

  [[nodiscard]] std::size_t add_node(const flowpass::plan_node<std::size_t>& /*noop*/) const {
    tasks->push_back({.is_fence = true});
    return tasks->size() - 1;
  }
  void change_node(const flowpass::plan_node<std::size_t>& node) const { (*tasks)[node.origin].is_fence = true; }
  void set_inputs(std::size_t target, std::span<const flowpass::input<std::size_t>> inputs) const {
    (*tasks)[target].waits.clear();
    for (const auto& input : inputs) (*tasks)[target].waits.push_back(input.source);
  }
  void erase_nodes(std::span<const std::size_t> gone) const {
    for (const std::size_t n : gone) (*tasks)[n] = {.is_fence = true};  // An empty fence keeps the numbering.
  }
};
// [editor]

int main() {
  // Ten rounds of an all-to-all exchange: each of eight tasks reads all that the last round wrote.
  runtime queue;
  std::vector<std::string> last_round;
  for (int round = 0; round < 10; ++round) {
    std::vector<std::string> written;
    for (int tile = 0; tile < 8; ++tile) {
      queue.submit(last_round, written.emplace_back((round % 2 == 0 ? "even" : "odd") + std::to_string(tile)));
    }
    last_round = written;
  }
  const runtime before = queue;
  flowpass::apply(flowpass::optimize(queue).value(), task_editor{&queue.tasks});
  std::cout << before.waits() << " waits became " << queue.waits() << ", with "
            << queue.tasks.size() - before.tasks.size() << " fences\n";
  return flowpass::verify(before, queue).value() ? 0 : 1;
}
