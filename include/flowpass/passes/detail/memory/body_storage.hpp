#pragma once

// Where the values that enter and leave bodies lie.
//
// The bodies of an owner take their steps one after another, so what is inside them shares bytes as any values do. Each
// output of the owner has one offset, which several stores hold in turn: the carrier if there is one, then for each
// body the yielded value itself or else a *landing* that it is copied to, and at last the output. Ties say so.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <flowpass/passes/detail/memory/stores.hpp>

namespace flowpass::detail {

/// The part of `model_builder` that knows of bodies. It works on that one's tables.
class body_storage {
 public:
  constexpr body_storage(const basic_plan& source, const variables& state, const output_table& outputs,
                         std::vector<std::uint64_t>& bytes, memory_model& model)
      : source_(source), state_(state), outputs_(outputs), bytes_(bytes), model_(model) {
    if (graph_.has_bodies()) list_crossings();
  }

  [[nodiscard]] constexpr bool is_end(id node) const {
    return graph_.nodes[node].added == reason::bracket && !graph_.is_start(node);
  }

  /// Makes an output as large as all that flows into it, and gives its size to those of them that have none.
  constexpr void share_sizes() {
    for (const id node : source_.order()) {
      for (const id edge : source_.inputs(node)) size_view_on(edge);
      for (const id edge : graph_.is_owner(node) ? source_.inputs(node) : std::span<const id>()) raise_output(edge);
    }
    for (std::size_t at = source_.order().size(); at-- > 0;) {
      const id node = source_.order()[at];
      for (const id edge : graph_.is_owner(node) ? source_.inputs(node) : std::span<const id>()) hand_size_back(edge);
    }
  }

  /// Sizes the landings of a body, and the scratch of its end. Its nodes must have their stores.
  constexpr void plan_yields(body_id body, std::uint64_t alignment) {
    const body_record& own = graph_.bodies.list[body];
    fate_.resize(model_.stores.size(), unread);
    byte_counter spare{alignment};
    for (const id edge : from_body_[body]) {
      const int output = graph_.ports(edge).yields();
      const id from = store_on(edge);
      const bool is_first_use = from != none && fate_[from] == unread;
      if (from != none) fate_[from] = is_first_use && is_whole(edge) && output >= 0 ? output : several;
      if (output < 0) continue;
      const std::uint64_t size = bytes_[outputs_.find({own.owner, output})];
      const bool is_carried = carrier_of(own.owner, output) != none;
      const bool gathers = graph_.nodes[own.owner].bodies == body_kind::repeat && !is_carried && size > size_on(edge);
      const bool is_own = is_first_use && graph_.body_of(maker_of(from)) == body && !is_carrier(from);
      if (is_own && is_whole(edge) && !is_carried && !gathers) continue;
      bytes_[outputs_.find({own.end, output})] = size;
      gathers_.set(outputs_.find({own.end, output}), gathers);
      if (!needs_spare(edge)) continue;
      spare_at_[edge] = spare.total;
      spare.add(size_on(edge));
    }
    if (spare.total > 0) bytes_[outputs_.find({own.end, scratch})] = spare.total;
  }

  /// The node at whose start a value takes its bytes.
  [[nodiscard]] constexpr id birth_of(value made) const {
    if (!graph_.has_bodies()) return made.maker;
    if (graph_.is_owner(made.maker)) return made.output == scratch ? graph_.bodies.start_of(made.maker) : made.maker;
    const bool is_carrier = graph_.carried_by(made.maker) >= 0 && made.output == 0;
    return is_carrier || gathers_[outputs_.find(made)] ? graph_.bodies.list[graph_.body_of(made.maker)].start
                                                       : made.maker;
  }

  /// Lists the ties and the copies, once all stores are there.
  constexpr void tie_outputs() {
    if (!graph_.has_bodies()) return;
    fate_.resize(model_.stores.size(), unread);
    carrying_.assign(model_.stores.size(), -1);
    for (const id node : source_.order()) {
      if (graph_.is_owner(node)) tie_outputs_of(node);
    }
  }

  /// The store of the carrier that an edge into an owner's start gives its first value, or `none`.
  [[nodiscard]] constexpr id carrier_fed_by(id edge) const {
    const id owner = graph_.nodes[graph_.edges[edge].target].origin;
    const auto place = static_cast<id>(graph_.ports(edge).input);
    const std::span<const id> inputs = source_.inputs(owner);
    const id carrier = place < inputs.size() ? carrier_of(owner, graph_.ports(inputs[place]).slot()) : none;
    const bool fits = carrier != none && is_whole(edge) && size_on(edge) == bytes_[carrier];
    return fits ? model_.store_of[carrier] : none;
  }

