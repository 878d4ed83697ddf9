#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <flowpass/adapters/detail/tensorflow/description.hpp>
#include <flowpass/io/messages.hpp>

namespace flowpass::tf {

/// A GraphDef with its names resolved: a `flowpass::graph` whose handles are `node_index`es. It refers to the GraphDef,
/// and is of no use once that is changed or gone. Copies are cheap.
class graph {
 public:
  /// Fails, naming the node, on a duplicate or unknown name, a wrong number of inputs, an output that does not exist,
  /// a missing type or a malformed device. Linear time.
  static absl::StatusOr<graph> read(const GraphDef& def, const endpoints& ends = {}) {
    auto table = std::make_shared<detail::node_table>(def);
    if (absl::Status status = table->read(ends); !status.ok()) return status;
    return graph(std::move(table));
  }
  static void read(const GraphDef&& def, const endpoints& ends = {}) = delete;

  [[nodiscard]] const GraphDef& def() const { return table_->def(); }
  [[nodiscard]] node_index size() const { return table_->size(); }
  [[nodiscard]] const NodeDef& node(node_index at) const {
    // The GraphDef's own count, since an editor also asks about the nodes that it has appended.
    flowpass::detail::require(std::cmp_less(at, def().node_size()),
                              "a GraphDef was asked about a node that it does not have");
    return table_->node(at);
  }
  [[nodiscard]] bool is_colocated(node_index at) const { return table_->is_colocated(table_->known(at)); }
  [[nodiscard]] std::optional<node_index> find(std::string_view name) const { return table_->find(name); }

  /// DT_INVALID if the op is unknown.
  [[nodiscard]] tensorflow::DataType type_of(tensor value) const { return table_->type_of(table_->known(value)); }

  [[nodiscard]] const tf::signature& signature(node_index at) const& { return table_->signature(table_->known(at)); }
  void signature(node_index at) const&& = delete;

  [[nodiscard]] const tf::device& device(node_index at) const& { return table_->device(table_->known(at)); }
  void device(node_index at) const&& = delete;

  /// Data inputs by slot, then control inputs.
  [[nodiscard]] std::span<const tensor> inputs(node_index at) const& { return table_->inputs(table_->known(at)); }
  void inputs(node_index at) const&& = delete;

  /// Callables to give to the passes. They may outlive this object, but not the GraphDef.
  [[nodiscard]] auto name_of() const {
    return [table = table_](node_index at) -> std::string_view { return table->node(table->known(at)).name(); };
  }
  [[nodiscard]] auto device_of() const {
    return [table = table_](node_index at) -> std::string_view { return table->device(table->known(at)).name; };
  }
  [[nodiscard]] auto cluster_of() const {
    return [table = table_](node_index at) {
      const std::string_view name = table->cluster(table->known(at));
      return name.empty() ? std::nullopt : std::optional(name);
    };
  }

  /// A pass's error, in the nodes' names.
  [[nodiscard]] absl::Status status_of(const error<node_index>& why) const {
    return absl::InvalidArgumentError(message(why, name_of()));
  }

  /// The same graph, with nothing that ties a resource to its users. A pass that chooses no devices is freer with it.
  [[nodiscard]] graph with_handles_as_values() const {
    graph loose = *this;
    loose.handles_ = detail::handles::are_values;
    return loose;
  }

  /// The same graph, in which only the ops that may change a variable write it. It is not for `place`, which would take
  /// the readers away from their variables.
  [[nodiscard]] graph with_exact_writes() const {
    graph exact = *this;
    exact.handles_ = detail::handles::are_read_or_written;
    return exact;
  }

  void describe(describer<node_index>& out) const { detail::description(*table_, handles_).tell(out); }

  /// For the adapter's own use.
  [[nodiscard]] const detail::node_table& table() const& { return *table_; }
  void table() const&& = delete;

 private:
  explicit graph(std::shared_ptr<const detail::node_table> table) : table_(std::move(table)) {}

  std::shared_ptr<const detail::node_table> table_;
  detail::handles handles_ = detail::handles::bind_their_users;
};

}  // namespace flowpass::tf

template <>
struct flowpass::graph_traits<flowpass::tf::graph> {
  using node = tf::node_index;
  static void describe(const tf::graph& source, describer<node>& out) { source.describe(out); }
};

#include <flowpass/detail/macros_on.hpp>
