#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <flowpass/core/memory_options.hpp>
#include <flowpass/core/sizes.hpp>
#include <flowpass/core/variables.hpp>

namespace flowpass::detail {

/// What the options say about memory, in numbers. The planners, the checks and the simulator all ask it so.
struct memory_answers {
  std::vector<std::uint64_t> edge_bytes = {};
  std::vector<sized_value> results = {};  ///< The outputs that have a size, though no edge carries them, and `scratch`.
  edge_fact may_overwrite = {};
  std::vector<int> overwriting_output = {};  ///< For each of the user's edges. Empty if it is always 0.
  flags prefilled = {};

  /// The output of its target that may take the storage on an edge, or `no_output`.
  [[nodiscard]] constexpr int overwritten_by(id edge) const {
    if (!may_overwrite[edge]) return no_output;
    return overwriting_output.empty() ? 0 : overwriting_output[may_overwrite.graph->origins(edge).at_target];
  }
};

constexpr bool is_carried(const basic_plan& source, value made) {
  const topology& graph = source.records();
  return std::ranges::any_of(source.outputs(made.maker),
                             [&](id edge) { return graph.ports(edge).output == made.output; });
}

/// False if the size is none.
constexpr bool add_result(std::vector<sized_value>& results, value made, number auto size) {
  const std::optional<std::uint64_t> bytes = as_size<std::uint64_t>(size);
  if (bytes && *bytes > 0) results.push_back({made, *bytes});
  return bytes.has_value();
}

/// False if an answer is no size.
template <class Node, class ResultBytes>
constexpr bool add_results_of(const plan<Node>& source, id node, const ResultBytes& result_bytes,
                              std::vector<sized_value>& results) {
  if constexpr (number<answer_t<ResultBytes, Node>>) {
    if (is_carried(source, {node, 0})) return true;
    return add_result(results, {node, 0}, std::invoke(result_bytes, source.handle_of(node)));
  } else {
    flags carried;
    auto&& sizes = std::invoke(result_bytes, source.handle_of(node));
    for (const id edge : source.outputs(node)) {
      const int output = source.records().ports(edge).output;
      if (output >= 0 && output < std::ranges::ssize(sizes)) carried.set(static_cast<id>(output));
    }
    for (id output = 0; const auto size : sizes) {
      if (!carried[output] && !add_result(results, {node, static_cast<int>(output)}, size)) return false;
      ++output;
    }
    return true;
  }
}

/// A `keep` node that reads no value can only be given its own, so it is one of the graph's inputs.
constexpr bool is_input(const basic_plan& source, id node) {
  const topology& graph = source.records();
  if (!graph.nodes[node].keep || graph.role_of(node) == role::recv) return false;
  if (graph.is_owner(node) || graph.body_of(node) != none) return false;
  return source.inputs(node).empty() || !graph.edges[source.inputs(node)[0]].is_data();
}

template <class Node, class MayOverwrite>
constexpr memory_answers overwrites_of(const plan<Node>& source, const MayOverwrite& may_overwrite) {
  if constexpr (optional_predicate<MayOverwrite, edge_ref<Node>>) {
    return {.may_overwrite = ask_edges(source, may_overwrite, &edge_origins::at_target)};
  } else {
    const auto read = [](std::optional<int> output) { return output.value_or(no_output); };
    memory_answers answers{.may_overwrite = {&source.records(), &edge_origins::at_target},
                           .overwriting_output = ask<int>(by_edge(source), may_overwrite, read)};
    for (id edge = 0; edge < answers.overwriting_output.size(); ++edge)
      answers.may_overwrite.holds.set(edge,
                                      answers.overwriting_output[edge] >= 0 && source.records().edges[edge].is_data());
    return answers;
  }
}

/// False if an answer is no size.
template <class Node, class Options>
constexpr bool add_own_sizes(const plan<Node>& source, id node, const Options& options,
                             std::vector<sized_value>& results) {
  if constexpr (given<decltype(options.result_bytes)>) {
    if (!add_results_of(source, node, options.result_bytes, results)) return false;
  }
  if constexpr (given<decltype(options.scratch_bytes)>) {
    if (!add_result(results, {node, scratch}, std::invoke(options.scratch_bytes, source.handle_of(node)))) return false;
  }
  return true;
}

template <class Node, class BytesOf, class Options>
constexpr result<memory_answers, Node> memory_answers_of(const plan<Node>& source, const BytesOf& bytes_of,
                                                         const Options& options) {
  memory_answers answers = overwrites_of(source, options.may_overwrite);
  const topology& graph = source.records();
  for (id node = 0; node < source.id_limit(); ++node) {
    if (!graph.does_users_work(node)) continue;
    std::optional<bool> said;
    if constexpr (given<decltype(options.prefilled)>) said = std::invoke(options.prefilled, source.handle_of(node));
    if (said.value_or(false) && (graph.is_owner(node) || graph.body_of(node) != none))
      return source.named({.what = fault::prefilled_body, .nodes = {node}});
    if (said ? *said : is_input(source, node)) answers.prefilled.set(node);
    if (!add_own_sizes(source, node, options, answers.results))
      return source.named({.what = fault::bad_size, .nodes = {node}});
  }
  auto sizes = planned_sizes(source, bytes_of, std::uint64_t{0}, &answers.results);
  if (!sizes) return sizes.error();
  answers.edge_bytes = std::move(*sizes);
  return answers;
}

/// Gives storage that has no size the greatest of its views'. One that has a size keeps it, since a view that repeats
/// its elements may be larger. `values` numbers the values as `bytes` does.
template <class Size>
constexpr void size_storage_by_views(const basic_plan& source, const variables& state, const auto& values,
                                     std::vector<Size>& bytes) {
  const topology& graph = source.records();
  if (graph.roles <= 1 && !graph.storage.has_views()) return;
  const adjacency made_by = group(graph.node_count(), [&](auto emit) {
    for (id number = 0; number < bytes.size(); ++number) emit(values[number].maker, number);
  });
  const std::vector<Size> said = bytes;
  for (std::size_t at = source.order().size(); at-- > 0;) {
    for (const id view : made_by[source.order()[at]]) {
      for (const id edge : state.shared_edges(source, values[view])) {
        const id shared = values.on(edge);
        if (said[shared] == 0) bytes[shared] = std::max(bytes[shared], bytes[view]);
      }
    }
  }
}

}  // namespace flowpass::detail
