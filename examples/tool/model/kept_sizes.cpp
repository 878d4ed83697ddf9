#include "model/kept_sizes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <flowpass/core/flags.hpp>
#include <flowpass/core/sizes.hpp>

#include "model/storage_keys.hpp"

namespace tool {
namespace {

/// A value of the result whose maker has gained or lost a reader.
struct changed_value {
  flowpass::value made;
  std::uint64_t size = 0;
  std::uint64_t still_said = 0;
  edge* carrier = nullptr;
};

std::uint64_t size_said(const graph& whole, const edge& link) {
  if (link.attributes.get("bytes").is_null()) return whole.result_bytes(link.source, link.output);
  return static_cast<std::uint64_t>(std::min(std::ceil(link.bytes()), 0x1p53));
}

void write_sizes(node& maker, const std::vector<std::uint64_t>& sizes) {
  std::vector<std::string> items;
  items.reserve(sizes.size());
  for (const std::uint64_t size : sizes) items.push_back(std::to_string(size));
  maker.attributes.set("result_bytes", by_output(items));
}

void set_result_bytes(node& maker, int output, std::uint64_t size) {
  std::optional<std::vector<std::uint64_t>> sizes = sizes_in(maker.attributes.get("result_bytes"));
  if (!sizes) return;  // The key is someone else's.
  const auto place = static_cast<std::size_t>(output);
  sizes->resize(std::max(sizes->size(), place + 1), 0);
  if ((*sizes)[place] >= size) return;
  (*sizes)[place] = size;
  write_sizes(maker, *sizes);
}

changed_value& entry_for(std::unordered_map<std::uint64_t, changed_value>& changed, flowpass::value made) {
  const std::uint64_t key = (std::uint64_t{made.maker} << 32U) | static_cast<std::uint32_t>(made.output);
  return changed.try_emplace(key, changed_value{made}).first->second;
}

/// A copy makes all the outputs that its original does, whichever of them are read.
void size_copies(const flowpass::topology& records, const std::vector<std::uint64_t>& sizes,
                 std::unordered_map<std::uint64_t, changed_value>& changed) {
  const flowpass::adjacency copies = flowpass::group(records.user_nodes, [&](auto emit) {
    for (flowpass::node_id id = records.user_nodes; id < records.node_count(); ++id) {
      if (records.does_users_work(id)) emit(records.nodes[id].origin, id);
    }
  });
  for (flowpass::edge_id id = 0; id < records.user_edges; ++id) {
    if (!records.edges[id].is_data()) continue;
    for (const flowpass::node_id copy : copies[records.edges[id].source]) {
      changed_value& one = entry_for(changed, {copy, records.ports(id).output});
      one.size = std::max(one.size, sizes[id]);
    }
  }
}

/// Writes each size that no edge says any more: on an edge that carries the value, or else on its maker.
void restore_sizes(const std::unordered_map<std::uint64_t, changed_value>& changed, const flowpass::topology& records,
                   graph& result) {
  std::vector<node_index> position;
  for (flowpass::node_id id = 0, live = 0; id < records.node_count(); live += records.live(id++) ? 1U : 0U)
    position.push_back(live);
  for (const auto& [key, one] : changed) {
    if (one.size <= one.still_said) continue;
    const flowpass::role kind = records.role_of(one.made.maker);
    if (one.carrier != nullptr) {
      one.carrier->attributes.set("bytes", value::of_integer(static_cast<std::int64_t>(one.size)));
    } else if (kind == flowpass::role::ordinary || kind == flowpass::role::opaque || kind == flowpass::role::identity) {
      set_result_bytes(result.nodes[position[one.made.maker]], one.made.output, one.size);
    }
  }
}

}  // namespace

void drop_sizes_of_gone_outputs(graph& result) {
  if (!result.has_bodies()) return;
  std::set<std::pair<node_index, int>> yielded;
  for (const edge& link : result.edges) {
    if (link.yields != edge::no_yield) yielded.emplace(link.target, link.yields);
  }
  for (node_index index = 0; index < result.nodes.size(); ++index) {
    if (result.bodies_of(index) == flowpass::body_kind::none) continue;
    const std::optional<std::vector<std::uint64_t>> given =
        sizes_in(result.nodes[index].attributes.get("result_bytes"));
    if (!given) continue;
    std::vector<std::uint64_t> sizes = *given;
    for (int output = 0; std::uint64_t& size : sizes) {
      if (!yielded.contains({index, output++})) size = 0;
    }
    if (sizes != *given) write_sizes(result.nodes[index], sizes);
  }
}

void keep_sizes(const graph& source, const plan& edits, graph& result) {
  const flowpass::topology& records = edits.records();
  flowpass::flags has_changed;
  for (const flowpass::edge_record& link : records.edges) {
    if (link.is_data() && link.live() == (link.added != flowpass::reason::none)) has_changed.set(link.source);
  }
  if (!has_changed.any()) return;
  const auto said = [&](const flowpass::edge_ref<node_index>& link) {
    return size_said(source, source.edges[link.index]);
  };
  const std::vector<std::uint64_t> sizes = flowpass::edge_sizes(edits, said).value();
  if (std::ranges::max(sizes) == 0) return;

  std::unordered_map<std::uint64_t, changed_value> changed;
  auto written = result.edges.begin();
  for (flowpass::edge_id id = 0; id < records.edge_count(); ++id) {
    const flowpass::edge_record& link = records.edges[id];
    edge* const carrier = link.live() ? &*written++ : nullptr;
    if (!link.is_data() || !has_changed[link.source] || !records.live(link.source)) continue;
    const auto [at_source, at_target] = records.origins(id);
    const flowpass::edge_id origin = at_target == flowpass::no_id ? at_source : at_target;
    changed_value& one = entry_for(changed, {link.source, records.ports(id).output});
    if (origin != flowpass::no_id) one.size = std::max(one.size, sizes[origin]);
    if (carrier == nullptr) continue;
    one.still_said = std::max(one.still_said, size_said(result, *carrier));
    if (one.carrier == nullptr) one.carrier = carrier;
  }

  size_copies(records, sizes, changed);
  restore_sizes(changed, records, result);
}

}  // namespace tool
