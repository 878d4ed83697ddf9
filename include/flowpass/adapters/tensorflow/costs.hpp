#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <memory>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/tensorflow/pricer.hpp>
#include <flowpass/adapters/tensorflow/graph.hpp>
#include <flowpass/analysis/roofline.hpp>

namespace flowpass::tf {

/// What `costs` cannot read from the graph.
struct cost_options {
  /// How often a `While` runs its body, where that cannot be counted.
  unsigned unknown_trips = 1;
};

/// A time for each node and a size for each value, for `estimate_times`, `simulate` and `place`.
class costs {
 public:
  costs() : costs(tables{}) {}

  /// From Grappler's shape inference and cost model, in which an unknown dimension counts as 1. A call costs the sum of
  /// its body, a branch its slowest side, and a loop all its trips. Fails if a rate is not positive, or if TensorFlow
  /// cannot infer the shapes outside functions, as with an unknown op.
  static absl::StatusOr<costs> estimate(const graph& source, const roofline& rates, const cost_options& options = {}) {
    detail::pricer pricer(source.def(), rates, options.unknown_trips);
    absl::StatusOr<detail::priced_nodes> priced = pricer.price(source.table());
    if (!priced.ok()) return priced.status();
    return costs({std::move(priced->prices), pricer.skipped()});
  }

  /// Callables to give to the passes. They may outlive this object.
  [[nodiscard]] auto time_of() const {
    return [known = tables_](node_index at) { return known->price_of(at).time(); };
  }
  [[nodiscard]] auto bytes_of() const {
    return [known = tables_](const edge_ref<node_index>& edge) {
      return known->price_of(edge.source).bytes_of(edge.output);
    };
  }

  /// The functions whose bodies could not be priced. A node that runs one costs only the bytes that it takes and gives.
  [[nodiscard]] skipped_functions skipped() const { return tables_->skipped; }

 private:
  struct tables {
    std::vector<detail::node_price> prices;
    skipped_functions skipped;

    [[nodiscard]] const detail::node_price& price_of(node_index at) const {
      flowpass::detail::require(at < prices.size(), "costs were asked about a node that their graph does not have");
      return prices[at];
    }
  };

  explicit costs(tables made) : tables_(std::make_shared<const tables>(std::move(made))) {}

  std::shared_ptr<const tables> tables_;
};

}  // namespace flowpass::tf

#include <flowpass/detail/macros_on.hpp>
