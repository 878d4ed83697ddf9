#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <vector>

namespace flowpass::detail::audit {

/// Who was the last to take each byte of an arena.
class ledger {
 public:
  struct clash {
    std::size_t owner;
    std::uint64_t byte;
  };

  /// Gives the bytes to `owner`, and returns those who had some of them.
  std::vector<clash> take(std::uint64_t from, std::uint64_t to, std::size_t owner) {
    const auto first = split_at(from);
    const auto last = split_at(to);
    std::vector<clash> earlier;
    for (auto stretch = first; stretch != last; ++stretch) {
      if (stretch->second != nobody) earlier.push_back({stretch->second, stretch->first});
    }
    first->second = owner;
    owners_.erase(std::next(first), last);
    return earlier;
  }

 private:
  static constexpr std::size_t nobody = SIZE_MAX;

  std::map<std::uint64_t, std::size_t>::iterator split_at(std::uint64_t byte) {
    return owners_.try_emplace(byte, std::prev(owners_.upper_bound(byte))->second).first;
  }

  std::map<std::uint64_t, std::size_t> owners_{{0, nobody}};  ///< From each key until the next.
};

}  // namespace flowpass::detail::audit
