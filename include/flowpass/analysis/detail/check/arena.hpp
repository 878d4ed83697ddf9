#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include <flowpass/analysis/detail/check/claims.hpp>
#include <flowpass/analysis/detail/check/ledger.hpp>
#include <flowpass/analysis/detail/check/timeline.hpp>
#include <flowpass/core/buffer.hpp>
#include <flowpass/core/callables.hpp>

namespace flowpass::detail::audit {

/// False if a block is not aligned, or runs past the capacity or the greatest address.
inline bool is_in_bounds(std::uint64_t offset, std::uint64_t size, std::uint64_t alignment,
                         std::optional<std::uint64_t> capacity) {
  const std::uint64_t limit = std::min(capacity.value_or(too_many_bytes), too_many_bytes);
  return offset % alignment == 0 && size <= limit && offset <= limit - size;
}

/// Hands out the bytes in the order of the run. It is enough that each taker is safe from the one just before it.
class arena_audit {
 public:
  arena_audit(const basic_plan& source, const numbered_run& run, const std::vector<id>& device,
              const cluster_table& clusters, const memory_answers& answers, const carrier_table& carriers)
      : graph_(source.records()),
        device_(device),
        clusters_(clusters),
        answers_(answers),
        carriers_(carriers),
        time_(source, run, run.stream.empty() ? device : run.stream, clusters, true) {}

  /// The size of the largest arena.
  result<std::uint64_t, id> run(std::vector<claim> claims, const pack_options& rules) {
    for (claim& claimed : claims) claimed.is_inner = stays_in_cluster(claimed);
    std::ranges::sort(claims, {}, [&](const claim& claimed) {
      return std::tuple(!claimed.prefilled, birth_of(claimed), claimed.made.maker, claimed.made.output);
    });
    std::map<id, ledger> arenas;
    std::uint64_t size = 0;
    for (std::size_t at = 0; at < claims.size(); ++at) {
      const claim& claimed = claims[at];
      if (!claimed.offset) return problem{.what = fault::no_offset, .nodes = {claimed.made.maker}};
      if (!is_in_bounds(*claimed.offset, claimed.size, rules.alignment, rules.capacity))
        return problem{fault::bad_offset, {claimed.made.maker}, static_cast<std::int64_t>(*claimed.offset)};
      size = std::max(size, *claimed.offset + claimed.size);
      for (const auto [owner, byte] :
           arenas[device_[claimed.made.maker]].take(*claimed.offset, *claimed.offset + claimed.size, at)) {
        faults_.push_back(
            {fault::overlap, {claims[owner].made.maker, claimed.made.maker}, static_cast<std::int64_t>(byte)});
        if (outlasts_run(claims[owner]) || claimed.prefilled) return problem(faults_.back());
        demand_gone(claims[owner], claimed);
      }
    }
    if (const std::optional<std::size_t> first = time_.first_unmet(std::move(demands_)))
      return problem(faults_[*first]);
    return size;
  }

 private:
  static bool outlasts_run(const claim& claimed) { return claimed.stays && claimed.body == none; }

  [[nodiscard]] bool stays_in_cluster(const claim& claimed) const {
    const auto is_inside = [&](id edge) { return clusters_.joins(claimed.made.maker, graph_.edges[edge].target); };
    return clusters_[claimed.made.maker] != none && !claimed.prefilled && !outlasts_run(claimed) &&
           std::ranges::all_of(claimed.edges, is_inside);
  }

  [[nodiscard]] id birth_of(const claim& claimed) const {
    const bool is_exact = claimed.is_inner || claimed.by != claimant::node;
    return is_exact ? time_.step_of(claimed.first) : time_.opening_step(claimed.first);
  }

  [[nodiscard]] bool is_in_place(const claim& old, const claim& next) const {
    if (clusters_[next.made.maker] != none && !(old.is_inner && next.is_inner)) return false;
    return next.offset == old.offset && next.exact_size <= old.exact_size;
  }

  /// True if `next` is a carrier whose first value is `old`, and may take its place.
  [[nodiscard]] bool is_carried_in_place(const claim& old, const claim& next) const {
    return next.by == claimant::carrier && is_in_place(old, next) && std::ranges::any_of(old.edges, [&](id edge) {
             return graph_.edges[edge].target == next.made.maker && graph_.ports(edge).slot() == next.made.output &&
                    answers_.may_overwrite[edge];
           });
  }

  /// True if what a body needs at its end may lie in `next`: as that output, or as a carried value that copies move.
  [[nodiscard]] bool is_handed_over(const claim& old, const claim& next) const {
    if (next.by != claimant::yield || graph_.body_of(next.first) != old.body || next.offset != old.offset) return false;
    if (is_carried(next.made.maker, next.made.output) && old.exact_size <= next.exact_size) return true;
    return std::ranges::any_of(old.edges, [&](id edge) {
      return graph_.edges[edge].target == next.made.maker && graph_.ports(edge).yields() == next.made.output;
    });
  }

  [[nodiscard]] bool is_carried(id owner, int number) const { return carriers_.contains({owner, number}); }

  /// A use in a deeper body counts as one by the owner of that.
  void demand_gone(const claim& old, const claim& next) {
    const auto demand_end_of = [&](id node) {
      const id end = old.is_inner ? time_.step_of(node) : time_.closing_step(node);
      demands_.push_back({end, birth_of(next), faults_.size() - 1});
    };
    demand_end_of(old.last);
    const bool is_carried_on = is_carried_in_place(old, next);
    bool lasts_to_end = old.stays;
    for (const id edge : old.edges) {
      const id target = graph_.edges[edge].target;
      const id user = graph_.lifted(target, old.body);
      if (user == none) {
        lasts_to_end = true;
      } else if (graph_.is_owner(user)) {
        if (!is_carried_on || target != next.made.maker || !is_carried(target, graph_.ports(edge).slot()))
          demand_end_of(user);
      } else if (user != next.made.maker || answers_.overwritten_by(edge) != next.made.output ||
                 !is_in_place(old, next)) {
        demand_end_of(user);
      }
    }
    if (lasts_to_end && !is_handed_over(old, next)) demand_end_of(graph_.bodies.list[old.body].end);
  }

  const topology& graph_;
  const std::vector<id>& device_;
  const cluster_table& clusters_;
  const memory_answers& answers_;
  const carrier_table& carriers_;
  timeline time_;
  std::vector<demand> demands_;
  std::vector<problem> faults_;
};

}  // namespace flowpass::detail::audit
