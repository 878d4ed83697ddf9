#pragma once

// Does the listed copies on names of values in place of bytes, and sees what has arrived.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <vector>

#include <flowpass/analysis/detail/check/question.hpp>

namespace flowpass::detail::audit {

/// A value that must get into one of an owner's outputs.
struct delivery {
  int output = 0;
  id content = none;  ///< Equal for the values of one storage.
  std::uint64_t size = 0;
  std::uint64_t to = 0;
  std::uint64_t room = 0;  ///< The size of the output.
  bool gathers = false;
  std::optional<std::uint64_t> from = {};  ///< Empty if it has no one place in an arena.
  bool is_local = false;                   ///< It lies in the owner's arena.
};

/// Which value starts at each offset, as far as it is whole.
class holdings {
 public:
  /// `none` unless so many bytes of one value start there.
  [[nodiscard]] id at(std::uint64_t offset, std::uint64_t size) const {
    const auto found = held_.find(offset);
    return found != held_.end() && found->second.size >= size ? found->second.content : none;
  }

  void note(std::uint64_t offset, std::uint64_t size, id content) {
    holding& held = held_[offset];
    held = {std::max(held.size, size), content};
  }

  void overwrite(std::uint64_t offset, std::uint64_t size, id content) {
    auto first = held_.lower_bound(offset);
    if (first != held_.begin() && std::prev(first)->first + std::prev(first)->second.size > offset) --first;
    held_.erase(first, held_.lower_bound(offset + size));
    note(offset, size, content);
  }

 private:
  struct holding {
    std::uint64_t size = 0;
    id content = none;
  };

  std::map<std::uint64_t, holding> held_;
};

/// All that moves into an owner's outputs at one bracket.
struct handover {
  id owner = none;
  id bracket = none;
  std::vector<delivery> deliveries = {};  ///< By rising output.
  std::vector<listed_copy> copies = {};

  [[nodiscard]] bool is_into_output(const listed_copy& copy) const {
    const delivery* const wanted = delivery_for(copy);
    return wanted != nullptr && copy.to == wanted->to && copy.size <= wanted->room;
  }

  /// The first output that does not have its value once the copies are done.
  [[nodiscard]] std::optional<int> first_undelivered() const {
    holdings arena;
    std::map<int, id> gathered;  // Each trip puts these elsewhere, so no copy can read them.
    for (const delivery& wanted : deliveries) {
      if (wanted.is_local && wanted.from && wanted.size > 0) arena.note(*wanted.from, wanted.size, wanted.content);
    }
    for (const listed_copy& copy : copies) {
      const delivery* const wanted = delivery_for(copy);
      const bool must_gather = is_into_output(copy) && wanted->gathers;
      if (copy.gathers != must_gather || (must_gather && copy.size != wanted->size)) return copy.output;
      if (must_gather) {
        gathered[copy.output] = content_of(copy, arena);
      } else if (copy.size > 0) {
        arena.overwrite(copy.to, copy.size, content_of(copy, arena));
      }
    }
    for (const delivery& wanted : deliveries) {
      const id arrived =
          wanted.gathers ? gathered.try_emplace(wanted.output, none).first->second : arena.at(wanted.to, wanted.size);
      if (wanted.size > 0 && arrived != wanted.content) return wanted.output;
    }
    return {};
  }

 private:
  [[nodiscard]] id content_of(const listed_copy& copy, const holdings& arena) const {
    const delivery* const wanted = delivery_for(copy);
    if (wanted != nullptr && !wanted->is_local) return copy.from == wanted->from ? wanted->content : none;
    return copy.from ? arena.at(*copy.from, copy.size) : none;
  }

  [[nodiscard]] const delivery* delivery_for(const listed_copy& copy) const {
    const auto found = std::ranges::lower_bound(deliveries, copy.output, {}, &delivery::output);
    return found != deliveries.end() && found->output == copy.output ? &*found : nullptr;
  }
};

}  // namespace flowpass::detail::audit
