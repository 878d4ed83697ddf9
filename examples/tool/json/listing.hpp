#pragma once

// The parts of the reader for nodes that list their dependencies. It finds the collections of objects in a file
// (places.cpp), and in each the keys that name other nodes (spellings.cpp, or nesting.cpp where nodes stand inside each
// other). One collection must have such keys, and they must agree (agreement.cpp). Costs come last (facts.cpp).

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "json/tree.hpp"
#include "json/values.hpp"
#include "model/graph.hpp"
#include "model/reading.hpp"
#include "model/value_table.hpp"
#include "system/failure.hpp"

namespace tool::json {

/// Longer keys are not looked into. It bounds the length of every path that is kept.
inline constexpr std::size_t max_key_bytes = 256;

/// A list or object in a file.
struct place {
  std::string pointer;
  const element* content = nullptr;
  const element* parent = nullptr;

  [[nodiscard]] std::string_view last_step() const { return std::string_view(pointer).substr(pointer.rfind('/') + 1); }
};

/// An item of a list, or a member of an object.
struct record {
  value id;                          ///< Null if it has none.
  const element* content = nullptr;  ///< Null for a node that is only named.
};

/// Nodes, each found by the text of its id: an object's keys are strings even where lists spell them as numbers.
class node_set {
 public:
  static constexpr node_index absent = value_table::absent;

  /// The position of the node with that id, which is new if the id is. Of two descriptions, the fuller stays.
  node_index add(const record& node);
  [[nodiscard]] node_index find(const value& id) const;
  [[nodiscard]] const std::vector<record>& all() const { return records_; }

 private:
  value_table ids_;
  std::vector<record> records_;
};

/// What the nodes in a list are to the node that holds it.
enum class relation : std::uint8_t { unknown, dependencies, dependents };

/// One node names another.
struct mention {
  value holder;
  value named;  ///< Null if the entry is no id.
  const element* entry = nullptr;
  bool is_alone = false;  ///< It stands in no list or object.
};

/// One way in which a file states edges: a key of the nodes, or a map beside them.
struct spelling {
  std::string name;  ///< Keys with dots between them, or the pointer to a map.
  relation lists = relation::unknown;
  bool is_asked_for = false;
  const element* map = nullptr;
  std::vector<mention> mentions = {};
  std::size_t hits = 0;  ///< How many of those name another node.

  /// It is asked for, or nothing is and its name says what it lists.
  bool is_read = false;
};

/// A collection of nodes, and what they say of each other.
struct listing {
  place where;
  std::string id_key = {};  ///< Empty where an object's keys are the ids.
  node_set nodes = {};
  std::vector<spelling> spellings = {};
  std::string flaw = {};  ///< Why the nodes cannot be read, if they cannot.
  bool is_nested = false;
  bool has_nodes_beside = false;  ///< Some are in other objects that the same map spans.
};

/// An option that might settle a doubt. It is advised only once it has been tried.
struct remedy {
  std::optional<std::string> at = {};
  std::vector<std::string> keys = {};  ///< Each is KEY=NAME.
};

/// A file can be read in more ways than one, or only with more options.
class doubt : public failure {
 public:
  doubt(std::string_view cause, std::vector<remedy> options) : failure("{}", cause), remedies(std::move(options)) {}

  std::vector<remedy> remedies;
};

/// A key in lower case, without the marks that part its words.
std::string plain_word(std::string_view name);

/// What a key's name says that it lists.
relation relation_named(std::string_view name);

/// True of a key such as `devDependencies`, which is about edges though it may hold only some.
bool speaks_of_dependence(std::string_view name);

/// What `--key dependencies=` and `--key dependents=` name.
std::vector<std::pair<std::string, relation>> lists_asked_for(const key_names& names);

/// The keys that may hold the id of an item in a list, the likeliest first.
std::vector<std::string_view> id_keys(const key_names& names);

/// True of a list with objects, and of an object that holds nothing else.
bool is_collection(const element& given);

/// Null unless the key holds a string or a number.
value id_in(const element& node, std::string_view id_key);

/// With an empty `id_key`, the members of an object go by their keys.
std::vector<record> records_in(const element& collection, std::string_view id_key);

/// What is far, or inside a list, is advised but never read unasked.
enum class reach : std::uint8_t { near, far };

/// `start`, and the lists and objects some levels below it.
std::vector<place> places_below(const place& start, reach how_far = reach::near);

/// Nothing unless the place holds nodes with a key that might list others.
std::optional<listing> flat_listing(const place& where, const key_names& names);

/// Nothing unless the place is a map from ids to lists of them, which then stands for the nodes too.
std::optional<listing> bare_listing(const place& where, const key_names& names);

/// Nothing unless the place is a node, or holds nodes, with their dependencies described inside them.
std::optional<listing> nested_listing(const place& where, const key_names& names);

/// The one listing that the file has at or below `--at`, if it has any. Throws a `doubt` if it has several.
std::optional<listing> only_listing(const element& root, const reading& how);

/// The option that reads just these.
remedy remedy_for(const std::vector<std::pair<const spelling*, relation>>& chosen);

/// An edge, as its target and then its source.
using arc = std::pair<node_index, node_index>;

struct agreement {
  std::vector<arc> arcs;                               ///< Sorted, and each only once.
  std::vector<std::pair<const element*, arc>> stated;  ///< Every entry that spells one of them.
  std::string keys;                                    ///< Which those are, for the user.
  std::string notes;
};

/// Adds the nodes that are only named. Throws a `doubt` unless the spellings say the same.
agreement agreed_edges(listing& found);

struct node_facts {
  std::vector<attribute_list> attributes;  ///< For each node.
  std::string costs;                       ///< Where those are from, for the user. Empty if there are none.
};

/// The nodes' own keys, and what other collections say of the same ids.
node_facts facts_of(const listing& found, const element& root, const reading& how);

/// A list or an object in JSON's syntax.
value compound_of(const element& whole);

}  // namespace tool::json
