#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <flowpass/core/callables.hpp>
#include <flowpass/core/time.hpp>
#include <flowpass/core/validate.hpp>
#include <flowpass/passes/cluster/clustering.hpp>
#include <flowpass/passes/detail/cluster/declarations.hpp>

namespace flowpass {

/// Says whether two groups of nodes may become one, or is `unset` for yes.
template <class F, class Node>
concept optional_fusion_test = !given<F> || std::predicate<const F&, std::span<const Node>, std::span<const Node>>;

/// Gives what it gains to make two groups of nodes one, as any number, or is `unset` for 0.
template <class F, class Node>
concept optional_fusion_gain =
    !given<F> || detail::number<detail::answer_or_unset_t<F, std::span<const Node>, std::span<const Node>>>;

/// Which clusters `cluster` may form, and which it prefers.
template <class DeviceOf = unset, class MayFuse = unset, class Gain = unset>
struct cluster_options {
  DeviceOf device_of = {};
  std::size_t min_size = 2;  ///< The nodes of a smaller cluster are left in none.
  std::size_t max_size = SIZE_MAX;
  MayFuse may_fuse = {};  ///< It gets two spans of nodes, each in no order. An edge leads from the first to the second.
  Gain gain = {};         ///< It gets the same. The greatest gains are taken first, and a negative one never.
};

namespace detail {

template <class Node, class Options>
class users_fusion_judge final : public fusion_judge {
 public:
  constexpr users_fusion_judge(const plan<Node>& source, const Options& options)
      : source_(source), options_(options), members_(source.id_limit(), std::vector<Node>{}) {}

  constexpr void start(id node) override { members_[node].push_back(source_.handle_of(node)); }

  constexpr void merge(id kept, id gone) override {
    std::vector<Node> fewer = std::exchange(members_[gone], {});
    if (fewer.size() > members_[kept].size()) std::swap(fewer, members_[kept]);
    for (const Node& member : fewer) members_[kept].push_back(member);
  }

  [[nodiscard]] constexpr double gain_of(id source, id target) const override {
    const std::span<const Node> first = members_[source];
    const std::span<const Node> second = members_[target];
    if constexpr (given<decltype(options_.may_fuse)>) {
      if (!std::invoke(options_.may_fuse, first, second)) return -1;
    }
    if constexpr (given<decltype(options_.gain)>) return static_cast<double>(std::invoke(options_.gain, first, second));
    return 0;
  }

 private:
  const plan<Node>& source_;
  const Options& options_;
  std::vector<std::vector<Node>> members_;
};

template <class Node>
constexpr result<clustering<Node>, Node> clustering_of(const plan<Node>& source, const cluster_question& question) {
  const result<std::vector<id>, id> units = find_clusters(source, question);
  if (!units) return source.named(units.error());
  return list_clusters(source, *units);
}

}  // namespace detail

/// Groups `fusible` nodes that edges join into clusters, each of which can be compiled and run as one unit.
///
/// A cluster lies on one device and in one frame, holds no control-flow node, recv or edge with a positive delay, and
/// its members are live together. The graph of clusters and remaining nodes has no cycle, and no two neighbouring
/// clusters could still merge. Each merge searches only between its two ends in an order that is kept up to date. An
/// owner counts as one node, which is fusible if it and all its contents are, and they are listed in its cluster. With
/// `may_fuse` or `gain`, each merge asks again about the new cluster and its neighbours, or if those are over 64, as
/// their turns come. That is near linear on real graphs, but a refused merge can cost a pass over all that lies between
/// its ends. It fails with `cycle` if an exit leads back to an enter of its own loop.
template <graph Graph, std::predicate<const node_t<Graph>&> Fusible,
          optional_device_map<node_t<Graph>> DeviceOf = unset, optional_fusion_test<node_t<Graph>> MayFuse = unset,
          optional_fusion_gain<node_t<Graph>> Gain = unset>
constexpr result<clustering<node_t<Graph>>, node_t<Graph>> cluster(
    const Graph& input, const Fusible& fusible, const cluster_options<DeviceOf, MayFuse, Gain>& options = {}) {
  const auto source = detail::open(input, options.device_of);
  if (!source) return source.error();
  const auto judged_by = [&](decltype(detail::cluster_question::judge) judge) {
    return detail::clustering_of(*source, detail::cluster_question{.fusible = ask_nodes(*source, fusible),
                                                                   .where = sites(*source, options.device_of),
                                                                   .min_size = options.min_size,
                                                                   .max_size = options.max_size,
                                                                   .judge = judge});
  };
  if constexpr (given<MayFuse> || given<Gain>) {
    detail::users_fusion_judge judge(*source, options);
    return judged_by(&judge);
  } else {
    return judged_by(nullptr);
  }
}

}  // namespace flowpass

#if !defined(FLOWPASS_COMPILED)
#include <flowpass/passes/detail/cluster/entry.hpp>
#endif

#include <flowpass/detail/macros_on.hpp>
