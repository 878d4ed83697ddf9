#include "json/tree.hpp"

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "json/events.hpp"
#include "json/syntax.hpp"
#include "model/pool.hpp"

namespace tool::json {
namespace {

template <class Part>
const Part* copy_in_pool(std::span<const Part> parts) {
  Part* const room = static_cast<Part*>(pool::take(parts.size_bytes()));
  std::uninitialized_copy(parts.begin(), parts.end(), room);
  return room;
}

/// Keeps the parts of every open list and object on two stacks.
class tree_builder {
 public:
  void name(std::string_view text) { open_.back().name = {value::form::text, text}; }
  void take(const value& token) { add(element(token)); }

  bool enter(char bracket) {
    open_.push_back({.is_list = bracket == '[', .first = bracket == '[' ? items_.size() : members_.size()});
    return true;
  }

  void leave() {
    const level closed = open_.back();
    open_.pop_back();
    add(closed.is_list ? taken_from(items_, closed.first) : taken_from(members_, closed.first));
  }

  [[nodiscard]] element root() const { return items_.front(); }

 private:
  struct level {
    bool is_list = true;
    std::size_t first = 0;
    value name = {};  ///< Of the member that is being read.
  };

  template <class Part>
  static element taken_from(std::vector<Part>& stack, std::size_t first) {
    const element whole(std::span<const Part>(stack).subspan(first));
    stack.erase(stack.begin() + static_cast<std::ptrdiff_t>(first), stack.end());
    return whole;
  }

  void add(const element& part) {
    if (open_.back().is_list) {
      items_.push_back(part);
    } else {
      members_.push_back({open_.back().name, part});
    }
  }

  std::vector<level> open_{level{.is_list = true, .first = 0, .name = {}}};
  std::vector<element> items_;
  std::vector<member> members_;
};

}  // namespace

element::element(std::span<const element> items)
    : parts_(copy_in_pool(items)), size_(static_cast<std::uint32_t>(items.size())), shape_(shape::list) {}

element::element(std::span<const member> members)
    : parts_(copy_in_pool(members)), size_(static_cast<std::uint32_t>(members.size())), shape_(shape::object) {}

std::span<const element> element::items() const {
  if (!is_list()) return {};
  return {static_cast<const element*>(parts_), size_};
}

std::span<const member> element::members() const {
  if (!is_object()) return {};
  return {static_cast<const member*>(parts_), size_};
}

element tree_of(std::string_view text) {
  rapidjson::InsituStringStream stream(pool::adopt(std::string(text)).data());
  tree_builder builder;
  if (const rapidjson::ParseResult parsed = parse_in_place(stream, builder); parsed.IsError())
    refuse_syntax(text, parsed.Code(), parsed.Offset());
  return builder.root();
}

const element* member_called(const element& object, std::string_view name) {
  const std::span<const member> all = object.members();
  const auto found = std::ranges::find(all, name, key_of);
  return found == all.end() ? nullptr : &found->content;
}

const element* at_path(const element& object, std::string_view path) {
  const element* inner = &object;
  while (inner != nullptr) {
    if (const element* const whole = member_called(*inner, path)) return whole->is_null() ? nullptr : whole;
    const std::size_t dot = path.find('.');
    if (dot == std::string_view::npos) break;
    inner = member_called(*inner, path.substr(0, dot));
    path.remove_prefix(dot + 1);
  }
  return nullptr;
}

}  // namespace tool::json
