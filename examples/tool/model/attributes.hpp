#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "model/keys.hpp"

namespace tool {

/// What a file says under one key, kept as text so that it is written back unchanged. It does not own the text.
class value {
 public:
  enum class form : std::uint8_t {
    null,
    boolean,
    integer,
    real,
    text,
    compound,  ///< A list or an object, in JSON's syntax.
    html,      ///< One of DOT's HTML strings.
  };

  constexpr value() = default;
  /// The text must be in the pool, or a literal.
  constexpr value(form kind, std::string_view text)
      : data_(text.data()),
        size_(static_cast<std::uint32_t>(text.size())),
        kind_(static_cast<std::uint32_t>(kind) & 255U) {}

  /// These put the text in the pool.
  static value of(form kind, std::string_view text);
  static value of_integer(std::int64_t number);
  static value of_text(std::string_view text) { return of(form::text, text); }
  static constexpr value no() { return {form::boolean, "false"}; }
  static constexpr value yes() { return {form::boolean, "true"}; }

  [[nodiscard]] constexpr form kind() const { return static_cast<form>(kind_); }
  [[nodiscard]] constexpr std::string_view text() const { return {data_, size_}; }
  [[nodiscard]] bool is_null() const { return kind() == form::null; }
  [[nodiscard]] bool is_number() const { return kind() == form::integer || kind() == form::real; }
  [[nodiscard]] bool is_list() const { return kind() == form::compound && text().starts_with('['); }
  /// Only these can name a device, cluster, frame or channel. 1 and "1" are different names.
  [[nodiscard]] bool is_name() const { return kind() == form::integer || kind() == form::text; }
  [[nodiscard]] bool can_be_id() const { return is_name() || kind() == form::real || is_list(); }

  bool operator==(const value& other) const { return kind_ == other.kind_ && text() == other.text(); }

 private:
  friend class attribute;

  const char* data_ = "";
  std::uint32_t size_ = 0;
  std::uint32_t kind_ : 8 = 0;
  std::uint32_t key_ : 24 = 0;  ///< Only an `attribute` uses this.
};

/// A value as a message shows it: short, printable, and in quotes if it is text.
std::string shown(const value& it);

/// A name as a table shows it: short, printable, and in quotes only if it could be taken for an integer.
std::string bare(const value& name);

/// A key and its value, in the room of a value.
class attribute {
 public:
  attribute(tool::key name, const tool::value& content) : content_(content) {
    content_.key_ = name.number() & 0xffffffU;
  }

  [[nodiscard]] tool::key key() const { return tool::key::numbered(content_.key_); }
  [[nodiscard]] const tool::value& value() const { return content_; }

 private:
  tool::value content_;
};

/// Every key of a node, an edge or a graph, known to the tool or not, in the order of the file. Copies share their
/// items, which are in the pool and never change.
class attribute_list {
 public:
  attribute_list() = default;
  explicit attribute_list(std::span<const attribute> items);

  [[nodiscard]] const attribute* begin() const { return items_.data(); }
  [[nodiscard]] const attribute* end() const { return items_.data() + items_.size(); }
  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] bool empty() const { return items_.empty(); }

  /// Null if the key is missing.
  [[nodiscard]] const value& get(key name) const {
    static constexpr value missing;
    const attribute* const found = find(name);
    return found == end() ? missing : found->value();
  }
  [[nodiscard]] bool has(key name) const { return find(name) != end(); }

  /// A key that is there keeps its place.
  void set(key name, const value& to);
  /// Sets the key to what `other` has, or erases it if `other` has nothing.
  void copy(key name, const attribute_list& other);
  void erase(key name);

 private:
  [[nodiscard]] const attribute* find(key name) const {
    const attribute* it = begin();
    while (it != end() && it->key() != name) ++it;
    return it;
  }

  std::span<const attribute> items_;
};

}  // namespace tool

template <>
struct std::hash<tool::value> {
  std::size_t operator()(const tool::value& it) const noexcept { return std::hash<std::string_view>{}(it.text()); }
};
