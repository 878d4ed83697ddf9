#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tool {

enum class owner : std::uint8_t { graph, node, edge };

struct known_key {
  std::string_view name;
  std::string_view owners;  ///< The first letters of those that may have it. No file holds a key with none.
};

inline constexpr auto known_keys = std::to_array<known_key>({{"origin in the file", ""},
                                                             {"cost from elsewhere", ""},
                                                             {"device of the owner", ""},
                                                             {"id", "n"},
                                                             {"source", "e"},
                                                             {"target", "e"},
                                                             {"key", "e"},
                                                             {"dependencies", "n"},
                                                             {"dependents", "n"},
                                                             {"label", "n"},
                                                             {"role", "n"},
                                                             {"pure", "n"},
                                                             {"keep", "ne"},
                                                             {"device", "n"},
                                                             {"cluster", "n"},
                                                             {"cost", "n"},
                                                             {"frame", "n"},
                                                             {"loop_invariant", "n"},
                                                             {"bodies", "n"},
                                                             {"inside", "n"},
                                                             {"carries", "n"},
                                                             {"trips", "n"},
                                                             {"taken", "n"},
                                                             {"fusible", "n"},
                                                             {"must_compile", "n"},
                                                             {"reads_shape_only", "n"},
                                                             {"channel", "n"},
                                                             {"view_of", "n"},
                                                             {"reads", "n"},
                                                             {"writes", "ne"},
                                                             {"memory", "n"},
                                                             {"prefilled", "n"},
                                                             {"may_recompute", "n"},
                                                             {"result_bytes", "n"},
                                                             {"result_offset", "n"},
                                                             {"scratch", "n"},
                                                             {"scratch_offset", "n"},
                                                             {"share", "n"},
                                                             {"uses", "n"},
                                                             {"copies", "n"},
                                                             {"backward", "n"},
                                                             {"not_on", "n"},
                                                             {"stage", "n"},
                                                             {"stream", "n"},
                                                             {"waits", "n"},
                                                             {"clone_of", "n"},
                                                             {"output", "e"},
                                                             {"input", "e"},
                                                             {"yields", "e"},
                                                             {"bytes", "e"},
                                                             {"delay", "e"},
                                                             {"may_overwrite", "e"},
                                                             {"offset", "e"},
                                                             {"dependency", "e"},
                                                             {"at_stake", "e"},
                                                             {"from_host", "e"},
                                                             {"to_host", "e"},
                                                             {"must_be_constant", "e"},
                                                             {"bandwidth", "g"},
                                                             {"limits", "g"},
                                                             {"time_unit", "g"},
                                                             {"outputs_marked", "g"},
                                                             {"dependencies_explicit", "g"},
                                                             {"arena_bytes", "g"},
                                                             {"planned_stages", "g"},
                                                             {"stream_count", "g"}});

/// The name of a key, as a number.
class key {
 public:
  /// One of the tool's own. Any other name does not compile.
  consteval key(const char* name)
      : number_(
            static_cast<std::uint32_t>(std::ranges::find(known_keys, name, &known_key::name) - known_keys.begin())) {
    static_cast<void>(known_keys.at(number_));
  }

  /// Throws a `failure` if a file has too many.
  static key named(std::string_view name);
  /// A key with the name of one of the tool's, but another meaning.
  static key foreign(std::string_view name);
  static constexpr key numbered(std::uint32_t number) { return {number, true}; }

  [[nodiscard]] constexpr std::uint32_t number() const { return number_; }
  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] bool is_foreign() const;
  [[nodiscard]] constexpr bool is_hidden() const {
    return number_ < known_keys.size() && known_keys[number_].owners.empty();
  }

  constexpr bool operator==(const key&) const = default;

 private:
  constexpr key(std::uint32_t number, bool /*is_checked*/) : number_(number) {}

  std::uint32_t number_;
};

/// Where a node or an edge has its position in a DOT file's `origins`.
inline constexpr key origin_key = "origin in the file";

/// Where a node in a body has its owner's device, unless it names that itself.
inline constexpr key inherited_device_key = "device of the owner";

/// What a file calls the tool's keys, as `--key` says.
class key_names {
 public:
  /// Takes OURS=THEIRS. Throws std::invalid_argument.
  void add(std::string_view pair);
  /// The same, in place of any name that the key has been given.
  void replace(std::string_view pair);

  [[nodiscard]] bool renames(key ours) const;
  [[nodiscard]] bool renames_any() const { return !all_.empty(); }
  [[nodiscard]] key in_tool(owner of, std::string_view name) const;
  [[nodiscard]] std::string_view in_file(owner of, key ours) const;

 private:
  struct renaming {
    key ours;
    std::string theirs;

    [[nodiscard]] bool applies_to(owner of) const;
  };

  std::vector<renaming> all_;
};

}  // namespace tool
