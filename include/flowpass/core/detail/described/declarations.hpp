#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <flowpass/core/basic_plan.hpp>
#include <flowpass/detail/entry.hpp>

namespace flowpass::detail {

/// A label as the key of a table.
struct label_key {
  label name;

  constexpr operator std::string_view() const { return name.key(); }
};

/// What a describer has been told besides the records.
struct description {
  std::span<const std::pair<id, view_facts>> views;
  bool names_slots = false;
  bool has_keep = false;
  std::optional<bool> outputs_are_marked = {};
  bool speaks_of_bodies = false;
  std::span<const membership> members = {};
  std::span<const std::pair<id, int>> carriers = {};
};

FLOWPASS_ENTRY void number_channels(topology& graph, const id_table<label_key>& channels);

FLOWPASS_ENTRY shared_ptr<plan_state> shared_state(topology&& graph);

/// Gives out the input slots, and checks the ports, views, bodies and channels of a graph that has just been described.
FLOWPASS_ENTRY std::optional<problem> settle_description(topology& graph, const description& said);

/// The first fault in how a graph hangs together, once its ports are known to be right.
FLOWPASS_ENTRY std::optional<problem> find_flow_fault(const basic_plan& source);

/// Appends to a plan that no other shares yet.
class appender;

/// Checks a described graph that has writes, and adds its dependencies. It is a template only so that it is compiled
/// where a write is described, and nowhere else.
template <std::same_as<appender> Editor>
FLOWPASS_ENTRY std::optional<problem> settle_dependencies(const shared_ptr<plan_state>& state);

}  // namespace flowpass::detail

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/core/detail/described/entry.hpp>
#endif
