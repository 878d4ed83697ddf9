#pragma once

// A pass asks each of the user's callables once, into a table by id, so that the rest of it need be no template.

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include <flowpass/core/flags.hpp>
#include <flowpass/core/plan.hpp>

namespace flowpass {

/// Stands where an optional callable was not given.
struct unset {};

/// What callable `F` answers about an `Argument`. A pointer to a member counts as a callable.
template <class F, class Argument>
using answer_t = std::remove_cvref_t<std::invoke_result_t<const F&, const Argument&>>;

/// False for the type of an option that was left `unset`.
template <class F>
inline constexpr bool given = !std::same_as<F, unset>;

/// Which nodes or edges `ask` asks about.
enum class asked : std::uint8_t {
  working,  ///< The nodes that do the work of one of the user's, or the data edges.
  all,
};

/// For `ask`: one entry for each `node_id` of a plan or rewriter. A new node answers as the one that it was made for.
template <numbered_graph Source>
class by_node {
 public:
  using node_type = typename Source::node_type;

  constexpr explicit by_node(const Source& source, asked which = asked::working) : source_(&source), which_(which) {}

  [[nodiscard]] constexpr node_id size() const { return source_->id_limit(); }
  [[nodiscard]] constexpr bool is_asked(node_id node) const {
    return which_ == asked::all || source_->records().does_users_work(node);
  }
  constexpr const node_type& operator[](node_id node) const { return source_->handle_of(node); }
  [[nodiscard]] constexpr error<node_type> blame(node_id node, fault what) const {
    return source_->named({.what = what, .nodes = {node}});
  }

 private:
  const Source* source_;
  asked which_;
};

/// For `ask`: one entry for each of the user's edges, also those that a plan removes. It asks with an `edge_ref`.
template <numbered_graph Source>
class by_edge {
 public:
  using node_type = typename Source::node_type;

  constexpr explicit by_edge(const Source& source, asked which = asked::working) : source_(&source), which_(which) {}

  [[nodiscard]] constexpr edge_id size() const { return source_->records().user_edges; }
  [[nodiscard]] constexpr bool is_asked(edge_id edge) const {
    return which_ == asked::all || source_->records().edges[edge].is_data();
  }
  constexpr edge_ref<node_type> operator[](edge_id edge) const { return source_->user_edge(edge); }
  [[nodiscard]] constexpr error<node_type> blame(edge_id edge, fault what) const {
    const edge_record& ends = source_->records().edges[edge];
    return source_->named({.what = what, .nodes = {ends.source, ends.target}});
  }

 private:
  const Source* source_;
  asked which_;
};

/// For `ask`: one entry for each item of a list that has `size()` and `[]`.
template <class Devices>
class by_device {
 public:
  constexpr explicit by_device(const Devices& devices) : devices_(&devices) {}

  [[nodiscard]] constexpr std::uint32_t size() const { return static_cast<std::uint32_t>(devices_->size()); }
  [[nodiscard]] static constexpr bool is_asked(std::uint32_t /*device*/) { return true; }
  constexpr decltype(auto) operator[](std::uint32_t device) const { return (*devices_)[device]; }

 private:
  const Devices* devices_;
};

/// What `ask` fills: a std::vector, or for bools `flags`.
template <class Value>
using table_t = std::conditional_t<std::same_as<Value, bool>, flags, std::vector<Value>>;

namespace detail {

template <class Value>
constexpr table_t<Value> blank_table(id size) {
  if constexpr (std::same_as<Value, bool>) {
    return flags(size);
  } else {
    return zeros<Value>(size);
  }
}

constexpr void set_entry(flags& table, id place, bool entry) { table.set(place, entry); }

template <class Value>
constexpr void set_entry(std::vector<Value>& table, id place, Value entry) {
  table[place] = std::move(entry);
}

}  // namespace detail

/// A table `by_node`, `by_edge` or `by_device` of `read(callable(item))`, with `Value()` for the items that are not
/// asked about. If the callable is `unset`, the table is empty and nothing is allocated.
template <std::default_initializable Value, class Items, class Callable, class Read = std::identity>
constexpr table_t<Value> ask(const Items& items, const Callable& callable, const Read& read = {}) {
  if constexpr (given<Callable>) {
    table_t<Value> table = detail::blank_table<Value>(items.size());
    for (detail::id item = 0; item < items.size(); ++item) {
      if (!items.is_asked(item)) continue;
      detail::set_entry(table, item, static_cast<Value>(read(std::invoke(callable, items[item]))));
    }
    return table;
  } else {
    return {};
  }
}

/// The same by node or edge, where `read` gives a std::optional<Value> that is empty for a bad answer. The first of
/// those is the error `if_bad`, which names the node or the edge's ends. A `result` as the callable hands its error on.
/// Linear time.
template <std::default_initializable Value, class Items, class Callable, class Read>
constexpr result<table_t<Value>, typename Items::node_type> ask(const Items& items, const Callable& callable,
                                                                const Read& read, [[maybe_unused]] fault if_bad) {
  if constexpr (detail::is_result<Callable>) {
    if (!callable.has_value()) return callable.error();
  }
  if constexpr (given<Callable>) {
    table_t<Value> table = detail::blank_table<Value>(items.size());
    for (detail::id item = 0; item < items.size(); ++item) {
      if (!items.is_asked(item)) continue;
      std::optional<Value> entry = read(std::invoke(callable, items[item]));
      if (!entry.has_value()) return items.blame(item, if_bad);
      detail::set_entry(table, item, std::move(*entry));
    }
    return table;
  } else {
    return table_t<Value>();
  }
}

}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
