#pragma once

// Random programs that draw every fact about memory together, and a machine that runs them on real bytes.

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/passes/cluster.hpp>

namespace test {

struct source_port {
  flowpass::node_id node = 0;
  int output = 0;
};

/// One that computes hashes what it reads into each of its two outputs, but for one that is a view of its first input.
struct kernel {
  flowpass::role role = flowpass::role::ordinary;
  std::vector<source_port> inputs = {};
  std::array<std::size_t, 2> sizes = {1, 1};
  int viewing_output = -1;
  bool writes = false;
  bool may_overwrite = false;
  std::optional<bool> prefilled = {};
  bool keep = false;
  int device = 0;
  std::optional<std::size_t> cluster = {};

  [[nodiscard]] bool computes() const { return role == flowpass::role::ordinary || role == flowpass::role::opaque; }
  [[nodiscard]] bool is_prefilled() const { return prefilled.value_or(keep && inputs.empty()); }
};

using kernels = std::vector<kernel>;

}  // namespace test

template <>
struct flowpass::graph_traits<test::kernels> {
  using node = node_id;
  static void describe(const test::kernels& code, describer<node>& out) {
    for (node at = 0; const test::kernel& it : code) {
      out.node(at, {.role = it.role, .pure = true, .keep = it.keep});
      if (it.viewing_output >= 0) out.view(at, {.output = it.viewing_output, .input = 0});
      for (bool first = true; const test::source_port& input : it.inputs)
        out.data(input.node, at, {.output = input.output, .writes = std::exchange(first, false) && it.writes});
      ++at;
    }
  }
};

namespace test {

inline void draw_clusters(kernels& code, std::mt19937& random) {
  const auto barred = random();
  const auto fusible = [&](flowpass::node_id at) {
    return code[at].role == flowpass::role::ordinary && ((barred >> (at % 30)) & 3U) != 0;
  };
  const flowpass::cluster_options rules{.device_of = [&](flowpass::node_id at) { return code[at].device; },
                                        .max_size = 2 + (random() % 5)};
  const auto found = flowpass::cluster(code, fusible, rules).value();
  for (flowpass::node_id at = 0; at < code.size(); ++at) code[at].cluster = found(at);
}

inline kernels random_kernels(std::mt19937& random) {
  using flowpass::role;
  const auto below = [&](std::size_t count) { return static_cast<int>(random() % count); };
  kernels code;
  std::vector<source_port> live;
  const auto any = [&] { return live[live.size() - 1 - (random() % std::min<std::size_t>(live.size(), 9))]; };
  const int devices = 1 + below(2);
  const auto add = [&](kernel it) {
    it.sizes = {4 * (1 + (random() % 3)), 1 + (random() % 20)};
    it.device = below(devices);
    code.push_back(std::move(it));
    return static_cast<flowpass::node_id>(code.size() - 1);
  };
  const int kinds = 10 + below(3);
  for (int count = 6 + below(20); count > 0; --count) {
    const int kind = live.empty() ? 0 : below(kinds);
    if (kind == 0) {
      const auto said = std::array<std::optional<bool>, 3>{std::nullopt, true, false}.at(random() % 3);
      live.push_back({add({.prefilled = said, .keep = below(2) == 0})});
    } else if (kind == 10) {
      const flowpass::node_id fork = add({.role = role::switch_, .inputs = {any(), any()}});
      live.push_back({add({.role = role::merge, .inputs = {{fork, 0}, {add({.inputs = {{fork, 1}, any()}})}}})});
    } else if (kind == 1) {
      live.push_back({add({.role = role::opaque, .inputs = {any()}})});
    } else {
      kernel it{.inputs = {any(), any()}, .viewing_output = kind < 4 ? below(2) : -1, .writes = kind == 2};
      it.inputs.resize(1 + (random() % 2));
      it.may_overwrite = kind > 5;
      it.keep = below(8) == 0;
      live.push_back({add(it)});
      if (below(3) == 0) live.push_back({live.back().node, 1});
    }
  }
  if (below(3) != 0) draw_clusters(code, random);
  return code;
}

/// Null bytes are a dead value.
using region = std::span<std::uint8_t>;

/// Runs a kernel or a whole cluster at a time, and does the worst that each could. A kernel spoils its outputs when it
/// starts, and reads its inputs only when it ends. A cluster claims its outputs when it starts, and reads its inputs
/// again when it ends. An opaque kernel yields its outputs when it starts, and reads its inputs again when it ends.
class byte_machine {
 public:
  using unit = std::vector<flowpass::node_id>;

  /// `place(node, output)` gives the bytes of an output that is no view.
  template <class Place>
  byte_machine(const kernels& code, const Place& place) : code_(&code), outputs_(code.size()) {
    for (flowpass::node_id at = 0; at < code.size(); ++at) {
      for (int output = 0; output < 2 && code[at].computes(); ++output) {
        if (output != code[at].viewing_output) outputs_[at].at(output) = place(at, output);
      }
      if (code[at].is_prefilled()) fill(outputs_[at][0], at);
    }
  }

