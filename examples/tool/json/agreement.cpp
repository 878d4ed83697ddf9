// The edges of a listing are all that its spellings state. Each spelling must state every one of them that it can: a
// key of the nodes cannot speak for a node that is only named, but it must be complete for the rest.

#include <algorithm>
#include <array>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "json/listing.hpp"

namespace tool::json {
namespace {

constexpr std::array both_relations{relation::dependencies, relation::dependents};

/// How many keys a message names.
constexpr std::size_t max_keys_shown = 4;

std::string_view word_for(relation lists) { return lists == relation::dependencies ? "dependencies" : "dependents"; }

std::string name_shown(const spelling& one) {
  return one.name.starts_with('/') ? shortened(one.name) : '"' + shortened(one.name) + '"';
}

void sort_and_thin(std::vector<arc>& arcs) {
  std::ranges::sort(arcs);
  arcs.erase(std::ranges::unique(arcs).begin(), arcs.end());
}

/// What follows each `/` in an id, with such an id.
using path_ends = std::unordered_map<std::string_view, value>;

path_ends ends_of_paths(const node_set& nodes) {
  path_ends ends;
  for (const record& node : nodes.all()) {
    std::string_view rest = node.id.text();
    rest.remove_prefix(rest.size() - std::min(rest.size(), max_key_bytes));
    for (std::size_t slash = rest.find('/'); slash < rest.size(); slash = rest.find('/', slash + 1))
      ends.try_emplace(rest.substr(slash + 1), node.id);
  }
  ends.erase("");
  return ends;
}

class referee {
 public:
  explicit referee(listing& found) : found_(&found) {
    for (const spelling& one : found.spellings) {
      if (one.is_read && one.hits > 0) read_.push_back(&one);
    }
  }

  agreement decide() && {
    for (const spelling& one : found_->spellings) {
      if (one.is_read && one.hits < one.mentions.size() && (one.hits > 0 || read_.empty())) require_full_names(one);
    }
    if (read_.empty()) require_empty_lists();
    for (const spelling* const one : read_) add_edges(*one);
    for (const spelling* const one : read_) {
      if (!one->is_asked_for && !found_->is_nested) require_one_version(*one);
    }
    sort_and_thin(made_.arcs);
    count_ends();
    for (const spelling& one : found_->spellings) weigh(one);
    for (const relation lists : both_relations) {
      if (const std::vector<std::string>& names = agreeing_.at(side_of(lists)); !names.empty())
        made_.keys += fmt::format(", {} in {}", word_for(lists), fmt::join(names, " and "));
    }
    note_outsiders();
    return std::move(made_);
  }

 private:
  static std::size_t side_of(relation lists) { return lists == relation::dependencies ? 0 : 1; }

  /// With no edge to go by, the file is a graph only if nothing in it could be meant as one.
  void require_empty_lists() const {
    const std::vector<spelling>& all = found_->spellings;
    const auto rival = std::ranges::find_if(all, [](const spelling& one) { return one.hits > 0; });
    const auto is_empty = [](const spelling& one) { return one.is_read && one.mentions.empty(); };
    const auto strange =
        std::ranges::find_if(all, [](const auto& one) { return one.is_read && !one.mentions.empty(); });
    if (std::ranges::any_of(all, is_empty) && (rival == all.end() || std::ranges::any_of(all, &spelling::is_asked_for)))
      return;
    if (rival != all.end())
      throw doubt(fmt::format("{} names other nodes, but does not say which run first", name_shown(*rival)),
                  {remedy_for({{&*rival, relation::dependencies}}), remedy_for({{&*rival, relation::dependents}})});
    throw failure("nothing in {} of {} is the id of another node", name_shown(*strange),
                  shown(strange->mentions.front().holder));
  }

  /// Where ids are paths, the rule by which a short name finds one is not in the file.
  void require_full_names(const spelling& one) {
    if (!path_ends_) path_ends_ = ends_of_paths(found_->nodes);
    std::size_t misses = 0;
    std::vector<const mention*> short_names;
    for (const mention& said : one.mentions) {
      if (found_->nodes.find(said.named) != node_set::absent) continue;
      ++misses;
      if (path_ends_->contains(said.named.text())) short_names.push_back(&said);
    }
    if (2 * short_names.size() <= misses) return;
    const value& name = short_names.front()->named;
    throw failure(
        "{} in {} is only the end of an id such as {}, and the file does not say how names find paths; give one that "
        "lists whole ids, or a tree",
        shown(name), name_shown(one), shown(path_ends_->at(name.text())));
  }

  /// An entry with another version than its node's may be a second node, as in a tree, or only a constraint.
  void require_one_version(const spelling& one) const {
    std::unordered_map<node_index, value> versions;
    for (const mention& said : one.mentions) {
      const value version = id_in(*said.entry, "version");
      if (version.is_null()) continue;
      const node_index named = found_->nodes.find(said.named);
      const element* const described = found_->nodes.all()[named].content;
      const value own = described == nullptr ? value() : id_in(*described, "version");
      const value& first = versions.try_emplace(named, own.is_null() ? version : own).first->second;
      if (first != version)
        throw doubt(fmt::format("{} has the versions {} and {}, which are one node only if you name the list",
                                shown(said.named), shown(first), shown(version)),
                    {remedy_for({{&one, one.lists}})});
    }
  }

  [[nodiscard]] std::optional<arc> arc_of(const mention& said, relation lists) const {
    const node_index holder = found_->nodes.find(said.holder);
    const node_index named = found_->nodes.find(said.named);
    if (holder == node_set::absent || named == node_set::absent) return {};
    return lists == relation::dependencies ? arc(holder, named) : arc(named, holder);
  }

