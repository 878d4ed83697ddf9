#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <flowpass/passes/detail/stages/row.hpp>

// Where transfers take no time: the cuts of one order that the fewest bytes cross, within a limit on the load.

namespace flowpass::detail {

/// A place in a row of nodes where it may be cut.
struct gap {
  id earliest_start = 0;  ///< The first gap from which a stage that ends here fits the memory.
  double cost_before = 0;
  double bytes = 0;
};

/// What some cuts are judged by: their bytes, and then how far they lie from where equal shares would put them.
struct cut_score {
  double bytes = 0;
  double offset = 0;

  [[nodiscard]] constexpr bool beats(const cut_score& other) const {
    return bytes < other.bytes || (bytes == other.bytes && offset < other.offset);
  }
};

/// For each gap, the best way to end some number of stages there, if there is one.
struct stage_row {
  std::vector<std::optional<cut_score>> scores;
  std::vector<id> starts;  ///< The gap at which the last of them starts.
};

/// Adds a stage that costs at most `limit`, and would ideally end at the cost `share`.
constexpr stage_row with_one_more_stage(const std::vector<gap>& gaps, const stage_row& before, double limit,
                                        double share, bool may_idle) {
  struct candidate {
    id start;
    cut_score score;
  };
  stage_row row{.scores = {gaps.size(), std::nullopt}, .starts = std::vector<id>(gaps.size(), 0)};
  std::vector<candidate> window;  // From `first` on, each is later and worse than the one before.
  std::size_t first = 0;
  for (id end = 1, next = 0; end < gaps.size(); ++end) {
    const double cost = gaps[end].cost_before;
    for (; next < end && (may_idle || gaps[next].cost_before < cost); ++next) {
      const std::optional<cut_score>& score = before.scores[next];
      while (score && window.size() > first && score->beats(window.back().score)) window.pop_back();
      if (score) window.push_back({.start = next, .score = *score});
    }
    const auto is_too_long = [&](id start) {
      return start < gaps[end].earliest_start || cost - gaps[start].cost_before > limit;
    };
    while (first < window.size() && is_too_long(window[first].start)) ++first;
    if (first == window.size()) continue;
    row.starts[end] = window[first].start;
    row.scores[end] = cut_score{.bytes = window[first].score.bytes + gaps[end].bytes,
                                .offset = window[first].score.offset + std::max(cost - share, share - cost)};
  }
  return row;
}

constexpr std::vector<gap> gaps_of(const unit_row& row) {
  std::vector<gap> gaps(row.size() + 1, gap{});
  std::vector<id> readers(row.problem->nets.size(), 0);
  double held = 0;
  const auto count = [&](id piece, int sign) {
    held += sign * row.held[piece];
    for (const net_pin& pin : row.pins[piece]) {
      const bool changes = sign > 0 ? readers[pin.net]++ == 0 : --readers[pin.net] == 0;
      if (changes) held += sign * row.problem->nets[pin.net].held;
    }
  };
  const std::vector<double> bytes = crossing(*row.problem, row.piece_of, row.size(), &stage_net::bytes);
  for (id end = 1, start = 0; end <= row.size(); ++end) {
    for (count(end - 1, 1); held > row.problem->memory_limit && start < end;) count(start++, -1);
    gaps[end] = {start, gaps[end - 1].cost_before + row.cost[end - 1], bytes[end]};
  }
  return gaps;
}

struct thin_cut {
  std::vector<id> stage;
  double bytes = 0;
};

/// Exactly `count` stages, none empty and none dearer than `limit`, if the row has such cuts. Unless they
/// `may_idle`, each costs something.
constexpr std::optional<thin_cut> thinnest_cut(const unit_row& units, id count, double limit, bool may_idle) {
  const std::vector<gap> gaps = gaps_of(units);
  stage_row row{.scores = {gaps.size(), std::nullopt}, .starts = {}};
  row.scores[0] = cut_score{};
  std::vector<std::vector<id>> starts;
  for (id stage = 1; stage <= count; ++stage) {
    row = with_one_more_stage(gaps, row, limit, gaps.back().cost_before / count * stage, may_idle);
    starts.push_back(row.starts);
  }
  const std::optional<cut_score> score = row.scores.back();
  if (!score) return {};
  std::vector<id> stage_of_piece(units.size(), 0);
  for (id stage = count, end = units.size(); stage-- > 0; end = starts[stage][end])
    std::fill(stage_of_piece.begin() + starts[stage][end], stage_of_piece.begin() + end, stage);
  return thin_cut{units.for_each_unit(stage_of_piece), score->bytes};
}

}  // namespace flowpass::detail
