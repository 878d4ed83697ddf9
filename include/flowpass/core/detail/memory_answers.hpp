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
  std::vector<sized_value> results = {};  ///< The outputs that have a size, though no edge carries them.
  edge_fact may_overwrite = {};
  flags prefilled = {};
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
  return source.inputs(node).empty() || !graph.edges[source.inputs(node)[0]].is_data();
}

template <class Node, class BytesOf, class Options>
constexpr result<memory_answers, Node> memory_answers_of(const plan<Node>& source, const BytesOf& bytes_of,
                                                         const Options& options) {
  memory_answers answers{.may_overwrite = ask_edges(source, options.may_overwrite, &edge_origins::at_target)};
  for (id node = 0; node < source.id_limit(); ++node) {
    if (!source.records().does_users_work(node)) continue;
    std::optional<bool> said;
    if constexpr (given<decltype(options.prefilled)>) said = std::invoke(options.prefilled, source.handle_of(node));
    if (said ? *said : is_input(source, node)) answers.prefilled.set(node);
    if constexpr (given<decltype(options.result_bytes)>) {
      if (!add_results_of(source, node, options.result_bytes, answers.results))
        return source.named({.what = fault::bad_size, .nodes = {node}});
    }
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
