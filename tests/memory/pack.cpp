#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <flowpass/analysis/check.hpp>
#include <flowpass/io/messages.hpp>
#include <flowpass/passes/pack.hpp>

#include "support/catch.hpp"

namespace {

using buffers = std::vector<flowpass::buffer>;

/// Some order of the buffers, each dropped on those before it, gives the least arena.
std::uint64_t least_arena(const buffers& all) {
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::int64_t least = INT64_MAX;
  do {
    std::array<std::int64_t, 16> floor{};
    for (const std::size_t at : order) {
      std::int64_t* const first = floor.data() + all[at].lower;
      std::int64_t* const last = floor.data() + all[at].upper;
      std::fill(first, last, *std::max_element(first, last) + all[at].size);
    }
    least = std::min(least, std::ranges::max(floor));
  } while (std::next_permutation(order.begin(), order.end()));
  return static_cast<std::uint64_t>(least);
}

/// Fills each step up to the same load, so that a good packing leaves no gap.
buffers evenly_loaded(std::mt19937& random, std::int64_t load, std::int64_t steps, std::int64_t longest) {
  buffers all;
  for (std::int64_t step = 0; step < steps; ++step) {
    std::int64_t room = load;
    for (const flowpass::buffer& it : all) room -= it.upper > step ? it.size : 0;
    for (; room > 0; room -= all.back().size) {
      const std::int64_t size = std::min(room, 1 + static_cast<std::int64_t>(random() % 4));
      all.push_back({step, std::min(steps, step + 1 + static_cast<std::int64_t>(random() % longest)), size});
    }
  }
  return all;
}

}  // namespace

TEST_CASE("pack refuses what cannot fit, and bad buffers, by their positions") {
  const auto words = [](const buffers& all, const flowpass::pack_options& options = {}) {
    return flowpass::message(flowpass::pack(all, options).error());
  };
  CHECK(words({{0, 2, 3}, {1, 3, 3}}, {.capacity = 5}) ==
        "the capacity is too small: 6 bytes are alive at step 1, in '0', '1'");
  CHECK(words({{0, 1, 1}, {2, 1, 1}}) == "buffer '1' ends before it starts, or its size is negative");
  CHECK(words({{0, 1, -1}}) == "buffer '0' ends before it starts, or its size is negative");
  CHECK(words({{0, 1, INT64_MAX / 3}, {1, 2, INT64_MAX / 3}}) == "with '1' the sizes add up to 2^62 bytes or more");
}

TEST_CASE("pack takes any members of any integer type, and aligns them") {
  struct tensor {
    short lower;
    std::uint64_t upper;
    unsigned size;
  };
  const std::vector<tensor> all{{-5, UINT64_MAX, 3}, {0, 1, 17}, {1, 2, 16}, {1, 1, 99}, {0, 9, 0}};
  const flowpass::packing made = flowpass::pack(all, {.alignment = 16}).value();
  CHECK(made.offsets == std::vector<std::uint64_t>{32, 0, 0, 0, 0});
  CHECK(made.size == 48);
  CHECK(flowpass::pack(buffers{}).value().size == 0);
}

TEST_CASE("check_packing names two buffers that share a byte") {
  const buffers all{{0, 2, 3}, {1, 3, 3}, {2, 3, 3}};
  CHECK(flowpass::check_packing(all, std::vector<std::uint64_t>{0, 3, 0}).value() == 6);
  CHECK(flowpass::message(flowpass::check_packing(all, std::vector<std::uint64_t>{0, 3, 1}).error()) ==
        "'1' and '2' may be alive together, and share the byte at 3");
}

TEST_CASE("pack finds the least arena of tiny sets, and proves that none is smaller") {
  std::mt19937 random(1);
  int beyond_greedy = 0;
  for (int found = 0; found < 150;) {
    const buffers all = evenly_loaded(random, 5 + (found % 3), 5, 3);
    if (all.size() > 7) continue;
    CAPTURE(found);
    const std::uint64_t least = least_arena(all);
    const flowpass::packing made = flowpass::pack(all).value();
    REQUIRE(flowpass::check_packing(all, made.offsets).value() == least);
    REQUIRE(made.lower_bound == least);
    beyond_greedy += flowpass::pack(all, {.effort = 0}).value().size > least ? 1 : 0;
    ++found;
  }
  CHECK(beyond_greedy > 10);
}

