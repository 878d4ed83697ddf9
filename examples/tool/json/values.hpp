#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/attributes.hpp"

/// Single values in JSON's syntax.
namespace tool::json {

/// The most lists and objects that may be open at once.
inline constexpr std::size_t max_depth = 256;

/// A value or a string in JSON's syntax, with no raw control character.
void append(std::string& text, const value& it);
std::string encoded(const value& it);
std::string quoted(std::string_view text);

/// Takes each item in JSON's syntax. Like a list that was read, it has no spaces, so the next command writes the same
/// text.
value list_of(const std::vector<std::string>& items);

/// The items of a list, or the names and values of an object. None if the text is not one.
std::vector<value> items_of(const value& list);
std::vector<std::pair<value, value>> members_of(const value& object);

/// One spelling for all the numbers, and lists of them, that are equal in value.
value by_value(const value& id);

}  // namespace tool::json
