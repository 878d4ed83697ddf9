#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <flowpass/core/facts.hpp>

namespace test {

/// An edge, as its target sees it.
struct use {
  int source = 0;
  int output = -1;  ///< -1 for a control edge.
  bool keep = false;
  std::optional<bool> writes = {};
  std::optional<int> yields = {};
  bool from_body = false;        ///< A data edge that fills no slot.
  std::optional<int> slot = {};  ///< Of an owner's input that follows a gap.

  [[nodiscard]] bool is_data() const { return output >= 0; }
};

struct op {
  std::string name = {};
  std::string kind = "effect";
  std::string label = {};  ///< The frame or channel, or the number that is carried.
  bool keep = false;
  bool must_compile = false;
  int device = 0;
  std::int64_t cost = 0;
  std::int64_t bytes = 0;  ///< Of each output.
  std::optional<std::string> cluster = {};
  std::string copy_of = {};
  std::string owner = {};
  int body = 0;
  std::vector<use> inputs = {};  ///< The data edges by slot, and the control edges anywhere.

  [[nodiscard]] flowpass::node_facts facts() const;
  [[nodiscard]] bool reads_shape_only() const { return kind == "shape" || kind == "rank" || kind == "size"; }
};

/// The graph that tests are written in: index handles, with input lists.
struct net {
  std::vector<op> ops;

  [[nodiscard]] int index_of(const std::string& name) const;
  [[nodiscard]] const op& operator[](const std::string& name) const;
  [[nodiscard]] std::size_t count(const std::string& kind) const;
  [[nodiscard]] std::size_t edges() const;

  /// The node's inputs as `parse` reads them, control edges last and sorted.
  [[nodiscard]] std::string inputs_of(const op& node) const;
  [[nodiscard]] std::string inputs_of(const std::string& name) const { return inputs_of((*this)[name]); }
};

/// Reads statements such as `!y=pure*[f](a,b:1,^c,^^d){5}<400>@1#K`, parted by spaces or semicolons.
///
/// That is a kept node `y` that must be compiled, with the label `f`. It reads output 0 of `a` and output 1 of `b`, and
/// has a control edge from `c` and a kept one from `d`. It costs 5, yields 400 bytes, and is on device 1 in cluster K.
///
/// A kind is a role, or `effect` (not pure), `invariant` (an enter), `mixed` (input 0 and output 0 are in host memory),
/// `reshape` (input 1 must be constant), `view` (of input 0), or `shape`, `rank` or `size`. Any other kind is pure.
///
/// The kinds `once`, `one_of` and `repeat` are pure owners, and `carries[k]` is a carrier. A last `/o` or `/o.2` puts a
/// node in a body of `o`. An owner's input `0=y` yields output 0, `?c` is read from its body, and `2@a` fills slot 2.
///
/// An input `*a` is written, and `~a` only read. `a>b` is a control edge. A node that is never defined is an effect;
/// `x` and `p`, when read, are kept inputs.
net parse(const std::string& text);

/// The text that `parse` reads, in the order of the nodes.
std::string print(const net& graph);

/// The same, sorted and without the inputs `x` and `p`, so that equal graphs give equal text.
std::string canonical(const net& graph);

inline std::string canonical(const std::string& text) { return canonical(parse(text)); }

/// `pattern` with each `$` replaced by `number`.
std::string numbered(const std::string& pattern, int number);

/// The same for each number below `count`, joined.
std::string repeated(int count, const std::string& pattern);

/// A counting loop in frame `f`, with input `x` and output `y`. `body` defines `b` from `s:1`.
inline std::string loop(const std::string& body = "b=identity(s:1)") {
  return "e=enter[f](x); m=merge(e,n); t=pure(m); c=loop_cond(t); s=switch(m,c); " + body +
         "; n=next_iteration(b); !y=exit(s:0)";
}

}  // namespace test
