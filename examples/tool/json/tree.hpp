#pragma once

// A whole JSON file in RapidJSON's DOM, for the files whose shape is not known until all of it has been seen.

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "json/events.hpp"

// This must follow the choice of instructions in events.hpp.
#include <rapidjson/document.h>

namespace tool::json {

/// A number is held as a string, so that it keeps its spelling. `scalar_of` tells the two apart.
using element = rapidjson::Value;
using member = element::Member;

/// Its strings are in the pool. Throws a `failure` that says what is wrong and where.
std::shared_ptr<const rapidjson::Document> tree_of(std::string_view text);

/// Null for a list or an object.
value scalar_of(const element& given);

inline std::string_view key_of(const member& entry) { return {entry.name.GetString(), entry.name.GetStringLength()}; }

/// These are empty for any other kind of element.
std::span<const element> items_in(const element& list);
std::span<const member> members_in(const element& object);

/// Null if there is none.
const element* member_called(const element& object, std::string_view name);

}  // namespace tool::json
