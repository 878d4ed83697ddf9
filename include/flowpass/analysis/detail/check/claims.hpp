#pragma once

// Lists what needs bytes, and from which step. A run goes through each body once, and through the arms of a `one_of`
// in turn. That stands for any arm and any number of trips, because all that comes from outside lasts until the owner
// ends, and all that a body hands on lies in the owner's outputs when it ends. So an output is claimed anew at the end
// of each body, and by its carrier at the start.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <flowpass/analysis/detail/check/copies.hpp>
#include <flowpass/analysis/detail/check/question.hpp>
#include <flowpass/analysis/detail/check/storages.hpp>

namespace flowpass::detail::audit {

enum class claimant : std::uint8_t {
  node,     ///< What a node makes as it runs, or an owner needs from its start.
  carrier,  ///< An owner's output, as a trip starts.
  yield,    ///< An owner's output, as a body ends.
};

/// One storage, where the user has put it.
struct claim {
  value made;
  claimant by = claimant::node;
  id first = made.maker;  ///< It is alive from this node...
  id last = first;        ///< ...until this one at least.
  body_id body = none;    ///< The one that holds all its uses.
  std::uint64_t exact_size = 0;
  std::uint64_t size = 0;  ///< Rounded up to the alignment.
  std::optional<std::uint64_t> offset = {};
  bool prefilled = false;
  std::vector<id> edges = {};
  bool stays = false;     ///< To the end of its body, or of the run.
  bool is_inner = false;  ///< Only members of its maker's cluster know of it.
};

/// The carrier of each pair of an owner and an output.
using carrier_table = std::map<std::pair<id, int>, id>;

class claim_list {
 public:
  claim_list(const basic_plan& source, const arena_question& question)
      : source_(source), question_(question), walk_(source, question.answers.results) {
    for (output_record& output : walk_.outputs) {
      for (const id edge : output.edges) output.bytes = std::max(output.bytes, question.answers.edge_bytes[edge]);
    }
    offsets_.resize(walk_.outputs.size());
    for (id node = 0; node < graph_.bodies.carried.size(); ++node) {
      if (graph_.carried_by(node) >= 0) carriers[{graph_.owner_of(node), graph_.carried_by(node)}] = node;
    }
    const std::vector<feeds> owners_outputs = list_feeds();
    for (const feeds& fed : owners_outputs) raise_size(fed);
    for (std::size_t at = owners_outputs.size(); at-- > 0;) lend_size(owners_outputs[at]);
    for (id at = 0; at < walk_.outputs.size(); ++at) add_output(at);
    for (const feeds& fed : owners_outputs) add_owners_output(fed);
    for (handover& step : handovers_) find_sources(step);
    if (question.copies) add_copies(*question.copies);
  }

  std::vector<claim> claims;
  carrier_table carriers;
  std::optional<problem> stray_carrier;  ///< One that was given another offset than its owner's output.

  /// The first owner whose listed copies do not bring each value to its place.
  [[nodiscard]] std::optional<problem> find_bad_copy() const {
    if (!question_.copies) return {};
    for (const handover& step : handovers_) {
      if (const std::optional<int> output = step.first_undelivered())
        return problem{.what = fault::bad_copy, .nodes = {step.owner}, .number = *output};
    }
    return {};
  }

 private:
  /// The edges that give an owner one of its outputs.
  struct feeds {
    value made;
    id first_value = none;
    std::vector<id> yields = {};
  };

  [[nodiscard]] claim sized(claim bare, std::uint64_t size) const {
    bare.exact_size = size;
    bare.size = static_cast<std::uint64_t>(byte_counter{question_.rules.alignment}.add(size).value_or(INT64_MAX));
    return bare;
  }

  /// Gives a claim the uses of an output.
  void add_with_uses(claim placed, id output) {
    std::tie(placed.edges, placed.stays) = walk_.uses_of(output);
    placed.body = graph_.body_of(walk_.outputs[output].made.maker);
    offsets_[output] = placed.offset;
    claims.push_back(std::move(placed));
  }

  void add_output(id at) {
    const value made = walk_.outputs[at].made;
    const bool is_owner = graph_.is_owner(made.maker);
    if (walk_.outputs[at].is_view || walk_.outputs[at].is_variable) return;
    const bool lies_elsewhere =
        is_owner || graph_.carried_by(made.maker) >= 0 || graph_.role_of(made.maker) == role::constant;
    if (lies_elsewhere && made.output != scratch) return;
    const std::uint64_t size = walk_.size_of(at);
    if (size == 0) return;
    const claim placed{.made = made,
                       .first = is_owner ? graph_.bodies.start_of(made.maker) : made.maker,
                       .last = made.maker,
                       .offset = question_.offset_of(made),
                       .prefilled = question_.answers.prefilled[made.maker] && made.output != scratch};
    add_with_uses(sized(placed, size), at);
  }

  /// A view with no size of its own has that of its storage.
  [[nodiscard]] std::uint64_t bytes_on(id edge) const {
    const output_record& record = walk_.outputs[walk_.number_on(edge)];
    return record.bytes > 0 || record.root == none ? record.bytes : walk_.outputs[record.root].bytes;
  }

  /// The outputs of all owners, each owner after those inside it.
  [[nodiscard]] std::vector<feeds> list_feeds() const {
    std::vector<feeds> all;
    for (const id owner : source_.order()) {
      if (!graph_.is_owner(owner)) continue;
      std::map<int, feeds> own;
      const auto of = [&](int output) -> feeds& {
        return own.try_emplace(output, feeds{{owner, output}}).first->second;
      };
      for (const id edge : source_.inputs(owner)) {
        const edge_ports ports = graph_.ports(edge);
        if (ports.yields() >= 0) of(ports.yields()).yields.push_back(edge);
        if (carriers.contains({owner, ports.slot()})) of(ports.slot()).first_value = edge;
      }
      for (auto& [output, fed] : own) all.push_back(std::move(fed));
    }
    return all;
  }

