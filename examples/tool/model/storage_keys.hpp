#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <flowpass/core/facts.hpp>

#include "model/graph.hpp"

// A file may use these keys for something else, so a value of another shape says nothing. key_shapes.hpp reports it.

namespace tool {

/// What a `view_of` says: a slot, or a list with a slot or null for each output.
std::vector<flowpass::view_facts> views_in(const value& given);

/// What a `reads` or `writes` says: a name or a list of them, where a name is whatever an id can be. In text,
/// commas part the names.
std::vector<flowpass::label> names_in(const value& given);

/// The items of a list, or of a string that is one in JSON's syntax or that commas part.
std::vector<value> items_in(const value& given);

/// `true`, `yes` or 1, or `false`, `no` or 0.
std::optional<bool> flag_in(const value& given);

/// The text for each output, of one number or of a list in either syntax. It is empty where the list has a null.
std::vector<std::string_view> by_output_in(const value& given);

/// Takes a whole number or "null" for each output. A lone number needs no list.
value by_output(const std::vector<std::string>& items);

/// A number of bytes, from 0 and below 2^53. A fraction is rounded up.
std::optional<std::uint64_t> size_in(std::string_view text);

/// What a `result_bytes` says: the size of output 0, or a list with a size or null for each output.
/// Nothing if it has another shape, or could be one number such as 1,024.
std::optional<std::vector<std::uint64_t>> sizes_in(const value& given);

/// The output that a `may_overwrite` names, as a list of one number. Alone, 0 and 1 are flags.
std::optional<int> listed_output_in(const value& given);

/// A node's `memory`, or 0 if that is not a number.
double memory_of(const node& it);

}  // namespace tool