  [[nodiscard]] std::vector<arc> arcs_of(const spelling& one, relation lists) const {
    std::vector<arc> arcs;
    for (const mention& said : one.mentions) {
      if (const std::optional<arc> link = arc_of(said, lists)) arcs.push_back(*link);
    }
    sort_and_thin(arcs);
    return arcs;
  }

  /// A name that is no id stands for something outside the file. A number is more likely a position, and text in no
  /// list may be several names or a condition.
  void add_edges(const spelling& one) {
    for (const mention& said : one.mentions) {
      if (said.named.kind() == value::form::text && !said.is_alone) {
        found_->nodes.add({said.named});
      } else if (found_->nodes.find(said.named) == node_set::absent) {
        throw failure("node {}: {} in {} is the id of no node", shown(said.holder),
                      shown(said.named.is_null() ? compound_of(*said.entry) : said.named), name_shown(one));
      }
      if (const std::optional<arc> link = arc_of(said, one.lists)) made_.arcs.push_back(*link);
    }
  }

  void count_ends() {
    const std::vector<record>& nodes = found_->nodes.all();
    ends_.resize(nodes.size());
    for (const auto& [target, source] : made_.arcs) {
      ++ends_[target][0];
      ++ends_[source][1];
      if (nodes[target].content != nullptr) ++own_ends_[0];
      if (nodes[source].content != nullptr) ++own_ends_[1];
    }
  }

  /// How many edges a complete spelling has.
  [[nodiscard]] std::size_t edges_due(const spelling& one, relation lists) const {
    std::size_t due = own_ends_.at(side_of(lists));
    for (const member& entry : one.map == nullptr ? std::span<const member>() : one.map->members()) {
      const node_index holder = found_->nodes.find(entry.name);
      if (holder != node_set::absent && found_->nodes.all()[holder].content == nullptr)
        due += ends_[holder].at(side_of(lists));
    }
    return due;
  }

  void weigh(const spelling& one) {
    if (one.hits == 0) {
      if (one.is_read && one.mentions.empty() && read_.empty()) accept(one, one.lists);
      if (one.is_read && !one.mentions.empty()) note_unread(one);
      return;
    }
    bool adds_nothing = false;
    for (const relation lists : both_relations) {
      if (one.lists != relation::unknown && one.lists != lists) continue;
      const std::vector<arc> arcs = arcs_of(one, lists);
      if (!std::ranges::all_of(arcs, [&](const arc& link) { return std::ranges::binary_search(made_.arcs, link); }))
        continue;
      const bool may_be_partial = one.is_asked_for || (!one.is_read && speaks_of_dependence(one.name));
      if (may_be_partial || arcs.size() == edges_due(one, lists)) {
        accept(one, lists);
        return;
      }
      adds_nothing = !one.is_read;
    }
    if (!adds_nothing && !read_.empty() && !read_.front()->is_asked_for) refuse_disagreement(one);
  }

  void accept(const spelling& one, relation lists) {
    if (std::vector<std::string>& names = agreeing_.at(side_of(lists)); names.size() < max_keys_shown)
      names.push_back(name_shown(one));
    for (const mention& said : one.mentions) {
      if (const std::optional<arc> link = arc_of(said, lists)) made_.stated.emplace_back(said.entry, *link);
    }
  }

  [[noreturn]] void refuse_disagreement(const spelling& one) const {
    const std::vector<arc> own = arcs_of(one, one.lists);
    const auto differs = [&](const spelling* other) { return other != &one && arcs_of(*other, other->lists) != own; };
    const auto rival = std::ranges::find_if(read_, differs);
    const spelling& other = rival == read_.end() ? *read_.front() : **rival;
    const relation lists = one.lists == relation::unknown ? other.lists : one.lists;
    std::vector<remedy> options{remedy_for({{&one, lists}}), remedy_for({{&other, other.lists}}),
                                remedy_for({{&one, lists}, {&other, other.lists}})};
    // Of a key with no known meaning, the user alone can say the direction.
    if (one.lists == relation::unknown) options.erase(options.begin());
    throw doubt(fmt::format("{} and {} give different edges", name_shown(one), name_shown(other)), options);
  }

  void note_unread(const spelling& one) {
    if (++unread_ > max_keys_shown) return;
    made_.notes += printable(fmt::format("note: {} is not read, since it names no other node", name_shown(one))) + '\n';
  }

  void note_outsiders() {
    const std::vector<record>& nodes = found_->nodes.all();
    const auto first = std::ranges::find(nodes, nullptr, &record::content);
    if (first == nodes.end()) return;
    made_.notes += fmt::format("note: added {} that the lists name but the nodes do not include, such as {}\n",
                               counted(static_cast<std::size_t>(nodes.end() - first), "node"), shown(first->id));
  }

  listing* found_;
  std::vector<const spelling*> read_;
  std::optional<path_ends> path_ends_;
  agreement made_;
  std::vector<std::array<std::size_t, 2>> ends_;  ///< For each node, its dependencies and its dependents.
  std::array<std::size_t, 2> own_ends_ = {};      ///< The sums of those over the nodes that are described.
  std::array<std::vector<std::string>, 2> agreeing_;
  std::size_t unread_ = 0;
};

}  // namespace

remedy remedy_for(const std::vector<std::pair<const spelling*, relation>>& chosen) {
  remedy made;
  for (const relation lists : both_relations) {
    std::vector<std::string_view> names;
    for (const auto& [one, its_relation] : chosen) {
      if (its_relation == lists) names.push_back(one->name);
    }
    if (!names.empty()) made.keys.push_back(fmt::format("{}={}", word_for(lists), fmt::join(names, ",")));
  }
  return made;
}

agreement agreed_edges(listing& found) { return referee(found).decide(); }

}  // namespace tool::json
