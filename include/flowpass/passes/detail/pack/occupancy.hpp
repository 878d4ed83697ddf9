#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include <flowpass/passes/detail/pack/rules.hpp>

namespace flowpass::detail {

/// Which addresses are taken when. It is a segment tree over the sections, whose nodes hold sorted runs of addresses.
class occupancy {
  /// Visits the greatest nodes that `piece` covers, and those above them. It stands before its callers, or clang could
  /// not evaluate them at compile time.
  constexpr void each_node(const slab& piece, const auto& visit) {
    const id left = leaves_ + piece.lower;
    const id right = leaves_ + piece.upper;
    for (id first = left, last = right; first < last; first /= 2, last /= 2) {
      if (first % 2 == 1) visit(first++, true);
      if (last % 2 == 1) visit(--last, true);
    }
    for (id width = 2; width <= leaves_; width *= 2) {
      const bool left_is_cut = left % width != 0;
      if (left_is_cut) visit(left / width, false);
      if (right % width != 0 && (!left_is_cut || left / width != right / width)) visit(right / width, false);
      steps += 4;
    }
  }

 public:
  constexpr explicit occupancy(id sections)
      : leaves_(std::bit_ceil(sections)), throughout_(2 * std::size_t{leaves_}, runs{}), somewhere_(throughout_) {}

  constexpr void take(const slab& piece, extent offset) {
    each_node(piece, [&](id node, bool is_covered) {
      add(somewhere_[node], {offset, offset + piece.size});
      if (is_covered && node < leaves_) add(throughout_[node], {offset, offset + piece.size});
    });
  }

  /// The lowest gap that holds `piece`, or with `tightest` the smallest. After `patience` steps it settles for the best
  /// so far, or if there is none, skips to some higher address at random.
  constexpr extent find_room(const slab& piece, extent alignment, bool tightest, std::uint64_t patience) {
    const extent top = aligned_up(open_cursors(piece), alignment);
    extent best = top;
    extent least = sky;
    std::uint64_t last_step = steps + patience;
    for (extent offset = 0; offset < top && least > piece.size;) {
      if (steps > last_step && least != sky) break;
      if (steps > last_step) {
        skip_to(offset += static_cast<extent>(random_.fraction() * static_cast<double>(top - offset)));
        last_step = steps + (patience / 2);
      }
      offset = aligned_up(offset, alignment);
      const extent tried = offset;
      const extent ceiling = step_over(offset, piece.size);
      if (offset != tried) continue;
      if (!tightest) return offset;
      if (ceiling - offset < least) {
        least = ceiling - offset;
        best = offset;
      }
      offset = ceiling;
    }
    return best;
  }

  std::uint64_t steps = 0;

 private:
  using runs = std::vector<address_run>;

  struct cursor {
    const address_run* at;
    const address_run* end;
  };

  /// Returns the highest address that is taken while `piece` is alive.
  constexpr extent open_cursors(const slab& piece) {
    cursors_.clear();
    extent top = 0;
    each_node(piece, [&](id node, bool is_covered) {
      const runs& list = is_covered ? somewhere_[node] : throughout_[node];
      if (list.empty()) return;
      cursors_.push_back({list.data(), list.data() + list.size()});
      top = std::max(top, list.back().to);
    });
    return top;
  }

  constexpr void skip_to(extent offset) {
    for (auto& [at, end] : cursors_)
      at = std::partition_point(at, end, [&](const address_run& taken) { return taken.to <= offset; });
  }

  /// Raises `offset` past the runs that are in the way of `size` bytes, and returns where the next run starts.
  constexpr extent step_over(extent& offset, extent size) {
    extent ceiling = sky;
    std::uint64_t count = cursors_.size();
    for (auto& [at, end] : cursors_) {
      for (; at != end && at->from < offset + size; ++at, ++count) offset = std::max(offset, at->to);
      if (at != end) ceiling = std::min(ceiling, at->from);
    }
    steps += count;
    return ceiling;
  }

  static constexpr void add(runs& list, address_run added) {
    const auto first =
        std::partition_point(list.begin(), list.end(), [&](const address_run& taken) { return taken.to < added.from; });
    auto last = first;
    for (; last != list.end() && last->from <= added.to; ++last)
      added = {std::min(added.from, last->from), std::max(added.to, last->to)};
    if (first == last) {
      list.insert(first, added);
    } else {
      *first = added;
      list.erase(first + 1, last);
    }
  }

  id leaves_;
  std::vector<runs> throughout_;  ///< Taken by the buffers that cover a node, and not its parent.
  std::vector<runs> somewhere_;   ///< Those, and the same of every node below.
  std::vector<cursor> cursors_;
  random_source random_;
};

}  // namespace flowpass::detail
