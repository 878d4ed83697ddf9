#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flowpass/adapters/detail/tensorflow/body.hpp>

// Which functions a node runs, and how.
namespace flowpass::tf::detail {

inline bool is_loop(const NodeDef& node) { return node.op() == "While" || node.op() == "StatelessWhile"; }

/// The functions of a call, of a branch (`then` before `else`), or of a loop (its condition before its body).
struct callees {
  body_kind kind = body_kind::none;
  std::vector<std::string_view> functions = {};
};

inline callees callees_of(const NodeDef& node, const function_table& functions) {
  const auto named = [&](std::string_view key) -> std::string_view { return attr(node, key).func().name(); };
  const std::string& op = node.op();
  if (functions.find(op) != nullptr) return {body_kind::once, {op}};
  if (op.ends_with("PartitionedCall")) return {body_kind::once, {named("f")}};
  if (is_loop(node)) return {body_kind::repeat, {named("cond"), named("body")}};
  if (op == "If" || op == "StatelessIf") return {body_kind::one_of, {named("then_branch"), named("else_branch")}};
  if (op != "Case" && op != "StatelessCase") return {};
  callees found;
  for (const tensorflow::NameAttrList& branch : attr(node, "branches").list().func()) {
    found.kind = body_kind::one_of;
    found.functions.emplace_back(branch.name());
  }
  return found;
}

/// The first input that the functions are given. That before it chooses a branch.
inline std::size_t first_argument(body_kind kind) { return kind == body_kind::one_of ? 1 : 0; }

/// Finds the functions in which direct and partitioned calls multiply or recur, so that to follow each would not end.
class call_counter {
 public:
  call_counter(const tensorflow::FunctionDefLibrary& library, const function_table& functions)
      : functions_(&functions) {
    std::size_t nodes = 0;
    for (const FunctionDef& function : library.function()) nodes += static_cast<std::size_t>(function.node_def_size());
    limit_ = std::max(least_limit, nodes + 1);  // More calls than nodes are made only by sharing.
  }

  bool has_too_many(const FunctionDef& function) { return calls_in(function) >= limit_; }

 private:
  static constexpr std::size_t least_limit = 4096;

  /// At any depth, up to the limit.
  std::size_t calls_in(const FunctionDef& function) {  // NOLINT(misc-no-recursion): it enters no function twice.
    const auto [known, is_new] = counts_.try_emplace(&function, limit_);
    if (!is_new) return known->second;
    std::size_t count = 0;
    for (const NodeDef& node : function.node_def()) {
      const callees run = callees_of(node, *functions_);
      const FunctionDef* callee = run.kind == body_kind::once ? functions_->find(run.functions.front()) : nullptr;
      if (callee != nullptr) count = std::min(limit_, count + 1 + calls_in(*callee));
    }
    return counts_[&function] = count;
  }

  const function_table* functions_;
  std::size_t limit_ = 0;
  absl::flat_hash_map<const FunctionDef*, std::size_t> counts_;
};

/// A function's `body_of`, read. It refers to itself, and so stays where it is made.
struct function_body {
  function_body(const FunctionDef& function, GraphDef body)
      : name(function.signature().name()),
        arguments(static_cast<node_index>(function.signature().input_arg_size())),
        results(static_cast<node_index>(function.signature().output_arg_size())),
        def(std::move(body)),
        nodes(def) {}

  /// An argument's node is its position, and the results come last.
  [[nodiscard]] node_index result(node_index position) const { return nodes.size() - results + position; }

  std::string_view name;
  node_index arguments;
  node_index results;
  GraphDef def;
  node_table nodes;
};

/// Reads each function of a library when it is first wanted.
class function_bodies {
 public:
  explicit function_bodies(const tensorflow::FunctionDefLibrary& library) : functions_(library) {}

  [[nodiscard]] const function_table& functions() const { return functions_; }

  absl::StatusOr<const function_body*> find(std::string_view name) {
    const auto [place, is_new] = bodies_.try_emplace(name);
    if (is_new) place->second = read(name);
    if (!place->second.ok()) return place->second.status();
    return place->second->get();
  }

 private:
  [[nodiscard]] absl::StatusOr<std::unique_ptr<function_body>> read(std::string_view name) const {
    const FunctionDef* function = functions_.find(name);
    if (function == nullptr) return absl::NotFoundError("it is not in the library");
    absl::StatusOr<GraphDef> def = body_of(*function, functions_);
    if (!def.ok()) return def.status();
    auto body = std::make_unique<function_body>(*function, *std::move(def));
    if (absl::Status status = body->nodes.read({}); !status.ok()) return status;
    return body;
  }

  function_table functions_;
  absl::flat_hash_map<std::string, absl::StatusOr<std::unique_ptr<function_body>>> bodies_;
};

}  // namespace flowpass::tf::detail