  [[nodiscard]] id carrier_of(value made) const { return walk_.number_of({carriers.at({made.maker, made.output}), 0}); }

  /// An output is as large as all that it is given.
  void raise_size(const feeds& fed) {
    std::uint64_t size = walk_.size_of(walk_.number_of(fed.made));
    if (fed.first_value != none)
      size = std::max({size, bytes_on(fed.first_value), walk_.size_of(carrier_of(fed.made))});
    for (const id edge : fed.yields) size = std::max(size, bytes_on(edge));
    walk_.outputs[walk_.number_of(fed.made)].bytes = size;
  }

  /// What it is given with no size is as large as itself.
  void lend_size(const feeds& fed) {
    const std::uint64_t size = walk_.outputs[walk_.number_of(fed.made)].bytes;
    const auto lend = [&](id edge) {
      if (bytes_on(edge) == 0) walk_.outputs[walk_.number_on(edge)].bytes = size;
    };
    if (fed.first_value != none) {
      walk_.outputs[carrier_of(fed.made)].bytes = size;
      lend(fed.first_value);
    }
    std::ranges::for_each(fed.yields, lend);
  }

  void add_owners_output(const feeds& fed) {
    const value made = fed.made;
    const std::uint64_t size = walk_.outputs[walk_.number_of(made)].bytes;
    if (size == 0) return;
    const id start = graph_.bodies.start_of(made.maker);
    claim placed = sized({.made = made, .first = start, .offset = question_.offset_of(made)}, size);
    const bool is_per_trip = graph_.nodes[made.maker].bodies == body_kind::repeat && fed.first_value == none;
    const bool gathers = is_per_trip && bytes_on(fed.yields[0]) < size;
    const auto deliver = [&](id bracket, id edge) {
      handover_at(made.maker, bracket)
          .deliveries.push_back(
              {made.output, walk_.number_on(edge), bytes_on(edge), placed.offset.value_or(0), size, gathers});
    };
    if (fed.first_value != none) {
      add_carrier(placed);
      deliver(start, fed.first_value);
    }
    for (const id edge : fed.yields) {
      const id end = graph_.bodies.list[graph_.body_of(graph_.edges[edge].source)].end;
      deliver(end, edge);
      if (gathers) continue;
      placed.by = claimant::yield;
      placed.first = placed.last = end;
      if (end != last_end_of(made.maker)) claims.push_back(placed);
    }
    if (!gathers) placed.first = last_end_of(made.maker);
    placed.last = made.maker;
    add_with_uses(std::move(placed), walk_.number_of(made));
  }

  [[nodiscard]] id last_end_of(id owner) const {
    return graph_.bodies.list[graph_.bodies.of_owner(owner).last - 1].end;
  }

  void add_carrier(claim placed) {
    const value carrier{carriers.at({placed.made.maker, placed.made.output}), 0};
    const std::optional<std::uint64_t> own = question_.offset_of(carrier);
    if (own && placed.offset && own != placed.offset)
      stray_carrier = problem{.what = fault::bad_copy, .nodes = {placed.made.maker}, .number = placed.made.output};
    placed.by = claimant::carrier;
    add_with_uses(std::move(placed), walk_.number_of(carrier));
  }

  handover& handover_at(id owner, id bracket) {
    const auto [found, is_new] = handover_numbers_.try_emplace(bracket, handovers_.size());
    if (is_new) handovers_.push_back({owner, bracket});
    return handovers_[found->second];
  }

  /// A view is delivered from where its storage lies.
  void find_sources(handover& step) const {
    for (delivery& wanted : step.deliveries) {
      const id root = walk_.outputs[wanted.content].root;
      if (root == none || !offsets_[root]) continue;
      wanted.content = root;
      wanted.from = offsets_[root];
      wanted.is_local = question_.where.device(walk_.outputs[root].made.maker) == question_.where.device(step.owner);
    }
  }

  /// The bracket at which a copy is done, or `none` if the graph has no such place.
  [[nodiscard]] id bracket_of(const listed_copy& copy) const {
    if (copy.owner == none || !graph_.is_owner(copy.owner)) return none;
    if (copy.is_entry) return graph_.bodies.start_of(copy.owner);
    for (const body_id body : graph_.bodies.of_owner(copy.owner)) {
      if (graph_.bodies.list[body].number == copy.body) return graph_.bodies.list[body].end;
    }
    return none;
  }

  /// What a copy writes outside the outputs is a spare block, which is alive for that step.
  void add_copies(const std::vector<listed_copy>& copies) {
    std::map<std::tuple<id, id, std::uint64_t>, std::uint64_t> spares;
    for (const listed_copy& copy : copies) {
      const id bracket = bracket_of(copy);
      if (bracket == none) continue;
      handover& step = handover_at(copy.owner, bracket);
      step.copies.push_back(copy);
      if (copy.size == 0 || step.is_into_output(copy)) continue;
      std::uint64_t& size = spares[{copy.owner, bracket, copy.to}];
      size = std::max(size, copy.size);
    }
    for (const auto& [place, size] : spares) {
      const auto [owner, bracket, offset] = place;
      claims.push_back(sized({.made = {owner, scratch}, .first = bracket, .offset = offset}, size));
    }
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  const arena_question& question_;
  storage_walk walk_;
  std::vector<std::optional<std::uint64_t>> offsets_;  ///< Of each of the walk's outputs that has a claim.
  std::vector<handover> handovers_;
  std::map<id, std::size_t> handover_numbers_;  ///< By bracket.
};

}  // namespace flowpass::detail::audit
