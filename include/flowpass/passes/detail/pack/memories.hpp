#pragma once

// The user's buffers, one memory at a time.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/pack/packer.hpp>

namespace flowpass::detail {

/// Two fixed buffers that share a byte while both are alive.
constexpr std::optional<problem> find_fixed_overlap(const std::vector<buffer>& buffers,
                                                    const std::vector<offset_rule>& rules) {
  std::vector<id> by_start;
  for (id at = 0; at < rules.size(); ++at) {
    if (rules[at].is_fixed() && buffers[at].takes_room()) by_start.push_back(at);
  }
  std::ranges::sort(by_start, {}, [&](id at) { return std::pair(buffers[at].lower, at); });
  std::vector<id> holders;  // By offset. They share no byte, and some may have ended.
  for (const id next : by_start) {
    const extent from = rules[next].fixed;
    const auto is_below = [&](id holder) { return rules[holder].fixed + buffers[holder].size <= from; };
    const auto first = std::partition_point(holders.begin(), holders.end(), is_below);
    auto last = first;
    for (; last != holders.end() && rules[*last].fixed < from + buffers[next].size; ++last) {
      if (buffers[*last].upper > buffers[next].lower)
        return problem{fault::overlap, {*last, next}, std::max(from, rules[*last].fixed)};
    }
    holders.insert(holders.erase(first, last), next);
  }
  return {};
}

/// Offsets within the capacity, or why there are none.
constexpr result<packed, id> pack_memory(const std::vector<buffer>& buffers, const std::vector<offset_rule>& rules,
                                         std::optional<std::uint64_t> capacity, const search_effort& asked) {
  for (id at = 0; at < rules.size(); ++at) {
    const offset_rule& rule = rules[at];
    if (!rule.is_fixed()) continue;
    const bool sticks_out =
        capacity && buffers[at].takes_room() && std::cmp_greater(rule.fixed + buffers[at].size, *capacity);
    if (sticks_out || rule.fixed % rule.alignment != 0) return problem{fault::bad_offset, {at}, rule.fixed};
  }
  if (const std::optional<problem> found = find_fixed_overlap(buffers, rules)) return *found;
  packed made = pack_buffers(buffers, capacity, asked, rules);
  if (capacity && std::cmp_greater(made.height, *capacity)) return misfit(buffers, made, *capacity);
  return made;
}

/// The same for some of the buffers. The culprits are positions among them all.
constexpr result<packed, id> pack_members(const buffer_list& all, std::span<const id> members,
                                          std::optional<std::uint64_t> capacity, const search_effort& asked) {
  if (all.terms.empty()) return pack_memory(all.buffers, {}, capacity, asked);
  std::vector<buffer> buffers;
  std::vector<offset_rule> rules;
  buffers.reserve(members.size());
  rules.reserve(members.size());
  for (const id at : members) {
    buffers.push_back(all.buffers[at]);
    rules.push_back({all.terms[at].alignment, all.terms[at].fixed});
  }
  auto made = pack_memory(buffers, rules, capacity, asked);
  if (made) return made;
  problem why = made.error();
  for (id& culprit : why.nodes) culprit = members[culprit];
  return why;
}

/// The effort for `count` of `total` buffers, after the first `before`. All memories together take no more steps than
/// one with all the buffers would.
constexpr search_effort effort_for_part(const pack_options& options, id before, id count, id total) {
  if (count == 0 || count == total) return {options.effort, options.progress};
  const double share = 1.0 * count / total;
  const double afforded = share * usual_pack_steps(total) / usual_pack_steps(count);
  return {options.effort * std::min(afforded, 1.0), options.progress, 1.0 * before / total, share};
}

}  // namespace flowpass::detail
