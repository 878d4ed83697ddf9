#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include <flowpass/analysis/detail/check/ledger.hpp>
#include <flowpass/analysis/detail/check/storages.hpp>
#include <flowpass/analysis/detail/check/timeline.hpp>
#include <flowpass/core/buffer.hpp>
#include <flowpass/core/callables.hpp>

namespace flowpass::detail::audit {

/// One storage, where the user has put it.
struct claim {
  value made;
  std::uint64_t exact_size = 0;
  std::uint64_t size = 0;  ///< Rounded up to the alignment.
  std::optional<std::uint64_t> offset = {};
  bool prefilled = false;
  std::vector<id> edges = {};
  bool stays = false;
  bool is_inner = false;  ///< Only members of its maker's cluster know of it.
};

/// False if a block is not aligned, or runs past the capacity or the greatest address.
inline bool is_in_bounds(std::uint64_t offset, std::uint64_t size, const pack_options& rules) {
  const std::uint64_t limit = std::min(rules.capacity.value_or(too_many_bytes), too_many_bytes);
  return offset % rules.alignment == 0 && size <= limit && offset <= limit - size;
}

/// Hands out the bytes in the order of the run. It is enough that each taker is safe from the one just before it.
class arena_audit {
 public:
  arena_audit(const basic_plan& source, const numbered_run& run, const std::vector<id>& device,
              const cluster_table& clusters, edge_fact may_overwrite)
      : graph_(source.records()),
        device_(device),
        clusters_(clusters),
        may_overwrite_(std::move(may_overwrite)),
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
      if (!is_in_bounds(*claimed.offset, claimed.size, rules))
        return problem{fault::bad_offset, {claimed.made.maker}, static_cast<std::int64_t>(*claimed.offset)};
      size = std::max(size, *claimed.offset + claimed.size);
      for (const auto [owner, byte] :
           arenas[device_[claimed.made.maker]].take(*claimed.offset, *claimed.offset + claimed.size, at)) {
        faults_.push_back(
            {fault::overlap, {claims[owner].made.maker, claimed.made.maker}, static_cast<std::int64_t>(byte)});
        if (claims[owner].stays || claimed.prefilled) return problem(faults_.back());
        demand_gone(claims[owner], claimed);
      }
    }
    if (const std::optional<std::size_t> first = time_.first_unmet(std::move(demands_)))
      return problem(faults_[*first]);
    return size;
  }

 private:
  [[nodiscard]] bool stays_in_cluster(const claim& claimed) const {
    const auto is_inside = [&](id edge) { return clusters_.joins(claimed.made.maker, graph_.edges[edge].target); };
    return clusters_[claimed.made.maker] != none && !claimed.prefilled && !claimed.stays &&
           std::ranges::all_of(claimed.edges, is_inside);
  }

  [[nodiscard]] id birth_of(const claim& claimed) const {
    return claimed.is_inner ? time_.step_of(claimed.made.maker) : time_.opening_step(claimed.made.maker);
  }

  [[nodiscard]] bool is_in_place(const claim& old, const claim& next) const {
    if (clusters_[next.made.maker] != none && !(old.is_inner && next.is_inner)) return false;
    return next.made.output == 0 && next.offset == old.offset && next.exact_size <= old.exact_size;
  }

  void demand_gone(const claim& old, const claim& next) {
    const auto demand_end_of = [&](id node) {
      const id end = old.is_inner ? time_.step_of(node) : time_.closing_step(node);
      demands_.push_back({end, birth_of(next), faults_.size() - 1});
    };
    demand_end_of(old.made.maker);
    for (const id edge : old.edges) {
      const id user = graph_.edges[edge].target;
      if (user != next.made.maker || !may_overwrite_[edge] || !is_in_place(old, next)) demand_end_of(user);
    }
  }

  const topology& graph_;
  const std::vector<id>& device_;
  const cluster_table& clusters_;
  edge_fact may_overwrite_;
  timeline time_;
  std::vector<demand> demands_;
  std::vector<problem> faults_;
};

}  // namespace flowpass::detail::audit
