#pragma once

// A small IR of vector operations, and an interpreter for one of its instructions.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include <flowpass/flowpass.hpp>

enum class opcode : std::uint8_t { fill, smooth, add, is_positive, branch, join, copy, send, recv };

struct operand {
  int instruction;
  int output = 0;
};

struct instruction {
  opcode code = opcode::fill;
  int rank = 0;
  std::vector<operand> operands = {};
  std::vector<int> waits = {};
  double constant = 0;
  int peer = 0;  ///< The other rank of a send or recv.
  int tag = 0;
  bool is_result = false;
};

struct program {
  std::vector<instruction> instructions;

  int add(const instruction& next) {
    instructions.push_back(next);
    return static_cast<int>(instructions.size()) - 1;
  }
};

template <>
struct flowpass::graph_traits<program> {
  using node = int;
  static void describe(const program& source, describer<int>& out) {
    for (int n = 0; const instruction& it : source.instructions) {
      node_facts facts{.pure = true, .keep = it.is_result};
      if (it.code == opcode::branch) facts.role = role::switch_;
      if (it.code == opcode::join) facts.role = role::merge;
      out.node(n, facts);
      for (const operand& input : it.operands) out.data(input.instruction, n, {.output = input.output});
      for (const int wait : it.waits) out.control(wait, n);
      ++n;
    }
  }
};

/// Large enough that MPI would not buffer it.
inline constexpr int length = 1 << 15;

/// Empty on a branch that is not taken.
using value = std::vector<double>;

struct outcome {
  bool live = false;
  std::array<value, 2> outputs = {};
};

/// Runs an instruction other than a send or recv.
inline outcome evaluate(const instruction& it, const std::vector<outcome>& done) {
  std::vector<value> in;
  in.reserve(it.operands.size());
  for (const operand& input : it.operands) in.push_back(done[input.instruction].outputs[input.output]);
  if (it.code == opcode::join) std::erase_if(in, [](const value& side) { return side.empty(); });
  const bool dead = std::ranges::any_of(in, &value::empty) || (it.code == opcode::join && in.empty()) ||
                    std::ranges::any_of(it.waits, [&](int wait) { return !done[wait].live; });
  if (dead) return {};
  if (it.code == opcode::branch) return in[1][0] > 0 ? outcome{true, {{{}, in[0]}}} : outcome{true, {{in[0], {}}}};
  value out(length);
  for (int i = 0; i < length; ++i) {
    switch (it.code) {
      case opcode::fill:
        out[i] = std::cos(it.constant * i);
        break;
      case opcode::smooth:
        out[i] = (in[0][i] + in[0][(i + 1) % length]) / 2;
        break;
      case opcode::add:
        out[i] = in[0][i] + in[1][i];
        break;
      case opcode::is_positive:
        out[i] = in[0][i] > 0 ? 1 : 0;
        break;
      default:
        out[i] = in[0][i];
    }
  }
  return {true, {{out, {}}}};
}
