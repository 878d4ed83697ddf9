#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "json/values.hpp"
#include "model/graph.hpp"
#include "model/storage_keys.hpp"

namespace tool {

/// What the nodes say about devices in `not_on` and in a `cost` for each, read once. Devices are compared by their
/// text, since the keys of an object have no other form.
class device_rules {
 public:
  explicit device_rules(const graph& source) {
    for (node_index index = 0; const node& it : source.nodes) {
      for (const value& device : items_in(it.attributes.get("not_on"))) barred_[index].insert(device.text());
      if (it.cost().kind() == value::form::compound) read_costs(it.cost(), costs_[index]);
      ++index;
    }
  }

  /// True if no node's cost depends on its device.
  [[nodiscard]] bool are_alike() const { return costs_.empty(); }

  /// A node with a cost for each device cannot run on those that it leaves out.
  [[nodiscard]] bool is_barred(node_index index, const value& device) const {
    const auto barred = barred_.find(index);
    if (barred != barred_.end() && barred->second.contains(device.text())) return true;
    const auto costs = costs_.find(index);
    return costs != costs_.end() && !costs->second.contains(device.text());
  }

  /// For a node with a cost for each device, on one that is not barred.
  [[nodiscard]] double cost_on(node_index index, const value& device) const {
    return costs_.at(index).at(device.text());
  }

  /// The answer to the library's `not_on`.
  [[nodiscard]] auto not_on() const {
    return [this](node_index index, const value& device) { return is_barred(index, device); };
  }

 private:
  using cost_table = std::unordered_map<std::string_view, double>;

  static void read_costs(const value& given, cost_table& table) {
    for (const auto& [device, cost] : json::members_of(given)) {
      if (!cost.is_null()) table.emplace(device.text(), as_double(number_in(cost.text())));
    }
  }

  std::unordered_map<node_index, std::unordered_set<std::string_view>> barred_;
  std::unordered_map<node_index, cost_table> costs_;
};

}  // namespace tool
