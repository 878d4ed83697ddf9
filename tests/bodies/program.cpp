#include "bodies/program.hpp"

#include <array>
#include <map>
#include <utility>

#include <flowpass/core/rebuild.hpp>

namespace test::nested {
namespace {

flowpass::node_facts facts_of(const statement& step) {
  using flowpass::role;
  const std::map<action, role> roles{{action::constant, role::constant},
                                     {action::variable, role::variable},
                                     {action::identity, role::identity},
                                     {action::noop, role::noop}};
  const bool has_effects = step.does == action::input || step.does == action::write || step.does == action::print ||
                           step.does == action::tick;
  flowpass::node_facts facts{.role = roles.contains(step.does) ? roles.at(step.does) : role::ordinary,
                             .pure = !has_effects,
                             .keep = step.keep,
                             .bodies = step.bodies,
                             .carries = step.carries};
  if (step.does == action::view || step.does == action::write) facts.view_of = 0;
  if (step.is_opaque) facts.role = role::opaque;
  return facts;
}

struct program_builder {
  const program& original;
  program made = {.statements = {}, .marks_outputs = original.marks_outputs, .is_explicit = true};
  std::map<int, int> place_of = {{-1, -1}};

  int add_node(const flowpass::plan_node<int>& node) {
    statement step = original[node.origin];
    if (node.became_noop || node.is_new())
      step = {.does = node.role == flowpass::role::identity ? action::identity : action::noop};
    step.name = static_cast<int>(node.id);
    step.owner = node.owner.value_or(-1);
    step.body = node.body;
    step.operands.clear();
    made.statements.push_back(std::move(step));
    return place_of[static_cast<int>(node.id)] = made.size() - 1;
  }

  void add_edge(int source, int target, const flowpass::plan_edge& edge) {
    operand used{.source = source, .output = edge.output, .yields = edge.yields, .writes = edge.writes.value_or(false)};
    if (made[target].does == action::own && edge.input >= 0) used.slot = edge.input;
    if (made[target].does == action::compute && edge.is_data())
      used.overwritten_by =
          original[made[target].name].operands.at(static_cast<std::size_t>(edge.input)).overwritten_by;
    made[target].operands.push_back(used);
  }

  program finish() {
    for (statement& step : made.statements) step.owner = place_of.at(step.owner);
    return std::move(made);
  }
};

std::string print_operand(const program& code, const operand& used) {
  const std::string source = std::to_string(code[used.source].name);
  if (used.output < 0) return "^" + source;
  std::string text = used.yields ? std::to_string(*used.yields) + "=" : "";
  if (used.slot >= 0) text += std::to_string(used.slot) + "@";
  text += (used.writes ? "*" : "") + source + ":" + std::to_string(used.output);
  return used.overwritten_by ? text + ">" + std::to_string(*used.overwritten_by) : text;
}

}  // namespace

std::size_t program::size_of(int source, int output) const {
  while ((*this)[source].forwards()) {
    output = (*this)[source].operands.at(0).output;
    source = (*this)[source].operands.at(0).source;
  }
  const std::vector<std::size_t>& sizes = (*this)[source].sizes;
  return output >= 0 && output < std::ssize(sizes) ? sizes[static_cast<std::size_t>(output)] : 0;
}

int program::maker_of(int source) const {
  int last_identity = -1;
  for (; (*this)[source].forwards(); source = (*this)[source].operands.at(0).source) {
    if ((*this)[source].does == action::identity) last_identity = source;
  }
  return (*this)[source].does == action::variable && last_identity >= 0 ? last_identity : source;
}

void program::describe(flowpass::describer<int>& out) const {
  out.outputs_are_marked(marks_outputs);
  out.dependencies_are_explicit(is_explicit);
  for (int at = 0; at < size(); ++at) {
    const statement& step = (*this)[at];
    out.node(at, facts_of(step));
    if (step.owner >= 0) out.inside(at, step.owner, step.body);
    if (step.does == action::tick) out.writes(at, "clock");
    for (const operand& used : step.operands) {
      if (used.output < 0) {
        out.control(used.source, at);
      } else {
        out.data(used.source, at,
                 {.output = used.output, .input = used.slot, .writes = used.writes, .yields = used.yields});
      }
    }
  }
}

program rebuilt(const program& original, const flowpass::plan<int>& edited) {
  return flowpass::rebuild(edited, program_builder{original});
}

std::string print(const program& code) {
  constexpr std::array actions{"input", "constant", "variable", "compute", "view", "identity",
                               "noop",  "carry",    "write",    "print",   "tick"};
  constexpr std::array owners{"", "once", "one_of", "repeat"};
  std::string text;
  for (const statement& step : code.statements) {
    text += (step.keep ? "!" : "") + std::to_string(step.name) + "=";
    text += step.does == action::own ? owners.at(static_cast<std::size_t>(step.bodies))
                                     : actions.at(static_cast<std::size_t>(step.does));
    if (step.is_opaque) text += " opaque";
    if (step.carries) text += "[" + std::to_string(*step.carries) + "]";
    for (const operand& used : step.operands) text += " " + print_operand(code, used);
    for (const std::size_t size : step.sizes) text += " <" + std::to_string(size) + ">";
    if (step.scratch > 0) text += " +" + std::to_string(step.scratch);
    if (step.owner >= 0) text += " /" + std::to_string(code[step.owner].name) + "." + std::to_string(step.body);
    text += "\n";
  }
  return text;
}

}  // namespace test::nested
