#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/core/detail/launches/numbered_run.hpp>
#include <flowpass/detail/entry.hpp>
#include <flowpass/passes/allocate/allocation.hpp>
#include <flowpass/passes/detail/memory/question.hpp>

namespace flowpass::detail {

/// An `allocation` in ids.
struct found_allocation {
  std::uint64_t size = 0;
  std::uint64_t lower_bound = 0;
  std::vector<arena<id>> arenas = {};
  std::vector<block<id>> blocks = {};
  id step_count = 0;
  std::vector<id> without_room = {};
  output_numbers outputs = {};
  std::vector<id> block_of_output = {};
  std::vector<body_copy<id>> copies = {};
};

/// Without a `run`, for program order.
FLOWPASS_ENTRY result<found_allocation, id> find_allocation(const basic_plan& source, const memory_question& question,
                                                            std::optional<numbered_run> run);

template <class Node>
constexpr allocation<Node> allocation_of(const plan<Node>& source, found_allocation found) {
  allocation<Node> made{found.size,
                        found.lower_bound,
                        {},
                        {},
                        found.step_count,
                        {},
                        access::handles(source),
                        std::move(found.outputs),
                        std::move(found.block_of_output)};
  made.arenas.reserve(found.arenas.size());
  for (const auto& [beside, size, lower_bound, peak, peak_step] : found.arenas)
    made.arenas.push_back({source.handle_of(beside), size, lower_bound, peak, peak_step});
  made.blocks.reserve(found.blocks.size());
  for (const block<id>& room : found.blocks) {
    made.blocks.push_back({source.handle_of(room.maker), room.id, room.output, room.arena, room.offset, room.size,
                           room.lower, room.upper});
  }
  for (const id node : found.without_room) made.without_room.push_back(source.handle_of(node));
  for (const body_copy<id>& copy : found.copies) {
    made.copies.push_back({source.handle_of(copy.owner), copy.body, copy.when, copy.output,
                           source.handle_of(copy.source), copy.source_output, copy.from, copy.to, copy.size,
                           copy.gathers, copy.source});
  }
  return made;
}

}  // namespace flowpass::detail
