#pragma once

// Small programs with nested bodies, whose every statement can be run on real bytes.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/core/describer.hpp>

namespace test::nested {

enum class action : std::uint8_t {
  input,
  constant,
  variable,
  compute,  ///< With no operands it counts the trips.
  view,
  identity,
  noop,
  carry,
  write,  ///< Changes its first operand in place, and is a view of it.
  print,
  tick,  ///< Reads and writes a clock outside the graph.
  own,
};

struct operand {
  int source = 0;
  int output = 0;  ///< -1 for a control edge.
  int slot = flowpass::next_input;
  std::optional<int> yields = {};
  bool writes = false;
  std::optional<int> overwritten_by = {};
};

struct statement {
  action does = action::compute;
  int name = 0;  ///< Its id in a plan of the first program, which a rebuilt one keeps.
  int owner = -1;
  int body = 0;
  bool keep = false;
  std::vector<operand> operands = {};
  std::vector<std::size_t> sizes = {};  ///< Of the outputs that are no views.
  std::size_t scratch = 0;
  std::optional<int> carries = {};
  flowpass::body_kind bodies = flowpass::body_kind::none;
  bool is_opaque = false;
  int arms = 1;
  int least_trips = 0;

  [[nodiscard]] bool forwards() const {
    return does == action::view || does == action::identity || does == action::write;
  }
};

inline constexpr int most_trips = 3;

struct program {
  std::vector<statement> statements;
  bool marks_outputs = true;
  bool is_explicit = false;  ///< Its edges give all its order.

  [[nodiscard]] int size() const { return static_cast<int>(statements.size()); }
  const statement& operator[](int at) const { return statements.at(static_cast<std::size_t>(at)); }
  statement& operator[](int at) { return statements.at(static_cast<std::size_t>(at)); }

  [[nodiscard]] std::size_t size_of(int source, int output) const;
  /// What made the storage that a statement's outputs share. An identity of a variable makes its own.
  [[nodiscard]] int maker_of(int source) const;

  void describe(flowpass::describer<int>& out) const;
};

/// The program that a plan of `original` stands for.
program rebuilt(const program& original, const flowpass::plan<int>& edited);

std::string print(const program& code);

program random_program(std::uint32_t seed);

}  // namespace test::nested

template <>
struct flowpass::graph_traits<test::nested::program> {
  using node = int;

  static void describe(const test::nested::program& code, describer<int>& out) { code.describe(out); }
};
