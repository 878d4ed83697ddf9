#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <flowpass/core/buffer.hpp>
#include <flowpass/core/detail/launches/numbered_run.hpp>
#include <flowpass/core/detail/memory_answers.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail::audit {

/// One of `allocation::copies`.
struct listed_copy {
  id owner = none;
  int body = 0;
  bool is_entry = false;
  int output = 0;
  std::optional<std::uint64_t> from = {};
  std::uint64_t to = 0;
  std::uint64_t size = 0;
  bool gathers = false;
};

struct arena_question {
  memory_answers answers;
  sites where;
  pack_options rules;
  /// Not a table, because only the check finds out which outputs make storage, and the user need know no others.
  std::function<std::optional<std::uint64_t>(value)> offset_of;
  std::optional<std::vector<listed_copy>> copies;  ///< Empty where only the offsets are given.
};

FLOWPASS_RUN_TIME_ENTRY result<std::size_t, id> judge_order(const basic_plan& source, numbered_run run,
                                                            const sites& where);
FLOWPASS_RUN_TIME_ENTRY result<std::uint64_t, id> judge_arena(const basic_plan& source, numbered_run run,
                                                              const arena_question& question);
FLOWPASS_RUN_TIME_ENTRY result<std::uint64_t, std::size_t> judge_packing(const buffer_list& asked,
                                                                         std::span<const std::uint64_t> offsets,
                                                                         const pack_options& options);

}  // namespace flowpass::detail::audit
