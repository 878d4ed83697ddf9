#pragma once

// A whole JSON file as a tree in the pool, for files whose shape is not known until all of them has been seen.
// RapidJSON's own would lose the spelling of numbers, and that of its last release does not compile with Clang 19.

#include <cstdint>
#include <span>
#include <string_view>

#include "model/attributes.hpp"

namespace tool::json {

struct member;

/// Any JSON value.
class element {
 public:
  explicit element(const value& scalar) : scalar_(scalar) {}
  /// These copy their parts to the pool.
  explicit element(std::span<const element> items);
  explicit element(std::span<const member> members);

  [[nodiscard]] bool is_list() const { return shape_ == shape::list; }
  [[nodiscard]] bool is_object() const { return shape_ == shape::object; }
  [[nodiscard]] bool is_null() const { return shape_ == shape::scalar && scalar_.is_null(); }
  /// A string or a number.
  [[nodiscard]] bool can_be_id() const { return scalar_.can_be_id(); }

  /// Each of these is null or empty for an element of another kind.
  [[nodiscard]] const value& scalar() const { return scalar_; }
  [[nodiscard]] std::span<const element> items() const;
  [[nodiscard]] std::span<const member> members() const;

 private:
  enum class shape : std::uint8_t { scalar, list, object };

  value scalar_;
  const void* parts_ = nullptr;
  std::uint32_t size_ = 0;
  shape shape_ = shape::scalar;
};

struct member {
  value name;
  element content;
};

inline std::string_view key_of(const member& entry) { return entry.name.text(); }

/// Throws a `failure` that says what is wrong and where.
element tree_of(std::string_view text);

/// Null if there is none.
const element* member_called(const element& object, std::string_view name);

/// A key, or keys inside each other with dots between them. Null if there is none, or it holds null.
const element* at_path(const element& object, std::string_view path);

}  // namespace tool::json