  /// What lies in a carrier's bytes when the body ends is replaced by the next value, so it must be that value or dead.
  /// It must be asked about the overwrites in the order of their nodes. An input that a carrier takes is given up.
  constexpr bool admit(const overwrite& reuse) {
    if (graph_.body_of(maker_of(reuse.old)) != graph_.body_of(reuse.node)) return false;  // It is a capture.
    const id owner = graph_.nodes[reuse.node].origin;
    const bool is_entry = graph_.is_start(reuse.node);
    const id made = is_entry ? store_of({owner, graph_.carried_by(maker_of(reuse.made))}) : reuse.made;
    if (const int carried = carrying_[reuse.old]; carried >= 0) {
      if (fate_[made] != unread && fate_[made] != carried) return false;
      if (carrying_[made] >= 0 && carrying_[made] != carried) return false;
      carrying_[made] = carried;
    }
    if (is_entry) given_up_[{model_.stores[reuse.old].life, owner}] = reuse.node;
    return true;
  }

  /// Once all overwrites are admitted.
  constexpr void settle_overwrites() {
    if (!graph_.has_bodies()) return;
    release_inputs_at_starts();
    note_next_values_in_place();
  }

 private:
  // What the end of its body does with a store, where that is not just to yield it whole as one output.
  static constexpr int unread = -1;
  static constexpr int several = -2;

  constexpr void release_inputs_at_starts() {
    for (id life = 0; life < model_.users.size(); ++life) {
      for (id at = model_.users.first[life]; at < model_.users.first[life + 1]; ++at) {
        id& user = model_.users.items[at];
        if (const id start = given_up_.get({life, user}); start != none) user = start;
      }
    }
  }

  constexpr void note_next_values_in_place() {
    for (id held = 0; held < carrying_.size(); ++held) {
      if (carrying_[held] < 0) continue;
      const id end = graph_.bodies.list[graph_.body_of(maker_of(held))].end;
      const std::span<const id> users = model_.users[model_.stores[held].life];
      const id landing = store_of({end, carrying_[held]});
      if (landing != none && std::ranges::find(users, end) != users.end()) model_.may_be_in_place.set(landing);
    }
  }

  constexpr void list_crossings() {
    from_body_ = group(count_of(graph_.bodies.list), [&](auto emit) {
      each_edge(graph_, [&](id edge, const edge_record& ends) {
        if (graph_.ports(edge).is_from_body()) emit(graph_.body_of(ends.source), edge);
      });
    });
    for (id node = 0; node < graph_.user_nodes; ++node) {
      if (graph_.carried_by(node) >= 0)
        carriers_[{graph_.owner_of(node), static_cast<id>(graph_.carried_by(node))}] = node;
    }
    spare_at_.assign(graph_.edge_count(), 0);
  }

  [[nodiscard]] constexpr id carrier_of(id owner, int number) const {
    return carriers_.get({owner, static_cast<id>(number)});
  }
  [[nodiscard]] constexpr id store_of(value made) const { return model_.store_of[outputs_.find(made)]; }
  [[nodiscard]] constexpr id store_on(id edge) const { return model_.store_of[outputs_.on(edge)]; }
  [[nodiscard]] constexpr id maker_of(id store) const { return model_.stores[store].made.maker; }
  [[nodiscard]] constexpr bool is_carrier(id store) const { return graph_.carried_by(maker_of(store)) >= 0; }
  [[nodiscard]] constexpr std::uint64_t size_on(id edge) const { return bytes_[outputs_.on(edge)]; }

  /// A view of another size than its storage is not laid out as that is.
  [[nodiscard]] constexpr bool is_whole(id edge) const {
    return store_on(edge) != none && size_on(edge) == bytes_[outputs_.find(model_.stores[store_on(edge)].made)];
  }

  /// True for a yield from one carrier to another, whose source another copy may replace.
  [[nodiscard]] constexpr bool needs_spare(id edge) const {
    const id owner = graph_.edges[edge].target;
    const id from = store_on(edge);
    const id carrier = carrier_of(owner, graph_.ports(edge).yields());
    if (carrier == none || from == none || !is_carrier(from) || graph_.owner_of(maker_of(from)) != owner) return false;
    return size_on(edge) > 0 && (maker_of(from) != carrier || !is_whole(edge));
  }

  /// The number of the owner's output that the value on an edge into it becomes, or `none`.
  [[nodiscard]] constexpr id output_fed_by(id edge) const {
    const id owner = graph_.edges[edge].target;
    const edge_ports ports = graph_.ports(edge);
    if (ports.yields() >= 0) return outputs_.find({owner, ports.yields()});
    return carrier_of(owner, ports.slot()) == none ? none : outputs_.find({owner, ports.slot()});
  }

