#pragma once

// What each step is sure to precede, on the devices of a run.
//
// A path may leave a device and come back through any other, so an answer takes a backward sweep over the steps of all.
// To keep sweeps few and short, each answers for as many devices or tenants as fit in a row of 64 bytes, and
// covers only the steps from the first that is asked about to the last that is looked for.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <flowpass/passes/detail/allocate/tenants.hpp>

namespace flowpass::detail {

/// A row of cells for each step of a window.
template <class Cell, Cell Blank>
class step_rows {
 public:
  static constexpr id width = 64 / sizeof(Cell);

  /// The window is from `first` until just before `end`.
  constexpr void reset(id first, id end) {
    row blank{};
    blank.fill(Blank);
    first_ = first;
    rows_.assign(end - std::min(first, end), blank);
  }

  [[nodiscard]] constexpr bool covers(id step) const { return step >= first_ && step - first_ < rows_.size(); }
  [[nodiscard]] constexpr Cell at(id step, id column) const {
    return covers(step) ? rows_[step - first_][column] : Blank;
  }
  constexpr void set(id step, id column, Cell value) {
    if (covers(step)) rows_[step - first_][column] = value;
  }

  /// Merges into each row those of all the steps that follow from it.
  constexpr void sweep(const adjacency& sure, const auto& merge) {
    for (id at = count_of(rows_); at-- > 0;) {
      row merged = rows_[at];
      for (const id next : sure[first_ + at]) {
        if (!covers(next)) continue;
        const row& later = rows_[next - first_];
        for (id column = 0; column < width; ++column) merged[column] = merge(merged[column], later[column]);
      }
      rows_[at] = merged;
    }
  }

 private:
  using row = std::array<Cell, width>;

  id first_ = 0;
  std::vector<row> rows_;
};

/// The first step that uses a tenant of each device, or `none`.
constexpr std::vector<id> first_uses(std::span<const tenancy> all, const memory_model& model, const steps& run) {
  std::vector<id> first(all.size(), none);
  for (id device = 0; device < all.size(); ++device) {
    for (const tenant& occupant : all[device].tenants) {
      for (const id user : model.users[occupant.life]) first[device] = std::min(first[device], run.of[user]);
    }
  }
  return first;
}

/// The first step of a device that another step is sure to precede. Ask about one device after another.
class device_reach {
 public:
  constexpr device_reach(std::span<const tenancy> all, const memory_model& model, const steps& run,
                         const adjacency& sure)
      : sure_(sure), first_use_(first_uses(all, model, run)), steps_of_(group(model.devices, [&](auto emit) {
          for (id step = 0; step < run.size(); ++step) emit(model.device[run.node[step]], step);
        })) {}

  /// `user` uses a tenant of the device. It gives `none` if there is no such step.
  constexpr id first_after(id user, id device) {
    if (device / rows::width != batch_) load(device / rows::width);
    const std::int32_t found = rows_.at(user, device % rows::width);
    return found == INT32_MAX ? none : static_cast<id>(found);
  }

 private:
  using rows = step_rows<std::int32_t, INT32_MAX>;

  constexpr void load(id batch) {
    batch_ = batch;
    const id from = batch * rows::width;
    const id to = std::min(from + rows::width, steps_of_.size());
    id first = none;
    id end = 0;
    for (id device = from; device < to; ++device) {
      first = std::min(first, first_use_[device]);
      if (!steps_of_[device].empty()) end = std::max(end, steps_of_[device].back() + 1);
    }
    rows_.reset(first, end);
    for (id device = from; device < to; ++device) {
      for (const id step : steps_of_[device]) rows_.set(step, device - from, static_cast<std::int32_t>(step));
    }
    rows_.sweep(sure_, [](std::int32_t one, std::int32_t other) { return other < one ? other : one; });
  }

  const adjacency& sure_;
  std::vector<id> first_use_;
  adjacency steps_of_;
  id batch_ = none;
  rows rows_;
};

/// Which tenants of a device are sure to be made after a step has ended, 64 to a word. Ask about one word after
/// another.
class maker_reach {
 public:
  /// Devices with more than `most_tenants` are left out.
  constexpr maker_reach(std::span<const tenancy> all, std::size_t most_tenants, const memory_model& model,
                        const steps& run, const adjacency& sure)
      : sure_(sure), first_use_(first_uses(all, model, run)) {
    for (id device = 0; device < all.size(); ++device) {
      first_word_.push_back(count_of(words_));
      const std::span<const tenant> tenants = all[device].tenants;
      for (std::size_t at = 0; at < tenants.size() && tenants.size() <= most_tenants; at += 64)
        words_.push_back({device, tenants.subspan(at, std::min<std::size_t>(64, tenants.size() - at))});
    }
  }

  /// `user` uses a tenant of the device.
  constexpr std::uint64_t made_after(id user, id device, id word) {
    const id number = first_word_[device] + word;
    if (number != word_) turn_to(number);
    return after_.at(user, number % rows::width) & ~makes_[user];
  }

 private:
  using rows = step_rows<std::uint64_t, 0>;

  struct tenant_word {
    id device;
    std::span<const tenant> tenants;
  };

  constexpr void turn_to(id word) {
    if (word_ == none || word / rows::width != word_ / rows::width) load(word / rows::width);
    if (word_ != none) flip_makes(word_);
    flip_makes(word);
    word_ = word;
  }

  constexpr void flip_makes(id word) {
    for (id bit = 0; const tenant& occupant : words_[word].tenants) {
      if (occupant.maker != none) makes_[occupant.maker] ^= std::uint64_t{1} << bit;
      ++bit;
    }
  }

  constexpr void load(id batch) {
    const std::span<const tenant_word> rest = std::span(words_).subspan(std::size_t{batch} * rows::width);
    const std::span<const tenant_word> words = rest.first(std::min<std::size_t>(rows::width, rest.size()));
    id first = none;
    id end = 0;
    for (const tenant_word& word : words) {
      first = std::min(first, first_use_[word.device]);
      for (const tenant& occupant : word.tenants) end = std::max(end, occupant.maker == none ? 0 : occupant.maker + 1);
    }
    after_.reset(first, end);
    for (id column = 0; column < words.size(); ++column) {
      for (id bit = 0; const tenant& occupant : words[column].tenants)
        after_.set(occupant.maker, column, after_.at(occupant.maker, column) | (std::uint64_t{1} << bit++));
    }
    after_.sweep(sure_, std::bit_or<std::uint64_t>{});
  }

  const adjacency& sure_;
  std::vector<id> first_use_;
  std::vector<id> first_word_;  ///< For each device.
  std::vector<tenant_word> words_;
  rows after_;  ///< What each step makes, and those that follow from it.
  id word_ = none;
  std::vector<std::uint64_t> makes_ = zeros<std::uint64_t>(sure_.size());  ///< For each step, its bits in `word_`.
};

}  // namespace flowpass::detail
