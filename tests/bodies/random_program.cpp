#include <algorithm>
#include <random>
#include <utility>

#include "bodies/program.hpp"

namespace test::nested {
namespace {

using flowpass::body_kind;

/// Writes one statement after another, so that the listing is an order in which they can run.
// NOLINTBEGIN(misc-no-recursion): bodies nest three deep.
class program_writer {
 public:
  explicit program_writer(std::uint32_t seed) : random_(seed) {}

  program write() && {
    code_.marks_outputs = !one_in(10);
    add({.does = action::input, .keep = true, .sizes = {any_size()}});
    if (one_in(2)) add({.does = action::input, .keep = true, .sizes = {any_size()}});
    if (one_in(3)) add({.does = action::variable, .sizes = {any_size()}});
    for (int left = 2 + below(5); left > 0; --left) add_any();
    add({.keep = true, .operands = {any_value(), any_value()}, .sizes = {any_size()}});
    return std::move(code_);
  }

 private:
  static constexpr int deepest = 3;

  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  bool one_in(int count) { return below(count) == 0; }
  std::size_t any_size() { return 4 * static_cast<std::size_t>(1 + below(3)); }
  operand any_of(const std::vector<operand>& values) { return values[random_() % values.size()]; }

  /// Half the time one of the latest.
  operand any_value() {
    const std::size_t among = one_in(2) ? std::min<std::size_t>(3, visible_.size()) : visible_.size();
    return visible_[visible_.size() - 1 - (random_() % among)];
  }

  int declare(statement step) {
    step.name = code_.size();
    step.owner = owner_;
    step.body = body_;
    code_.statements.push_back(std::move(step));
    return code_.size() - 1;
  }

  void publish(int at) {
    const int outputs = code_[at].forwards() ? 1 : static_cast<int>(code_[at].sizes.size());
    if (!code_[at].carries && !visible_.empty() && one_in(8))
      code_[at].operands.push_back({.source = any_value().source, .output = -1});
    for (int output = 0; output < outputs; ++output) visible_.push_back({at, output});
  }

  operand add(statement step) {
    const int at = declare(std::move(step));
    publish(at);
    return {at};
  }

  void add_any() {
    const int choice = below(16);
    if (choice < 2 * (deepest - depth_)) {
      add_owner();
    } else if (choice < 10) {
      add_computation();
    } else if (choice < 12) {
      add_write();
    }
    if (choice == 12) add({.does = one_in(2) ? action::print : action::tick, .operands = {any_value()}, .sizes = {4}});
    if (choice == 13) add({.does = action::view, .operands = {any_value()}});
    if (choice == 14) add({.does = action::identity, .operands = {any_value()}});
    if (choice == 15) add({.does = one_in(2) ? action::constant : action::compute, .sizes = {any_size()}});
  }

  void add_computation(std::size_t size = 0) {
    statement step{.keep = one_in(14), .sizes = {size == 0 ? any_size() : size}, .scratch = one_in(4) ? any_size() : 0};
    while (step.sizes.size() < 3 && one_in(4)) step.sizes.push_back(any_size());
    for (int left = 1 + below(2); left > 0; --left) {
      step.operands.push_back(any_value());
      if (!one_in(3)) step.operands.back().overwritten_by = below(static_cast<int>(step.sizes.size()));
    }
    add(std::move(step));
  }

  void add_write() {
    operand target = any_value();
    target.writes = true;
    if (code_[code_.maker_of(target.source)].does != action::constant)
      add({.does = action::write, .operands = {target, any_value()}});
  }

  /// A value of this size that is made directly in the open body.
  operand own_value(std::size_t size) {
    std::vector<operand> own;
    std::vector<operand> captured;
    for (const operand& value : visible_) {
      if (code_.size_of(value.source, value.output) == size)
        (code_[value.source].owner == owner_ ? own : captured).push_back(value);
    }
    if (!own.empty() && !one_in(4)) return one_in(2) ? own.back() : any_of(own);
    if (!captured.empty() && one_in(3)) return add({.does = action::identity, .operands = {any_of(captured)}});
    if (one_in(8)) return add({.does = action::constant, .sizes = {size}});
    add_computation(size);
    return {code_.size() - 1};
  }

  /// `yielded` has the size of what is yielded as each output, of which the first `carried` have carriers.
  void add_body(int owner, int body, const std::vector<std::size_t>& yielded, int carried) {
    const std::size_t outer_values = visible_.size();
    const int outer_owner = std::exchange(owner_, owner);
    const int outer_body = std::exchange(body_, body);
    ++depth_;
    for (int number = 0; number < carried; ++number) {
      add({.does = action::carry,
           .keep = one_in(20),
           .sizes = {yielded[static_cast<std::size_t>(number)]},
           .carries = number});
    }
    for (int left = below(5); left > 0; --left) add_any();
    for (int output = 0; const std::size_t size : yielded) {
      operand value = own_value(size);
      value.yields = output++;
      code_[owner].operands.push_back(value);
    }
    if (code_[owner].bodies == body_kind::repeat && code_[owner].least_trips < most_trips && one_in(3)) {
      const operand condition = own_value(any_size());
      code_[owner].operands.push_back(condition);
    }
    --depth_;
    owner_ = outer_owner;
    body_ = outer_body;
    visible_.resize(outer_values);
  }

  void add_owner() {
    body_kind kind = body_kind::repeat;
    if (!one_in(2)) kind = one_in(3) ? body_kind::once : body_kind::one_of;
    statement step{.does = action::own, .keep = one_in(10), .scratch = one_in(6) ? any_size() : 0, .bodies = kind};
    step.is_opaque = one_in(8);
    const int carried = kind == body_kind::repeat ? below(4) : 0;
    for (int slot = 0; slot < carried + (one_in(4) ? 0 : 1); ++slot) {
      operand value = any_value();
      value.slot = slot;
      if (one_in(2)) value.overwritten_by = 0;
      if (slot < carried) step.sizes.push_back(code_.size_of(value.source, value.output));
      step.operands.push_back(value);
    }
    std::vector<std::size_t> yielded = step.sizes;
    for (int left = kind == body_kind::repeat && one_in(2) ? 0 : below(3); left > 0; --left) {
      const bool gathers = kind == body_kind::repeat && one_in(3);
      yielded.push_back(any_size());
      step.sizes.push_back(yielded.back() * (gathers ? most_trips : 1));
      step.least_trips = std::max(step.least_trips, gathers ? most_trips : 1);
    }
    if (kind == body_kind::one_of) step.arms = 1 + below(3);
    const int owner = declare(std::move(step));
    for (int body = 0; body < code_[owner].arms; ++body) add_body(owner, body, yielded, carried);
    publish(owner);
  }

  std::mt19937 random_;
  program code_;
  std::vector<operand> visible_;
  int owner_ = -1;
  int body_ = 0;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

program random_program(std::uint32_t seed) { return program_writer(seed).write(); }

}  // namespace test::nested
