// An ML compiler with a pointer-based IR: place a two-tower model, optimise it, fuse it, and cut it into one program
// for each device.

#include <array>
#include <iostream>
#include <list>
#include <string>
#include <vector>

#include <flowpass/flowpass.hpp>
#include <flowpass/io/messages.hpp>

namespace {

// [ir]
struct instr {
  std::string opcode;
  std::vector<const instr*> operands = {};
  double flops = 0;
  int bytes = 4096;
};
using program = std::list<instr>;

auto as_graph(const program& code) {
  return flowpass::make_graph<const instr*>([&code](auto& out) {
    for (const instr& op : code) {
      const bool is_io = op.opcode == "param" || op.opcode == "return";
      const auto role = op.opcode == "copy" ? flowpass::role::identity : flowpass::role::ordinary;
      out.node(&op, {.role = role, .pure = !is_io, .keep = is_io});
      for (const instr* operand : op.operands) out.data(operand, &op);
    }
  });
}
// [ir]

// [builder]
struct program_builder {
  program code;

  instr* add_node(const flowpass::plan_node<const instr*>& node) {
    if (node.is_new() && !node.is_copy) return &code.emplace_back(std::string(flowpass::role_name(node.role)));
    return &code.emplace_back(instr{node.origin->opcode, {}, node.origin->flops, node.origin->bytes});
  }
  static void add_edge(const instr* source, instr* target, const flowpass::plan_edge& /*edge*/) {
    target->operands.push_back(source);  // They come by slot, and this IR has no control edges.
  }
  program finish() { return std::move(code); }
};
// [builder]

program two_towers() {
  program code;
  std::vector<const instr*> towers;
  for (int tower = 0; tower < 2; ++tower) {
    const instr* value = &code.emplace_back(instr{"param"});
    for (const char* const opcode : {"matmul", "bias", "copy", "relu", "matmul", "bias", "relu"}) {
      value = &code.emplace_back(instr{opcode, {value}, opcode == std::string("matmul") ? 4e8 : 1e4});
    }
    code.push_back({"histogram", {value}});
    towers.push_back(value);
  }
  code.push_back({"return", {&code.emplace_back(instr{"dot", towers, 1e4})}});
  return code;
}

}  // namespace

int main() {
  const program code = two_towers();
  const flowpass::roofline gpu{.operations_per_second = 1e13, .bytes_per_second = 5e11};
  const auto nanoseconds = [&](const instr* it) { return gpu.cost(it->flops, it->bytes); };
  const auto is_elementwise = [](const instr* it) { return it->opcode == "bias" || it->opcode == "relu"; };

  // [pipeline]
  const auto lean = flowpass::optimize(as_graph(code)).value();
  const flowpass::place_options pcie{.bytes = [](const auto& edge) { return edge.source->bytes; },
                                     .transfer_time = flowpass::interconnect{.latency = 2000.0, .bandwidth = 16}};
  const auto gpu_of = flowpass::place(lean, std::array{"gpu0", "gpu1"}, nanoseconds, pcie).value();
  const auto kernels = flowpass::cluster(lean, is_elementwise, flowpass::cluster_options{.device_of = gpu_of}).value();
  const auto parts = flowpass::partition(lean, gpu_of, flowpass::partition_options{.cluster_of = kernels}).value();
  const auto programs = flowpass::rebuild_parts(parts, [](std::size_t /*part*/) { return program_builder{}; });

  std::cout << kernels.clusters.size() << " fused kernels, " << gpu_of.makespan / 1000 << " us\n";
  for (std::size_t part = 0; part < programs.size(); ++part) {
    std::cout << parts.parts()[part].devices[0] << ':';
    for (const instr& it : programs[part]) std::cout << ' ' << it.opcode;
    std::cout << '\n';
  }
  // [pipeline]
  return flowpass::verify(as_graph(code), parts).value() && programs.size() == 2 ? 0 : 1;
}
