#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/buffer.hpp>
#include <flowpass/core/detail/brackets.hpp>
#include <flowpass/core/detail/frame_table.hpp>
#include <flowpass/core/detail/memory_answers.hpp>

namespace flowpass::detail {

/// All that the user says to the passes for memory, in numbers.
struct memory_question {
  memory_answers answers;
  sites where;
  std::uint64_t alignment = 1;
  std::optional<std::uint64_t> capacity = {};
  search_effort effort = {};
};

template <class Node, class BytesOf, class Options>
constexpr result<memory_question, Node> memory_question_of(const plan<Node>& source, const BytesOf& bytes_of,
                                                           const Options& options) {
  if (!is_alignment(options.alignment)) return error<Node>{.what = fault::bad_alignment};
  if (const std::optional<problem> found = find_loop(source.records())) return source.named(*found);
  auto answers = memory_answers_of(source, bytes_of, options);
  if (!answers) return answers.error();
  return memory_question{.answers = std::move(*answers),
                         .where = sites(source, options.device_of, options.cluster_of),
                         .alignment = options.alignment,
                         .capacity = options.capacity,
                         .effort = {options.effort, options.progress}};
}

}  // namespace flowpass::detail
