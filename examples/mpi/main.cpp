// Runs a partitioned graph with one MPI rank for each part, using sends that block until they are received.

#include <iostream>
#include <numeric>

#include <mpi.h>

#include "program.hpp"

namespace {

/// Rounds in which every rank reads both its neighbours, which deadlocks if each sends first; then a branch.
program stencil(int ranks) {
  program code;
  std::vector<int> cells(ranks);
  for (int rank = 0; rank < ranks; ++rank) cells[rank] = code.add({.rank = rank, .constant = rank + 1.0});
  for (int round = 0; round < 3; ++round) {
    const std::vector<int> last = cells;
    for (int rank = 0; rank < ranks; ++rank) {
      const int sum = code.add({opcode::add, rank, {{last[(rank + 1) % ranks]}, {last[(rank + ranks - 1) % ranks]}}});
      cells[rank] = code.add({opcode::smooth, rank, {{sum}}});
    }
  }
  int total = cells[0];
  for (int rank = 1; rank < ranks; ++rank) total = code.add({opcode::add, rank, {{total}, {cells[rank]}}});
  const int branch = code.add({opcode::branch, 0, {{total}, {code.add({opcode::is_positive, 1, {{cells[1]}}})}}});
  const int smoothed = code.add({opcode::smooth, 1, {{branch, 1}}});
  const int untaken = code.add({opcode::copy, 1, {{branch, 0}}});
  const int fresh = code.add({.rank = 0, .waits = {untaken}, .constant = 9});
  code.add({.code = opcode::join, .rank = 0, .operands = {{fresh}, {smoothed}}, .is_result = true});
  return code;
}

/// Builds the partitioned program. Its instructions keep the plan's ids, which the orders use.
struct lowering {
  const program* source;
  const flowpass::partitioned<int, int>* split;
  program made = {std::vector<instruction>(split->id_limit())};

  int add_node(const flowpass::plan_node<int>& node) {
    instruction& it = made.instructions[node.id];
    if (!node.is_new()) it = source->instructions[node.origin];
    it.operands.clear();
    it.waits.clear();
    if (node.role == flowpass::role::identity) it.code = opcode::copy;
    if (node.role == flowpass::role::send || node.role == flowpass::role::recv) {
      const flowpass::transfer<int>& pair = *split->transfer_of(node.id);
      it.code = node.id == pair.send ? opcode::send : opcode::recv;
      it.peer = node.id == pair.send ? pair.to : pair.from;
      it.tag = static_cast<int>(pair.channel);
    }
    return static_cast<int>(node.id);
  }

  void add_edge(int from, int to, const flowpass::plan_edge& edge) {
    if (edge.is_data()) {
      made.instructions[to].operands.push_back({from, edge.output});
    } else {
      made.instructions[to].waits.push_back(from);
    }
  }

  [[nodiscard]] program finish() const { return made; }
};

/// A dead value crosses as an empty message.
outcome execute(const instruction& it, const std::vector<outcome>& done) {
  if (it.code == opcode::send) {
    const value& data = done[it.operands[0].instruction].outputs[it.operands[0].output];
    MPI_Ssend(data.data(), static_cast<int>(data.size()), MPI_DOUBLE, it.peer, it.tag, MPI_COMM_WORLD);
    return {};
  }
  if (it.code != opcode::recv) return evaluate(it, done);
  value data(length);
  MPI_Status status;
  MPI_Recv(data.data(), length, MPI_DOUBLE, it.peer, it.tag, MPI_COMM_WORLD, &status);
  int received = 0;
  MPI_Get_count(&status, MPI_DOUBLE, &received);
  data.resize(received);
  return {true, {{data, {}}}};
}

std::vector<outcome> run(const program& code, const flowpass::sequence<int>& order) {
  std::vector<outcome> done(code.instructions.size());
  for (const flowpass::node_id next : order.ids) done[next] = execute(code.instructions[next], done);
  return done;
}

/// False if this rank holds the result and it is wrong.
bool run_part(int rank, int ranks) {
  // Partitioning is deterministic, so every rank can work out the same parts.
  const program code = stencil(ranks);
  const auto split = flowpass::partition(code, [&](int node) { return code.instructions[node].rank; }).value();
  const auto orders = flowpass::blocking_order(split).value();
  const std::vector<outcome> done = run(flowpass::rebuild(split, lowering{&code, &split}), orders[rank]);
  if (rank != 0) return true;

  const value& result = done[code.instructions.size() - 1].outputs[0];
  const bool same = !result.empty() && result == run(code, *flowpass::topological_order(code)).back().outputs[0];
  std::cout << ranks << " ranks, " << split.transfers().size() << " transfers: sum "
            << std::accumulate(result.begin(), result.end(), 0.0) << (same ? ", as" : ", NOT as")
            << " in one process\n";
  return same;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks < 2) std::cerr << "Start this with mpiexec -n 2 or more.\n";
  const bool right = ranks >= 2 && run_part(rank, ranks);
  MPI_Finalize();
  return right ? 0 : 1;
}
