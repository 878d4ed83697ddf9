#include "json/tree.hpp"

#include <algorithm>
#include <vector>

#include "json/syntax.hpp"
#include "model/pool.hpp"

namespace tool::json {
namespace {

/// Stands between the parser and the DOM, so that the limit on nesting holds.
class tree_filler {
 public:
  explicit tree_filler(rapidjson::Document& tree) : tree_(&tree) {}

  void name(std::string_view text) { tree_->String(text.data(), static_cast<unsigned>(text.size()), false); }

  void take(const value& token) {
    ++open_.back().count;
    if (token.is_null()) {
      tree_->Null();
    } else if (token.kind() == value::form::boolean) {
      tree_->Bool(token == value::yes());
    } else {
      name(token.text());
    }
  }

  bool enter(char bracket) {
    ++open_.back().count;
    open_.push_back({.is_list = bracket == '['});
    return open_.back().is_list ? tree_->StartArray() : tree_->StartObject();
  }

  void leave() {
    open_.back().is_list ? tree_->EndArray(open_.back().count) : tree_->EndObject(open_.back().count);
    open_.pop_back();
  }

 private:
  struct level {
    bool is_list = false;
    unsigned count = 0;
  };

  rapidjson::Document* tree_;
  std::vector<level> open_ = std::vector<level>(1);
};

}  // namespace

std::shared_ptr<const rapidjson::Document> tree_of(std::string_view text) {
  // With the blank in front, `scalar_of` may look at the byte before any token.
  rapidjson::InsituStringStream stream(pool::adopt(std::string(" ").append(text)).subspan(1).data());
  auto fill = [&](rapidjson::Document& tree) {
    tree_filler filler(tree);
    if (const rapidjson::ParseResult parsed = parse_in_place(stream, filler); parsed.IsError())
      refuse_syntax(text, parsed.Code(), parsed.Offset());
    return true;
  };
  const auto tree = std::make_shared<rapidjson::Document>();
  tree->Populate(fill);
  return tree;
}

value scalar_of(const element& given) {
  if (given.IsBool()) return given.GetBool() ? value::yes() : value::no();
  if (!given.IsString()) return {};
  const std::string_view text(given.GetString(), given.GetStringLength());
  // A string that was parsed in place still follows its opening quote.
  return *(given.GetString() - 1) == '"' ? value(value::form::text, text) : number_spelt(text);
}

std::span<const element> items_in(const element& list) {
  if (!list.IsArray()) return {};
  return {list.Begin(), list.Size()};
}

std::span<const member> members_in(const element& object) {
  if (!object.IsObject() || object.ObjectEmpty()) return {};
  return {&*object.MemberBegin(), object.MemberCount()};
}

const element* member_called(const element& object, std::string_view name) {
  const std::span<const member> all = members_in(object);
  const auto found = std::ranges::find(all, name, key_of);
  return found == all.end() ? nullptr : &found->value;
}

}  // namespace tool::json
