#include "model/time_keys.hpp"

#include <algorithm>

#include <flowpass/adapters/graphviz/text.hpp>

#include "system/failure.hpp"
#include "system/text.hpp"

namespace tool {

void check_costs(const graph& it, const key_names& names) {
  if (std::ranges::any_of(it.nodes, [](const node& one) { return !one.cost().is_null(); })) return;
  if (names.renames("cost")) {
    const std::string_view name = names.in_file(owner::node, "cost");
    if (name != "cost") throw failure("--key: no node has a number called \"{}\"", shortened(name));
    return;
  }
  for (const char* const name : {"duration", "weight", "time"}) {
    const auto has_number = [&, own = key::named(name)](const node& one) {
      return flowpass::graphviz::number_in(one.attributes.get(own).text()).has_value();
    };
    if (std::ranges::any_of(it.nodes, has_number))
      throw failure(
          R"(no node has a "cost", but some have a "{0}"; give --key cost={0}, or --key cost=cost to do without)",
          name);
  }
}

std::string check_delays(const graph& it, const key_names& names, bool is_timed) {
  const auto seems_meant = [&](const edge& one) {
    const value& delay = one.attributes.get("delay");
    return delay.is_number() || (is_timed && starts_as_a_number(delay.text()));
  };
  const auto is_read = [](const edge& one) { return one.attributes.get("delay").is_number(); };
  const auto unread = std::ranges::find_if(
      it.edges, [&](const edge& one) { return !one.attributes.get("delay").is_null() && !is_read(one); });
  if (unread == it.edges.end() && !names.renames("delay")) return "";
  const std::string name = shortened(names.in_file(owner::edge, "delay"));
  if (std::ranges::none_of(it.edges, seems_meant))
    return printable(fmt::format("note: no edge has a number as its \"{}\", so there are no delays", name)) + '\n';
  if (unread == it.edges.end()) return "";
  throw failure("edge {} -> {}: \"{}\" must be a plain number, not {}", shown(it.nodes[unread->source].id),
                shown(it.nodes[unread->target].id), name, shown(unread->attributes.get("delay")));
}

}  // namespace tool