  void start(const unit& members) {
    if (members.size() == 1) {
      (*code_)[members[0]].role == flowpass::role::opaque ? compute(members[0]) : spoil(members[0]);
      return;
    }
    if (is_dead(members)) return;
    for (const source_port& made : outputs_of(members)) fill(input(made), 0xc1a1);
  }

  void end(const unit& members) {
    const std::vector<source_port> claimed = members.size() > 1 ? outputs_of(members) : std::vector<source_port>{};
    const bool was_dead = is_dead(members);
    for (const flowpass::node_id at : members) {
      for (const source_port& made : claimed) {
        if (made.node == at && !was_dead) note(at, input(made));
      }
      if (members.size() > 1) spoil(at);
      if ((*code_)[at].role != flowpass::role::opaque) compute(at);
    }
    for (const flowpass::node_id at : members) {
      if (was_dead || (members.size() == 1 && (*code_)[at].role != flowpass::role::opaque)) continue;
      for (const source_port& from : (*code_)[at].inputs) {
        if (std::ranges::count(members, from.node) == 0) note(at, input(from));
      }
    }
  }

  /// True if a merge has a value already, so that it need not wait for its other side.
  [[nodiscard]] bool has_value(flowpass::node_id merge) const {
    return input((*code_)[merge].inputs[0]).data() != nullptr;
  }

  /// What each kernel read, and the bytes of each kept one.
  auto outcome() {
    std::vector<std::uint8_t> kept;
    for (std::size_t at = 0; at < outputs_.size(); ++at) {
      if ((*code_)[at].keep) kept.insert(kept.end(), outputs_[at][0].begin(), outputs_[at][0].end());
    }
    return std::pair(seen_, kept);
  }

 private:
  [[nodiscard]] region input(const source_port& from) const { return outputs_[from.node].at(from.output); }

  [[nodiscard]] bool is_dead(const unit& members) const {
    return std::ranges::any_of(members, [&](flowpass::node_id at) {
      return std::ranges::any_of((*code_)[at].inputs, [&](const source_port& from) {
        return std::ranges::count(members, from.node) == 0 && input(from).data() == nullptr;
      });
    });
  }

  /// The storage that the members make, and that a kernel outside reads.
  [[nodiscard]] std::vector<source_port> outputs_of(const unit& members) const {
    std::vector<source_port> found;
    for (flowpass::node_id reader = 0; reader < code_->size(); ++reader) {
      if (std::ranges::count(members, reader) > 0) continue;
      std::ranges::copy_if((*code_)[reader].inputs, std::back_inserter(found), [&](const source_port& from) {
        const kernel& maker = (*code_)[from.node];
        return std::ranges::count(members, from.node) > 0 && from.output != maker.viewing_output &&
               !maker.is_prefilled();
      });
    }
    return found;
  }

  void spoil(flowpass::node_id at) {
    const kernel& it = (*code_)[at];
    if (it.is_prefilled() || is_dead({at})) return;
    const auto is_reused = [&](const source_port& from) { return input(from).data() == outputs_[at][0].data(); };
    if (!it.may_overwrite || std::ranges::none_of(it.inputs, is_reused)) fill(outputs_[at][0], 0xdead);
    fill(outputs_[at][1], 0xdead);
  }

  void compute(flowpass::node_id at) {
    const kernel& it = (*code_)[at];
    std::vector<region> inputs;
    for (const source_port& from : it.inputs) {
      if (input(from).data() != nullptr) inputs.push_back(input(from));
    }
    if (it.role == flowpass::role::switch_) outputs_[at].at(inputs[1][0] % 2) = inputs[0];
    if (it.role == flowpass::role::merge) outputs_[at][0] = inputs[0];
    if (!it.computes() || it.is_prefilled()) return;
    if (inputs.size() < it.inputs.size()) {
      outputs_[at] = {};
      return;
    }
    for (const region& bytes : inputs) note(at, bytes);
    const std::uint64_t hash = seen_[at] + at;
    const auto is_overrun = [&](const region& old) {
      return old.data() == outputs_[at][0].data() && old.size() < outputs_[at][0].size();
    };
    fill(outputs_[at][0], std::ranges::any_of(inputs, is_overrun) ? 0xbad : hash);
    fill(outputs_[at][1], ~hash);
    if (it.writes) fill(inputs[0], hash + 1);
    if (it.viewing_output >= 0) outputs_[at].at(it.viewing_output) = inputs[0];
  }

  void note(flowpass::node_id reader, region bytes) {
    std::uint64_t& hash = seen_[reader];
    for (const std::uint8_t byte : bytes) hash = (hash * 1099511628211U) ^ byte;
  }

  static void fill(region bytes, std::uint64_t seed) {
    for (std::uint8_t& it : bytes) it = static_cast<std::uint8_t>((seed = (seed * 6364136223846793005U) + 1) >> 56U);
  }

  const kernels* code_;
  std::vector<std::array<region, 2>> outputs_;
  std::map<flowpass::node_id, std::uint64_t> seen_;
};

}  // namespace test
