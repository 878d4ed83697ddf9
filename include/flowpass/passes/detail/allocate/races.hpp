#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/allocate/reach.hpp>
#include <flowpass/passes/detail/pack/packer.hpp>

namespace flowpass::detail {

/// One bit for each pair of tenants: whether they may be alive together.
class race_table {
 public:
  /// The table is made only for as many as this, which take 8 MB.
  static constexpr std::size_t most_tenants = 8192;

  constexpr race_table(const tenancy& own, id device, const memory_model& model, const steps& run, maker_reach& reach)
      : words_((own.tenants.size() + 63) / 64), apart_(words_ * own.tenants.size(), 0) {
    for (id word = 0; word < words_; ++word) {
      for (id old = 0; const tenant& occupant : own.tenants) {
        std::uint64_t later = model.stays[occupant.life] ? 0 : ~std::uint64_t{0};
        for (const id user : model.users[occupant.life]) later &= reach.made_after(run.of[user], device, word);
        note_apart(old++, word, later);
      }
    }
    for (id heir = 0; heir < own.tenants.size(); ++heir) {
      if (own.tenants[heir].is_heir) note_apart(heir - 1, heir / 64, std::uint64_t{1} << (heir % 64));
    }
  }

  [[nodiscard]] constexpr bool race(id one, id other) const {
    return ((apart_[(one * words_) + (other / 64)] >> (other % 64)) & 1U) == 0;
  }

 private:
  constexpr void note_apart(id old, std::size_t word, std::uint64_t later) {
    apart_[(old * words_) + word] |= later;
    for (; later != 0; later &= later - 1) {
      const std::size_t other = (64 * word) + static_cast<std::size_t>(std::countr_zero(later));
      apart_[(other * words_) + (old / 64)] |= std::uint64_t{1} << (old % 64);
    }
  }

  std::size_t words_;
  std::vector<std::uint64_t> apart_;
};

/// First fit, again and again, each time with a few tenants moved forward: mostly those that ended highest.
class race_packer {
 public:
  constexpr race_packer(const tenancy& own, const race_table& races)
      : tenants_(own.tenants), buffers_(own.buffers), races_(races), order_(by_falling_size(own.buffers)) {
    placed_.reserve(tenants_.size());
    std::erase_if(order_, [&](id number) { return tenants_[number].is_heir; });
  }

  /// `goal` is a height that is good enough.
  constexpr packed run(extent goal, const search_effort& asked) && {
    const auto count = static_cast<double>(order_.size());
    step_budget budget(usual_steps(count), asked);
    packed best{.height = sky, .bound = heavy_clique()};
    std::vector<id> kept = order_;
    std::vector<id> tried;
    extent current = sky;
    for (id unchanged = 0;; budget.spend((count * (count + steps_per_tenant)) - (1.0 * unchanged * unchanged))) {
      const extent height = fit_from(unchanged);
      if (height < best.height) {
        best.offsets = offsets_;
        best.height = height;
      }
      if (best.height <= std::max(goal, best.bound) || budget.is_spent()) return best;
      tried = order_;
      if (static_cast<double>(height) <= static_cast<double>(current) * (1 + (most_setback * random_.fraction()))) {
        current = height;
        kept = order_;
      }
      order_ = kept;
      shake(best.height);
      unchanged = static_cast<id>(std::mismatch(order_.begin(), order_.end(), tried.begin()).first - order_.begin());
    }
  }

 private:
  static constexpr double most_setback = 0.002;  ///< How much higher an order may end, and still be kept.
  static constexpr double steps_per_tenant = 100;

  /// Few tenants have few orders that differ, so the number of tries grows with theirs, up to a limit.
  static constexpr double usual_steps(double count) {
    constexpr double per_triple = 50;
    constexpr double per_pair = 1e4;
    constexpr double most = 5e8;
    return std::min({per_triple * count * count * count, per_pair * count * count, most});
  }

  struct placed_tenant {
    extent from;
    extent to;
    id number;
    id founder;  ///< The tenant whose heir it is, or itself.
  };

  /// The bytes of some tenants that may all be alive at once.
  [[nodiscard]] constexpr extent heavy_clique() const {
    extent most = 0;
    std::vector<id> clique;
    for (std::size_t seed = 0; seed < order_.size(); seed += 1 + (order_.size() / 16)) {
      clique.assign(1, order_[seed]);
      extent bytes = buffers_[order_[seed]].size;
      for (const id candidate : order_) {
        if (candidate == clique[0] ||
            !std::ranges::all_of(clique, [&](id other) { return races_.race(candidate, other); }))
          continue;
        bytes += buffers_[clique.emplace_back(candidate)].size;
      }
      most = std::max(most, bytes);
    }
    return most;
  }

  [[nodiscard]] constexpr extent lowest_gap(id number, extent offset) const {
    const extent size = buffers_[number].size;
    for (const placed_tenant& other : placed_) {
      if (other.from >= offset + size) break;
      offset = std::max(offset, races_.race(number, other.number) ? other.to : 0);
    }
    return offset;
  }

  /// Finds the lowest offset that suits a tenant and all its heirs.
  constexpr void settle(id founder) {
    id count = 1;
    while (founder + count < tenants_.size() && tenants_[founder + count].is_heir) ++count;
    extent offset = 0;
    for (id turn = 0, agreed = 0; agreed < count; turn = (turn + 1) % count) {
      const extent gap = lowest_gap(founder + turn, offset);
      agreed = gap == offset ? agreed + 1 : 1;
      offset = gap;
    }
    const auto is_lower = [&](const placed_tenant& other) { return other.from <= offset; };
    for (id number = founder; number < founder + count; ++number) {
      offsets_[number] = offset;
      placed_.insert(std::partition_point(placed_.begin(), placed_.end(), is_lower),
                     {offset, offset + buffers_[number].size, number, founder});
    }
  }

  /// The tenants before `first` keep their offsets.
  constexpr extent fit_from(id first) {
    for (id at = 0; at < order_.size(); ++at) turn_[order_[at]] = at;
    std::erase_if(placed_, [&](const placed_tenant& placed) { return turn_[placed.founder] >= first; });
    for (const id founder : std::span(order_).subspan(first)) settle(founder);
    return std::ranges::max(placed_, {}, &placed_tenant::to).to;
  }

  constexpr void shake(extent best_height) {
    highest_.clear();
    for (const placed_tenant& placed : placed_) {
      if (placed.to >= best_height) highest_.push_back(placed.founder);
    }
    for (id moves = 1 + random_.below(3); moves > 0; --moves) {
      const auto at = std::find(order_.begin(), order_.end(), random_.pick(random_.one_in(2) ? highest_ : order_));
      std::rotate(order_.begin() + random_.below(static_cast<std::size_t>(at - order_.begin()) + 1), at, at + 1);
    }
  }

  const std::vector<tenant>& tenants_;
  const std::vector<buffer>& buffers_;
  const race_table& races_;
  std::vector<id> order_;
  std::vector<extent> offsets_ = std::vector<extent>(buffers_.size(), 0);
  std::vector<placed_tenant> placed_;              ///< By offset.
  std::vector<id> turn_ = zeros(buffers_.size());  ///< Where each founder stands in `order_`.
  std::vector<id> highest_;
  random_source random_;
};

}  // namespace flowpass::detail
