#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <flowpass/core/buffer.hpp>
#include <flowpass/detail/keyed_id.hpp>

namespace flowpass::detail {

/// An address or a size.
using extent = std::int64_t;

/// Above every address, even when that is doubled.
inline constexpr extent sky = INT64_MAX;

struct address_run {
  extent from = 0;
  extent to = 0;
};

/// A buffer that is alive in the sections from `lower` until just before `upper`.
struct slab {
  id lower = 0;
  id upper = 0;
  extent size = 0;

  constexpr bool operator==(const slab&) const = default;
};

/// Buffers on a time line that has only the moments which matter: those at which one has just started, and the next
/// thing to happen is that one ends.
struct sectioned {
  std::vector<slab> slabs;
  id sections = 0;
  extent peak = 0;
  std::int64_t peak_step = 0;  ///< In the buffers' own time.

  /// Each buffer must take room.
  constexpr explicit sectioned(const std::vector<buffer>& buffers) : slabs(buffers.size(), slab{}) {
    const std::vector<keyed_id> ends = sorted_by(buffers, &buffer::upper);
    auto next_end = ends.begin();
    extent load = 0;
    const auto close_until = [&](std::uint64_t time) {
      if (next_end != ends.end() && next_end->key <= time) ++sections;
      for (; next_end != ends.end() && next_end->key <= time; ++next_end) {
        slabs[next_end->item].upper = sections;
        load -= buffers[next_end->item].size;
      }
    };
    for (const auto& [time, at] : sorted_by(buffers, &buffer::lower)) {
      close_until(time);
      slabs[at] = {.lower = sections, .size = buffers[at].size};
      load += buffers[at].size;
      if (load > peak) peak_step = buffers[at].lower;
      peak = std::max(peak, load);
    }
    close_until(UINT64_MAX);
  }

  /// The bytes alive in each section.
  [[nodiscard]] constexpr std::vector<extent> loads() const {
    std::vector<extent> load(sections + 1, 0);
    for (const slab& piece : slabs) {
      load[piece.lower] += piece.size;
      load[piece.upper] -= piece.size;
    }
    for (id at = 0; at < sections; ++at) load[at + 1] += load[at];
    return load;
  }

 private:
  static constexpr std::vector<keyed_id> sorted_by(const std::vector<buffer>& buffers, std::int64_t buffer::* end) {
    std::vector<keyed_id> events;
    events.reserve(buffers.size());
    for (const buffer& item : buffers)
      events.push_back({static_cast<std::uint64_t>(item.*end) ^ (std::uint64_t{1} << 63U), count_of(events)});
    sort_by_key(events);
    return events;
  }
};

/// Offsets, and how good they are.
struct packed {
  std::vector<extent> offsets = {};
  extent height = 0;
  extent bound = 0;  ///< No offsets give less.
};

}  // namespace flowpass::detail