TEST_CASE("with a capacity, pack tells a proof from running out of steps") {
  // At each end two buffers of 2 part the arena in halves, which the middle cannot keep to.
  const buffers all{{0, 1, 2}, {0, 2, 2}, {1, 4, 1}, {1, 3, 1}, {2, 4, 1}, {2, 3, 1}, {3, 5, 2}, {4, 5, 2}};
  CHECK(least_arena(all) == flowpass::pack(all).value().size);
  CHECK(least_arena(all) == 5);
  CHECK(flowpass::pack(all, {.capacity = 4}).error().what == flowpass::fault::no_packing);
  CHECK(flowpass::pack(all, {.capacity = 4, .effort = 0}).error().what == flowpass::fault::out_of_steps);
}

TEST_CASE("pack reports its progress, and fits more buffers than it searches") {
  static std::vector<double> reports;
  std::mt19937 random(2);
  const buffers all = evenly_loaded(random, 40, 500, 9);
  REQUIRE(all.size() > 1200);
  const auto made =
      flowpass::pack(all, {.effort = 0.01, .progress = [](double done) { reports.push_back(done); }}).value();
  CHECK(flowpass::check_packing(all, made.offsets).value() == made.size);
  CHECK(made.size <= flowpass::pack(all, {.effort = 0}).value().size);
  REQUIRE(reports.size() > 10);
  CHECK((std::ranges::is_sorted(reports) && reports.back() < 1));
}

namespace {

using requests = std::vector<flowpass::buffer_request>;

/// Tries every offset below `size` for each buffer in turn.
bool fits_in(const requests& all, std::int64_t size) {
  std::vector<std::int64_t> offsets{-1};
  const auto is_clear = [&](const flowpass::buffer_request& last) {
    for (std::size_t at = 0; at + 1 < offsets.size(); ++at) {
      if (all[at].lower < last.upper && last.lower < all[at].upper && offsets[at] < offsets.back() + last.size &&
          offsets.back() < offsets[at] + all[at].size)
        return false;
    }
    return true;
  };
  while (!offsets.empty() && offsets.size() <= all.size()) {
    const flowpass::buffer_request& last = all[offsets.size() - 1];
    const auto offset = static_cast<std::uint64_t>(++offsets.back());
    if (offsets.back() + last.size > size) {
      offsets.pop_back();
    } else if (offset % last.alignment == 0 && last.fixed_offset.value_or(offset) == offset && is_clear(last)) {
      offsets.push_back(-1);
    }
  }
  return !offsets.empty();
}

/// Each alignment is `grid` times a number up to 4. One in `rarity` is fixed, on top of those that were before it.
requests random_requests(std::mt19937& random, int count, unsigned steps, std::uint64_t grid, unsigned rarity) {
  requests all(count);
  std::uint64_t top = 0;
  for (flowpass::buffer_request& item : all) {
    item.lower = static_cast<std::int64_t>(random() % steps);
    item.upper = item.lower + 1 + static_cast<std::int64_t>(random() % 3);
    item.size = 1 + static_cast<std::int64_t>(random() % 6);
    item.alignment = grid * (1 + (random() % 4));
    if (random() % rarity != 0) continue;
    item.fixed_offset = ((top / item.alignment) + 1) * item.alignment;
    top = *item.fixed_offset + static_cast<std::uint64_t>(item.size);
  }
  return all;
}

}  // namespace

