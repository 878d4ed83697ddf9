#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/core/rewriter.hpp>
#include <flowpass/detail/outlet_table.hpp>

namespace flowpass::detail {

/// An edge that a rewrite would add.
struct new_edge {
  id source = none;
  id target = none;
  edge_ports ports = {};
  edge_origins origins = {};
};

/// Counts the transfers between devices. It catches up with the rewriter's edits when it is asked.
class transfer_ledger {
 public:
  constexpr transfer_ledger(const basic_rewriter& edit, const sites& where)
      : edit_(edit), graph_(edit.records()), where_(where) {}

  /// How many edges share the transfer of an edge between devices.
  constexpr int sharers(id edge) {
    catch_up();
    const edge_record& it = graph_.edges[edge];
    return sharers_[transfers_.find(it.source, graph_.ports(edge).output, where_.device(it.target))];
  }

  /// True if with `added` in place of `removed`, some device would send or receive more transfers. Counting them all
  /// together would trade cheap ones within a machine for dear ones between machines.
  constexpr bool would_grow(std::span<const id> removed, std::span<const new_edge> added) {
    before_.clear();
    for (const new_edge& edge : added) {
      const id from = where_.device(edge.source);
      const id to = where_.device(edge.target);
      if (from == to) continue;
      catch_up();
      for (const id end : {2 * from, (2 * to) + 1}) before_.push_back({end, load(end)});
    }
    if (before_.empty()) return false;
    const auto exchange = [&](int step) {
      for (const id edge : removed) share(edge, -step);
      for (const new_edge& edge : added) share(edge.source, edge.ports.output, edge.target, step);
    };
    exchange(1);
    const bool more = std::ranges::any_of(before_, [&](const tuple_key& it) { return load(it.a) > it.b; });
    exchange(-1);
    return more;
  }

 private:
  constexpr void catch_up() {
    const std::span<const id> removals = edit_.removals();
    if (removals.size() - seen_removals_ > graph_.edge_count() / 2) forget();  // Those that are left are fewer.
    for (; seen_removals_ < removals.size(); ++seen_removals_) {
      if (removals[seen_removals_] < seen_edges_) share(removals[seen_removals_], -1);
    }
    for (; seen_edges_ < graph_.edge_count(); ++seen_edges_) {
      if (graph_.edges[seen_edges_].live()) share(seen_edges_, 1);
    }
  }

  constexpr void forget() {
    reset(sharers_, sharers_.size());
    loads_.clear();
    seen_edges_ = 0;
    seen_removals_ = edit_.removals().size();
  }

  /// How many transfers device d sends, at 2d, or receives, at 2d + 1.
  constexpr id& load(id end) {
    if (end >= loads_.size()) loads_.resize(std::size_t{end} + 1, 0);
    return loads_[end];
  }

  [[gnu::always_inline]] constexpr void share(id edge, int step) {
    share(graph_.edges[edge].source, graph_.ports(edge).output, graph_.edges[edge].target, step);
  }

  /// Counts an edge in or out of its transfer.
  [[gnu::always_inline]] constexpr void share(id source, int output, id target, int step) {
    if (where_.device(source) == where_.device(target)) return;
    const id transfer = transfers_.intern(source, output, where_.device(target));
    if (transfer == sharers_.size()) sharers_.push_back(0);
    int& edges = sharers_[transfer];
    edges += step;
    if (edges != 0 && edges != step) return;
    load(2 * where_.device(source)) += static_cast<id>(step);
    load((2 * where_.device(target)) + 1) += static_cast<id>(step);
  }

  const basic_rewriter& edit_;
  const topology& graph_;
  const sites& where_;
  outlet_table transfers_;
  std::vector<int> sharers_;  ///< For each transfer.
  std::vector<id> loads_;
  std::vector<tuple_key> before_;  ///< Some ends, each with its load.
  id seen_edges_ = 0;
  std::size_t seen_removals_ = 0;
};

/// What the parts of `optimize` work on.
struct workbench {
  basic_rewriter& edit;
  const sites& where;
  const topology& graph = edit.records();
  transfer_ledger transfers{edit, where};

  /// Repeats `round` until it changes nothing.
  constexpr void settle(const auto& round) const {
    for (std::size_t edits = none; std::exchange(edits, edit.edit_count()) != edit.edit_count();) round();
  }
};

}  // namespace flowpass::detail
