#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/graph.hpp"

namespace tool::csv {

/// The ways to name a node, from the loosest.
enum class naming : std::uint8_t { none, line, label, id };

struct named_nodes {
  naming by = naming::none;
  std::vector<node_index> nodes;
};

/// The nodes that each name stands for: the one with that id, or else those with that label, or else those that have
/// it as a line of their id, or as the first line of their label.
using node_names = std::unordered_map<std::string, named_nodes>;

/// A node that `hides_label` has only its id.
node_names names_in(const graph& whole, bool (*hides_label)(const node&) = nullptr);

/// One spelling for names that look alike: with composed accents, plain spaces, and no space at its ends.
std::string plainly_spelt(std::string_view name);

/// `align` of `align (A)`. A name with no tag stays as it is.
std::string without_tag(std::string_view name);

}  // namespace tool::csv