  constexpr void size_view_on(id edge) {
    if (!graph_.edges[edge].is_data() || size_on(edge) > 0) return;
    const id view = outputs_.on(edge);
    for (const id shared : state_.shared_edges(source_, outputs_[view]))
      bytes_[view] = std::max(bytes_[view], size_on(shared));
  }

  constexpr void raise_output(id edge) {
    const id output = output_fed_by(edge);
    if (output == none) return;
    const id carrier = carrier_of(graph_.edges[edge].target, outputs_[output].output);
    bytes_[output] = std::max({bytes_[output], size_on(edge), carrier == none ? 0 : bytes_[carrier]});
  }

  constexpr void hand_size_back(id edge) {
    const id output = output_fed_by(edge);
    if (output == none) return;
    const id carrier = carrier_of(graph_.edges[edge].target, outputs_[output].output);
    if (carrier != none) bytes_[carrier] = bytes_[output];
    if (size_on(edge) == 0) bytes_[outputs_.on(edge)] = bytes_[output];
  }

  /// Makes `store` the next to hold an output.
  constexpr void hold(value output, id store) {
    if (store == none || model_.stores[store].bytes == 0) return;
    id& latest = holders_[{output.maker, static_cast<id>(output.output)}];
    if (latest != none) model_.ties.push_back({latest, store});
    latest = store;
  }

  [[nodiscard]] constexpr store_copy copy_along(id edge, copy_time when, int output, id to) const {
    const edge_record& ends = graph_.edges[edge];
    const int body = when == copy_time::end ? graph_.bodies.list[graph_.body_of(ends.source)].number : 0;
    return {{.owner = ends.target,
             .body = body,
             .when = when,
             .output = output,
             .source = ends.source,
             .source_output = graph_.ports(edge).output,
             .size = size_on(edge),
             .gathers = gathers_[outputs_.find(model_.stores[to].made)]},
            store_on(edge),
            to};
  }

  constexpr void tie_outputs_of(id owner) {
    for (const id edge : source_.inputs(owner)) {
      const int number = graph_.ports(edge).slot();
      const id carrier = carrier_of(owner, number);
      if (carrier == none || bytes_[carrier] == 0) continue;
      carrying_[model_.store_of[carrier]] = number;
      hold({owner, number}, model_.store_of[carrier]);
      model_.copies.push_back(copy_along(edge, copy_time::entry, number, model_.store_of[carrier]));
    }
    const body_range bodies = graph_.bodies.of_owner(owner);
    for (const body_id body : bodies) tie_yields_of(body);
    for (const id edge : from_body_[bodies.first]) {
      const value output{owner, graph_.ports(edge).yields()};
      if (output.output >= 0) hold(output, store_of(output));
    }
  }

  /// The copies into carriers come last, so that all others still find the old values.
  constexpr void tie_yields_of(body_id body) {
    const body_record& own = graph_.bodies.list[body];
    std::vector<store_copy> into_carriers;
    for (const id edge : from_body_[body]) {
      const int output = graph_.ports(edge).yields();
      if (output < 0) continue;
      const id landing = store_of({own.end, output});
      hold({own.owner, output}, landing == none ? store_on(edge) : landing);
      if (landing == none) continue;
      store_copy last = copy_along(edge, copy_time::end, output, landing);
      if (needs_spare(edge)) {
        last.from = store_of({own.end, scratch});
        last.copy.from = spare_at_[edge];
        model_.copies.push_back(copy_along(edge, copy_time::end, output, last.from));
        model_.copies.back().copy.to = spare_at_[edge];
      }
      (carrier_of(own.owner, output) == none ? model_.copies : into_carriers).push_back(last);
    }
    model_.copies.insert(model_.copies.end(), into_carriers.begin(), into_carriers.end());
  }

  const basic_plan& source_;
  const topology& graph_ = source_.records();
  const variables& state_;
  const output_table& outputs_;
  std::vector<std::uint64_t>& bytes_;
  memory_model& model_;
  adjacency from_body_;                   ///< For each body, the data edges to its owner.
  id_map<tuple_key, id> carriers_{none};  ///< By owner and number.
  id_map<tuple_key, id> holders_{none};   ///< The same: the store that was last to hold that output.
  id_map<tuple_key, id> given_up_{none};  ///< By the life of an input and its owner: the start, which is its last use.
  flags gathers_;                         ///< The landings that hold the values of all trips, by output number.
  std::vector<std::uint64_t> spare_at_;   ///< For each edge that `needs_spare`: its place in the scratch of the end.
  std::vector<int> fate_;                 ///< For each store: the output that it is yielded as.
  std::vector<int> carrying_;             ///< For each store: the carrier of its body in whose bytes it may lie, or -1.
};

}  // namespace flowpass::detail
