// A small IR whose ops own regions, as MLIR's and ONNX's do. It is optimised, timed and given an arena.

#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/analysis/times.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/plan_memory.hpp>

namespace {

// NOLINTBEGIN(misc-no-recursion): regions nest.

// [ir]
struct use {
  std::string op;
  int result = 0;
};
struct op;
struct region {
  std::vector<op> ops;
  std::vector<use> yields = {};
};
struct op {
  std::string name, kind;
  std::vector<use> operands = {};
  int bytes = 0, cost = 0;
  std::vector<const region*> regions = {};
};
// [ir]

// [describe]
using flowpass::body_kind;

void describe_op(const op& one, flowpass::describer<std::string>& out, std::optional<int> carries = {}) {
  body_kind bodies = body_kind::none;
  if (one.kind == "for") bodies = body_kind::repeat;
  if (one.kind == "if") bodies = body_kind::one_of;
  const bool is_port = one.kind == "input" || one.kind == "return";
  out.node(one.name, {.pure = !is_port, .keep = is_port, .bodies = bodies, .carries = carries});
  for (const use& operand : one.operands) out.data(operand.op, one.name, {.output = operand.result});
  for (int body = 0; const region* inner : one.regions) {
    for (int arguments = 0; const op& member : inner->ops) {
      describe_op(member, out, member.kind == "argument" ? std::optional(arguments++) : std::nullopt);
      out.inside(member.name, one.name, body);
    }
    for (int result = 0; const use& value : inner->yields)
      out.data(value.op, one.name, {.output = value.result, .yields = result++});
    ++body;
  }
}
// [describe]

const op* find_op(const std::vector<op>& ops, const std::string& name) {
  for (const op& one : ops) {
    if (one.name == name) return &one;
    for (const region* inner : one.regions) {
      if (const op* const found = find_op(inner->ops, name)) return found;
    }
  }
  return nullptr;
}

// NOLINTEND(misc-no-recursion)

}  // namespace

int main() {
  // [program]
  const region sharpen{{{"edges", "filter", {{"frame"}}, 400, 4}, {"sharp", "add", {{"edges"}}, 100, 1}}, {{"sharp"}}};
  const region smooth{{{"blur", "filter", {{"frame"}, {"kernel"}}, 100, 9}}, {{"blur"}}};
  const region trip{{{"frame", "argument", {}, 100},
                     {"count", "argument", {}, 8},
                     {"choice", "if", {{"mode"}}, 100, 0, {&sharpen, &smooth}},
                     {"more", "add", {{"count"}}, 8, 1}},
                    {{"choice"}, {"more"}}};
  const std::vector<op> program{{"image", "input", {}, 100},
                                {"mode", "input", {}, 4},
                                {"kernel", "make", {}, 36, 2},
                                {"zero", "make", {}, 8, 1},
                                {"loop", "for", {{"image"}, {"zero"}}, 100, 0, {&trip}},
                                {"done", "return", {{"loop", 0}}}};
  const auto graph = flowpass::make_graph<std::string>([&](auto& out) {
    for (const op& one : program) describe_op(one, out);
  });
  // [program]

  // [optimize]
  const auto lean = flowpass::optimize(graph).value();
  for (const std::string& name : lean.removed_nodes()) std::cout << name << " goes\n";
  // [optimize]

  // [times]
  const auto cost = [&](const std::string& name) { return find_op(program, name)->cost; };
  const auto trips = [](const std::string& /*loop*/) { return 10; };
  const auto first_arm = [](const std::string& /*branch*/) { return 0; };
  const auto worst = flowpass::estimate_times(lean, cost, flowpass::times_options{.trips = trips}).value();
  const auto usual =
      flowpass::estimate_times(lean, cost, flowpass::times_options{.trips = trips, .taken = first_arm}).value();
  std::cout << "at worst " << worst.makespan << ", and " << usual.makespan << " if it sharpens\n";
  // [times]

  // [arena]
  const auto bytes = [&](const auto& edge) { return find_op(program, edge.source)->bytes; };
  const auto arena = flowpass::plan_memory(lean, bytes).value().arena;
  for (const char* const name : {"frame", "loop", "edges", "sharp", "blur", "choice"})
    std::cout << name << " at " << arena(name).value_or(0) << ", ";
  std::cout << "in " << arena.size << " bytes\n";
  for (const auto& copy : arena.copies) {
    std::cout << (copy.when == flowpass::copy_time::entry ? "before " : "after each trip of ") << copy.owner
              << ": copy " << copy.source << " to " << copy.to << '\n';
  }
  // [arena]
  return lean.removed_nodes().size() == 3 && worst.makespan == 92 && arena("sharp") == arena("blur") ? 0 : 1;
}