TEST_CASE("with alignments and fixed offsets, pack finds the least arena of tiny sets and proves it") {
  std::mt19937 random(3);
  int beyond_greedy = 0;
  for (int round = 0; round < 200; ++round) {
    CAPTURE(round);
    const requests all = random_requests(random, 3 + (round % 4), 4, round % 3 == 0 ? 2 : 1, 6);
    const flowpass::packing made = flowpass::pack(all).value();
    REQUIRE(flowpass::check_packing(all, made.offsets).value() == made.size);
    REQUIRE(fits_in(all, static_cast<std::int64_t>(made.size)));
    REQUIRE(!fits_in(all, static_cast<std::int64_t>(made.size) - 1));
    REQUIRE(made.lower_bound == made.size);
    beyond_greedy += flowpass::pack(all, {.effort = 0}).value().size > made.size ? 1 : 0;
  }
  CHECK(beyond_greedy > 30);
}

TEST_CASE("pack keeps the alignments and fixed offsets of more buffers than it searches") {
  std::mt19937 random(4);
  const requests all = random_requests(random, 1500, 100, 1, 300);
  const flowpass::packing made = flowpass::pack(all, {.effort = 0.002}).value();
  CHECK(flowpass::check_packing(all, made.offsets).value() == made.size);
}

TEST_CASE("each memory has its own size and capacity") {
  enum class bank : std::uint8_t { near, unused, far };
  struct tensor {
    int lower, upper, size;
    bank memory_index;
  };
  const std::vector<tensor> all{{0, 2, 50, bank::far}, {0, 2, 5, bank::near}, {1, 3, 7, bank::near}};
  const flowpass::packing made = flowpass::pack(all, {.capacity = 50, .capacities = {12}}).value();
  CHECK(made.offsets == std::vector<std::uint64_t>{0, 7, 0});
  REQUIRE(made.memories.size() == 3);
  CHECK((made.memories[0].size == 12 && made.memories[1].size == 0 && made.memories[2].size == 50 && made.size == 50));
  CHECK(flowpass::pack(all, {.capacities = {11}}).error().nodes == std::vector<std::size_t>{2, 1});
  CHECK(flowpass::check_packing(all, made.offsets).value() == 50);
  CHECK(flowpass::check_packing(all, made.offsets, {.capacities = {11}}).error().nodes == std::vector<std::size_t>{1});
}

TEST_CASE("pack refuses terms that cannot be met, by their buffers") {
  const auto words = [](const flowpass::buffer_request& last, const flowpass::pack_options& options = {}) {
    return flowpass::message(flowpass::pack(requests{{0, 9, 1, 1, 0, 1}, {0, 2, 8, 1, 8}, last}, options).error());
  };
  CHECK(words({1, 3, 4, 1, 12}) == "'1' and '2' may be alive together, and share the byte at 12");
  CHECK(words({1, 3, 4, 8, 20}) == "the offset 20 of '2' is not aligned, or runs past the capacity");
  CHECK(words({1, 3, 4, 1, 20}, {.alignment = 8}) == words({1, 3, 4, 1, 20}, {.capacity = 23}));
  CHECK(words({1, 3, 9}, {.capacity = 20}).starts_with("no packing fits the capacity"));
  CHECK(words({1, 3, 4, 0}) == "the alignment of buffer '2' must be at least 1, and below 2^62");
  CHECK(words({1, 3, 4, 1, UINT64_MAX}) == "with '2' the sizes add up to 2^62 bytes or more");
  CHECK(words({1, 3, 4, (1ULL << 40U) + 1}, {.alignment = 1ULL << 40U}) == words({1, 3, 4, 1ULL << 61U}));
  CHECK(words({1, 3, 4, 1, {}, SIZE_MAX}) == "the memory of buffer '2' is not one of the 65536 that there can be");
}

TEST_CASE("check_packing names a buffer that is moved or not aligned") {
  const requests all{{0, 2, 3, 1, 3}, {1, 3, 3, 8}};
  const auto verdict = [&](const std::vector<std::uint64_t>& offsets) { return flowpass::check_packing(all, offsets); };
  CHECK(verdict({3, 8}).value() == 11);
  CHECK(flowpass::message(verdict({4, 8}).error()) == "buffer '0' is not at its fixed offset, 3");
  CHECK(flowpass::message(verdict({3, 6}).error()) == "the offset 6 of '1' is not aligned, or runs past the capacity");
}
