#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <flowpass/detail/text_of.hpp>

namespace flowpass {

/// What a node does to the tokens that pass through it. docs/meaning.md defines each role.
enum class role : std::uint8_t {
  ordinary,
  noop,            ///< Does nothing; only joins control edges.
  identity,        ///< Forwards its one input. With several it is an ordinary node.
  constant,        ///< A fixed value.
  variable,        ///< Its output aliases mutable state.
  opaque,          ///< Only control edges order it, and no path through it implies an order.
  switch_,         ///< Sends input 0 to output 1 if input 1 is true, else to output 0. The other output is dead.
  merge,           ///< Forwards the first live data input.
  trigger,         ///< Waits for its control inputs, and is live even if they are dead.
  enter,           ///< Passes a value into the loop named by `frame`.
  exit,            ///< Passes a value out of its loop.
  next_iteration,  ///< Passes a value to the next iteration of its loop.
  loop_cond,       ///< Forwards the value that says whether its loop goes on.
  send,            ///< Hands its input to the recv with the same `channel`.
  recv,            ///< Yields what the send with the same `channel` was handed.
  cast,            ///< Converts its one input to or from the type that it has on the wire.
};

/// True for the roles that make branches and loops.
constexpr bool is_control_flow(role r) {
  return r == role::switch_ || r == role::merge || r == role::trigger || r == role::enter || r == role::exit ||
         r == role::next_iteration || r == role::loop_cond;
}

/// How a node runs the bodies that it owns.
enum class body_kind : std::uint8_t {
  none,
  once,    ///< Its one body, as a call does.
  one_of,  ///< Exactly one of any number of bodies.
  repeat,  ///< Its one body any number of times, one trip after another.
};

/// The name of a frame, a channel or a thing outside the graph: an integer, an address, or a string, which it copies.
class label {
 public:
  constexpr label() = default;

  template <std::integral Number>
  constexpr label(Number name) {
    if (static_cast<std::uint64_t>(name) < UINT32_MAX) number_ = static_cast<std::uint32_t>(name);
    for (auto rest = static_cast<std::uint64_t>(name); rest != 0; rest >>= 7U) {
      bytes_.push_back(static_cast<char>(rest & 127U));
    }
    bytes_.push_back('#');
  }

  template <class Object>
    requires(!std::convertible_to<Object*, std::string_view>)
  label(Object* address) : label(std::bit_cast<std::uintptr_t>(address)) {
    bytes_.back() = '*';
    number_.reset();
  }

  template <detail::text Text>
  constexpr label(const Text& name) {
    const std::string_view text = detail::text_of(name);
    bytes_.assign(text.begin(), text.end());
    bytes_.push_back('"');
  }

  [[nodiscard]] constexpr bool empty() const { return bytes_.empty(); }

  /// Equal for equal labels.
  [[nodiscard]] constexpr std::string_view key() const& { return {bytes_.data(), bytes_.size()}; }
  void key() const&& = delete;

  /// The integer, if it is one from 0 to 2^32 - 2.
  [[nodiscard]] constexpr std::optional<std::uint32_t> number() const { return number_; }

 private:
  std::vector<char> bytes_;
  std::optional<std::uint32_t> number_;
};

/// What a graph says about one node. Each default is the cautious one.
struct node_facts {
  flowpass::role role = flowpass::role::ordinary;
  bool pure = false;                ///< No effects, state or randomness. A noop, identity, constant or cast always is.
  bool keep = false;                ///< An input or output of the graph.
  label frame = {};                 ///< On an enter: the loop that it enters.
  bool loop_invariant = false;      ///< On an enter: every iteration gets the value, not only the first.
  label channel = {};               ///< Equal on a send and its recv.
  std::optional<int> view_of = {};  ///< The input slot whose storage all its outputs share.
  body_kind bodies = body_kind::none;  ///< It is an owner. It then has the effects of all that is inside it, too.
  /// In a `repeat`: it stands for the owner's input with this number on the first trip, and then for what was yielded.
  std::optional<int> carries = {};
};

/// One output of a node, and the input slot whose storage it shares.
struct view_facts {
  int output = 0;
  int input = 0;
};

/// As the `input` of a data edge: the lowest slot of the target that no other edge names or has taken.
inline constexpr int next_input = -0x7fffffff;

/// Which output a data edge reads, and which input slot it fills. A node's slots are 0, 1, 2... without gaps.
struct data_facts {
  int output = 0;
  int input = next_input;
  /// The target changes what it is given. Unsaid, a node that is not pure may change a variable, and nothing else.
  std::optional<bool> writes = {};
  double delay = 0;  ///< As for a control edge.
  /// From a node in a body to its owner: the value is this output of the owner. Unsaid, the owner itself reads it when
  /// the body ends. Either way it fills no input slot.
  std::optional<int> yields = {};
};

/// What a graph says about one control edge.
struct control_facts {
  bool keep = false;  ///< The edge stays, even where it is implied.
  /// The target starts no sooner than this after the source ends, in ticks of the costs. It may be negative.
  double delay = 0;
};

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
