#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/node_map.hpp>
#include <flowpass/core/validate.hpp>

namespace flowpass {

/// One loop of a graph.
template <class Node>
struct loop_frame {
  Node enter;  ///< One of its enters, which knows its name.
  std::optional<Node> loop_cond;
  std::optional<std::size_t> parent;  ///< The loop around it.
};

/// What `frames` finds.
template <class Node>
struct loop_nest {
  std::vector<loop_frame<Node>> loops;  ///< In the order in which their names were first described.
  /// The innermost loop that each node fires in. An enter fires outside the loop that it enters, and an exit inside.
  node_map<Node, std::optional<std::size_t>> loop_of;
};

/// The loops of a graph, how they nest, and which one each node is in. Linear time. Fails as `validate` does.
template <graph Graph>
constexpr result<loop_nest<node_t<Graph>>, node_t<Graph>> frames(const Graph& input) {
  using Node = node_t<Graph>;
  const auto source = detail::open(input);
  if (!source) return source.error();
  const detail::frame_table table = detail::frames_of(*source);
  std::vector<std::optional<std::size_t>> number_of;  // A pass may have removed a loop.
  number_of.reserve(table.frames.size());
  for (std::size_t count = 0; const detail::frame_record& frame : table.frames) {
    number_of.push_back(frame.enter == no_id ? std::nullopt : std::optional(count++));
  }
  std::vector<loop_frame<Node>> loops;
  for (const detail::frame_record& frame : table.frames) {
    if (frame.enter == no_id) continue;
    loops.push_back({source->handle_of(frame.enter), std::nullopt, number_of[frame.parent]});
    if (frame.loop_cond != no_id) loops.back().loop_cond = source->handle_of(frame.loop_cond);
  }
  std::vector<std::optional<std::size_t>> loop_of;
  loop_of.reserve(table.of_inputs.size());
  for (const detail::id frame : table.of_inputs) loop_of.push_back(number_of[frame]);
  return loop_nest<Node>{std::move(loops), {*source, std::move(loop_of)}};
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
