#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <flowpass/adapters/detail/tensorflow/expansion.hpp>
#include <flowpass/adapters/tensorflow/graph.hpp>

namespace flowpass::tf {

/// What `nested_graph` cannot read from the graph.
struct nesting_options {
  /// How often a `While` runs its body, where that cannot be counted.
  unsigned unknown_trips = 1;
  /// Calls of calls can multiply without end. One that would bring the bodies past this many nodes stays plain.
  std::size_t max_inner_nodes = 1'000'000;
};

/// A `tf::graph` in which each call, `If`, `Case` and `While` owns its functions as bodies, with a time for each node
/// and a size for each value. The GraphDef's nodes keep their positions as handles, and the others follow them. It
/// refers to the GraphDef, and so do its callables, which may outlive it. Copies are cheap.
class nested_graph {
 public:
  /// Fails as `costs::estimate` does.
  static absl::StatusOr<nested_graph> expand(const graph& source, const roofline& rates,
                                             const nesting_options& options = {}) {
    auto made = std::make_shared<tables>(source, rates, options.unknown_trips);
    const absl::StatusOr<detail::priced_nodes> priced = made->pricer.price(source.table());
    if (!priced.ok()) return priced.status();
    made->nested = detail::expansion::of(source.table(), *priced, options.max_inner_nodes);
    made->nested.skipped.insert(made->pricer.skipped().begin(), made->pricer.skipped().end());
    return nested_graph(std::move(made));
  }

  [[nodiscard]] node_index size() const { return static_cast<node_index>(tables_->nested.nodes.size()); }

  /// In a function, inputs are named as in a graph. A carrier and a loop's first test have the node of their loop.
  [[nodiscard]] const NodeDef& node(node_index at) const& { return *(*tables_)[at].def; }
  void node(node_index at) const&& = delete;

  /// The functions of the calls that stay plain nodes.
  [[nodiscard]] skipped_functions skipped() const { return tables_->nested.skipped; }

  /// Callables to give to the passes. A name is a path of owners, functions and a node, as in "loop/step/sum".
  [[nodiscard]] auto name_of() const {
    return [known = tables_](node_index at) { return known->name_of(at); };
  }
  [[nodiscard]] auto device_of() const {
    return [known = tables_](node_index at) -> std::string_view {
      return known->source.device((*known)[at].outermost).name;
    };
  }
  [[nodiscard]] auto time_of() const {
    return [known = tables_](node_index at) { return (*known)[at].price.time(); };
  }
  [[nodiscard]] auto trips_of() const {
    return [known = tables_](node_index at) { return (*known)[at].trips; };
  }
  [[nodiscard]] auto bytes_of() const {
    return [known = tables_](const edge_ref<node_index>& edge) {
      return (*known)[edge.source].price.bytes_of(edge.output);
    };
  }
  [[nodiscard]] auto result_bytes_of() const {
    return [known = tables_](node_index at) { return std::span<const std::int64_t>((*known)[at].price.bytes); };
  }

  void describe(describer<node_index>& out) const {
    const detail::nested_nodes& nested = tables_->nested;
    if (tables_->source.table().has_fetches()) out.outputs_are_marked();
    out.reserve(nested.nodes.size(), nested.edges.size());
    out.dependencies_are_explicit();
    for (node_index at = 0; const detail::nested_node& each : nested.nodes) {
      out.node(at, each.facts);
      if (each.owner) out.inside(at, *each.owner, each.body);
      ++at;
    }
    for (const detail::nested_edge& edge : nested.edges) {
      edge.data ? out.data(edge.source, edge.target, *edge.data) : out.control(edge.source, edge.target, edge.control);
    }
  }

 private:
  struct tables {
    tables(graph outer, const roofline& rates, unsigned unknown_trips)
        : source(std::move(outer)), pricer(source.def(), rates, unknown_trips) {}

    const detail::nested_node& operator[](node_index at) const {
      flowpass::detail::require(at < nested.nodes.size(),
                                "a nested graph was asked about a node that it does not have");
      return nested.nodes[at];
    }

    [[nodiscard]] std::string name_of(node_index at) const {
      std::string path;
      for (std::optional<node_index> step = at; step; step = (*this)[*step].owner) {
        const detail::nested_node& part = (*this)[*step];
        const std::string own = part.facts.carries ? absl::StrCat("carried_", *part.facts.carries) : part.def->name();
        path = absl::StrCat(part.function, part.function.empty() ? "" : "/", own,
                            part.is_first_test ? "/first_test" : "", path.empty() ? "" : "/", path);
      }
      return path;
    }

    graph source;
    detail::pricer pricer;  ///< It holds the functions' nodes.
    detail::nested_nodes nested;
  };

  explicit nested_graph(std::shared_ptr<const tables> made) : tables_(std::move(made)) {}

  std::shared_ptr<const tables> tables_;
};

}  // namespace flowpass::tf

template <>
struct flowpass::graph_traits<flowpass::tf::nested_graph> {
  using node = tf::node_index;
  static void describe(const tf::nested_graph& source, describer<node>& out) { source.describe(out); }
};

#include <flowpass/detail/macros_on.hpp>
