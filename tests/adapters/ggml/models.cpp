#include "models.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>

#include <ggml-cpu.h>

namespace test::ggml {
namespace {

using tensor = ggml_tensor*;

constexpr std::size_t most_nodes = 2048;

ggml_context_ptr new_context() {
  const std::size_t bytes = 2 * most_nodes * ggml_tensor_overhead() + ggml_graph_overhead_custom(most_nodes, true);
  return ggml_context_ptr(ggml_init({.mem_size = bytes, .mem_buffer = nullptr, .no_alloc = true}));
}

step& new_step(model& in, bool has_gradients = false) {
  step& made = in.steps.emplace_back(new_context());
  made.graph = ggml_new_graph_custom(made.context.get(), most_nodes, has_gradients);
  return made;
}

tensor input(step& of, ggml_type type, std::array<std::int64_t, 4> shape) {
  ggml_set_input(of.inputs.emplace_back(ggml_new_tensor(of.context.get(), type, 4, shape.data())));
  return of.inputs.back();
}

void output(step& of, tensor it) {
  ggml_set_output(of.results.emplace_back(it));
  ggml_build_forward_expand(of.graph, it);
}

/// Reals are random, or with `is_square` not negative. Integers count from `first`.
void fill(tensor it, std::mt19937& random, int first = 0, bool is_square = false) {
  if (it->type == GGML_TYPE_I32) {
    std::vector<std::int32_t> counted(ggml_nelements(it));
    std::iota(counted.begin(), counted.end(), first);
    ggml_backend_tensor_set(it, counted.data(), 0, ggml_nbytes(it));
    return;
  }
  std::vector<float> values(ggml_nelements(it));
  for (float& value : values) value = (static_cast<float>(random() % 2001) - (is_square ? 0.0F : 1000.0F)) / 8000;
  ggml_backend_tensor_set(it, values.data(), 0, ggml_nbytes(it));
}

/// Makes every weight on the first call for its shape and place, so that all steps share them.
class weights {
 public:
  explicit weights(model& of) : of_(of) {}

  tensor operator()(std::int64_t a, std::int64_t b = 1, std::int64_t c = 1, std::int64_t d = 1) {
    if (next_ == all_.size()) all_.push_back(ggml_new_tensor_4d(of_.context.get(), GGML_TYPE_F32, a, b, c, d));
    return all_[next_++];
  }

  void rewind() { next_ = 0; }

  void allocate() {
    of_.weights.reset(ggml_backend_alloc_ctx_tensors_from_buft(of_.context.get(), ggml_backend_cpu_buffer_type()));
    std::mt19937 random(1);
    for (ggml_tensor* const it : all_) fill(it, random, 0, std::string(it->name) == "squares");
  }

 private:
  model& of_;
  std::vector<tensor> all_;
  std::size_t next_ = 0;
};

class decoder_step {
 public:
  decoder_step(step& to, weights& weight, int past, int tokens)
      : to_(to), weight_(weight), past_(past), tokens_(tokens) {}

  void build() {
    to_.first_position = past_;
    tensor x = ggml_get_rows(c_, weight_(width, words), input(to_, GGML_TYPE_I32, {tokens_, 1, 1, 1}));
    for (int layer = 0; layer < 4; ++layer) {
      x = ggml_add(c_, attention(normed(x)), x);
      x = ggml_add(c_, feed_forward(normed(x)), x);
    }
    tensor last = ggml_view_1d(c_, x, width, (tokens_ - 1) * x->nb[1]);
    output(to_, linear(normed(last), words));
  }

 private:
  static constexpr std::int64_t head = 16;
  static constexpr std::int64_t heads = 8;
  static constexpr std::int64_t shared_heads = 2;
  static constexpr std::int64_t width = head * heads;
  static constexpr std::int64_t cached = head * shared_heads;
  static constexpr std::int64_t room = 64;
  static constexpr std::int64_t words = 512;

  tensor linear(tensor x, std::int64_t to) { return ggml_mul_mat(c_, weight_(x->ne[0], to), x); }
  tensor normed(tensor x) { return ggml_mul(c_, ggml_rms_norm(c_, x, 1e-5F), weight_(width)); }

  tensor rotated(tensor x, std::int64_t count) {
    return ggml_rope(c_, ggml_reshape_3d(c_, linear(x, head * count), head, count, tokens_), positions_, head, 0);
  }

  /// As in llama.cpp, no edge leads from a write of the cache to its read.
  tensor attention(tensor x) {
    tensor keys = weight_(cached, room);
    tensor values = weight_(room, cached);
    tensor query = ggml_permute(c_, rotated(x, heads), 0, 2, 1, 3);
    tensor key = ggml_reshape_2d(c_, rotated(x, shared_heads), cached, tokens_);
    tensor value = ggml_transpose(c_, linear(x, cached));
    tensor free_values = ggml_view_2d(c_, values, tokens_, cached, values->nb[1], past_ * sizeof(float));
    ggml_build_forward_expand(to_.graph, query);
    ggml_build_forward_expand(to_.graph, ggml_set_rows(c_, keys, key, positions_));
    ggml_build_forward_expand(to_.graph, ggml_cpy(c_, value, free_values));

    const std::int64_t known = past_ + tokens_;
    tensor all_keys = ggml_view_3d(c_, keys, head, known, shared_heads, keys->nb[1], head * sizeof(float), 0);
    tensor all_values = ggml_view_3d(c_, values, known, head, shared_heads, values->nb[1], head * values->nb[1], 0);
    tensor scores = ggml_diag_mask_inf(c_, ggml_scale(c_, ggml_mul_mat(c_, all_keys, query), 0.25F), past_);
    tensor mixed = ggml_permute(c_, ggml_mul_mat(c_, all_values, ggml_soft_max(c_, scores)), 0, 2, 1, 3);
    return linear(ggml_cont_2d(c_, mixed, width, tokens_), width);
  }

  tensor feed_forward(tensor x) {
    tensor gate = ggml_silu(c_, linear(x, 352));
    return linear(ggml_mul(c_, gate, linear(x, 352)), width);
  }

  step& to_;
  weights& weight_;
  int past_;
  int tokens_;
  ggml_context* c_ = to_.context.get();
  tensor positions_ = input(to_, GGML_TYPE_I32, {tokens_, 1, 1, 1});
};

/// One operation on values of 8 by 8, of which it adds the result.
void add_random_operation(step& to, std::vector<tensor>& values, std::mt19937& random) {
  ggml_context* const c = to.context.get();
  tensor a = values[random() % values.size()];
  tensor b = values[random() % values.size()];
  const std::array<std::function<tensor()>, 9> operations{
      [&] { return ggml_add(c, a, b); },
      [&] { return ggml_tanh(c, ggml_mul_mat(c, a, b)); },
      [&] { return ggml_mul(c, ggml_rms_norm(c, a, 1e-5F), b); },
      [&] { return ggml_sub(c, a, ggml_cont(c, ggml_transpose(c, b))); },
      [&] { return ggml_add_inplace(c, a, b); },
      [&] { return ggml_scale_inplace(c, a, 0.5F); },
      [&] { return ggml_cpy(c, ggml_sqr(c, a), b); },
      [&] { return ggml_neg(c, ggml_cast(c, ggml_cast(c, a, GGML_TYPE_F16), GGML_TYPE_F32)); },
      [&] {
        tensor both = ggml_concat(c, a, b, 1);
        return ggml_view_2d(c, both, 8, 8, both->nb[1], random() % 2 * 4 * both->nb[1]);
      }};
  values.push_back(operations.at(random() % operations.size())());
  ggml_build_forward_expand(to.graph, values.back());
}

}  // namespace

model decoder() {
  model made{"decoder", new_context()};
  weights weight(made);
  for (int past = 0; const int tokens : {48, 1, 1, 1}) {
    weight.rewind();
    decoder_step(new_step(made), weight, past, tokens).build();
    past += tokens;
  }
  weight.allocate();
  return made;
}

model branchy() {
  model made{"inception", new_context()};
  weights weight(made);
  step& only = new_step(made);
  ggml_context* const c = only.context.get();
  const auto convolved = [&](tensor x, int size, int to) {
    return ggml_relu(c, ggml_conv_2d(c, weight(size, size, x->ne[2], to), x, 1, 1, size / 2, size / 2, 1, 1));
  };
  tensor x = convolved(input(only, GGML_TYPE_F32, {28, 28, 3, 1}), 3, 32);
  for (const int channels : {16, 24, 32}) {
    tensor joined = convolved(x, 1, channels);
    joined = ggml_concat(c, joined, convolved(convolved(x, 1, channels), 3, 2 * channels), 2);
    joined = ggml_concat(c, joined, convolved(convolved(x, 1, channels / 2), 5, channels / 2), 2);
    x = ggml_concat(c, joined, convolved(ggml_pool_2d(c, x, GGML_OP_POOL_MAX, 3, 3, 1, 1, 1, 1), 1, channels / 2), 2);
  }
  output(only, ggml_pool_2d(c, x, GGML_OP_POOL_AVG, 28, 28, 28, 28, 0, 0));
  weight.allocate();
  return made;
}

model training() {
  model made{"training", new_context()};
  weights weight(made);
  for (int count = 0; count < 2; ++count) {
    weight.rewind();
    step& it = new_step(made, true);
    ggml_context* const c = it.context.get();
    std::vector<tensor> learnt;
    const auto linear = [&](tensor x, int to) {
      ggml_set_param(learnt.emplace_back(weight(x->ne[0], to)));
      return ggml_mul_mat(c, learnt.back(), x);
    };
    tensor x = input(it, GGML_TYPE_F32, {64, 32, 1, 1});
    for (int layer = 0; layer < 6; ++layer)
      x = ggml_add(c, x, linear(ggml_silu(c, linear(ggml_rms_norm(c, x, 1e-5F), 256)), 64));
    tensor loss = ggml_sum(c, ggml_sqr(c, x));
    ggml_set_loss(loss);
    output(it, loss);
    std::vector<tensor> given(ggml_graph_n_nodes(it.graph), nullptr);
    given.back() = weight(1);
    ggml_build_backward_expand(c, it.graph, given.data());
    tensor rates = ggml_set_name(weight(7), "squares");
    for (ggml_tensor* const one : learnt) {
      tensor mean = weight(one->ne[0], one->ne[1]);
      tensor squares = ggml_set_name(weight(one->ne[0], one->ne[1]), "squares");
      ggml_build_forward_expand(it.graph,
                                ggml_opt_step_adamw(c, one, ggml_graph_get_grad(it.graph, one), mean, squares, rates));
      it.results.insert(it.results.end(), {one, mean, squares});
    }
  }
  weight.allocate();
  return made;
}

model each_kernel_in_place() {
  using kernel = tensor (*)(ggml_context*, tensor, tensor);
  const std::array<kernel, 9> kernels{
      ggml_add,
      ggml_sub,
      ggml_mul,
      ggml_div,
      ggml_silu_back,
      [](ggml_context* c, tensor a, tensor b) { return ggml_rms_norm_back(c, a, b, 1e-5F); },
      [](ggml_context* c, tensor a, tensor b) { return ggml_soft_max_ext(c, a, b, 2, 0); },
      [](ggml_context* c, tensor a, tensor sinks) {
        tensor shares = ggml_soft_max(c, a);
        ggml_soft_max_add_sinks(shares, sinks);
        return shares;
      },
      [](ggml_context* c, tensor a, tensor b) { return ggml_soft_max_ext_back(c, a, b, 2, 0); }};
  model made{"kernels", new_context()};
  for (const kernel one : kernels) {
    for (const int kept : {0, 1}) {
      step& it = new_step(made);
      const auto operand = [&] { return ggml_exp(it.context.get(), input(it, GGML_TYPE_F32, {8, 3, 8, 1})); };
      const std::array operands{operand(), operand()};
      output(it, operands.at(kept));
      output(it, one(it.context.get(), operands[0], operands[1]));
    }
  }
  return made;
}

model norms_of_own_factor(bool may_fuse) {
  model made{"norms", new_context()};
  for (const auto multiply : {ggml_mul, ggml_mul_inplace}) {
    step& one = new_step(made);
    ggml_context* const c = one.context.get();
    tensor shared = ggml_exp(c, input(one, GGML_TYPE_F32, {8, 16, 1, 1}));
    tensor factor = ggml_reshape_3d(c, shared, 8, 4, 4);
    tensor norm = ggml_rms_norm(c, ggml_permute(c, factor, 0, 2, 1, 3), 1e-5F);
    if (!may_fuse) ggml_set_output(norm);
    output(one, multiply(c, factor, norm));
  }
  return made;
}

model random_program(unsigned seed) {
  model made{"random", new_context()};
  weights weight(made);
  std::mt19937 random(seed);
  step& only = new_step(made);
  tensor state = weight(8, 8);
  tensor first = input(only, GGML_TYPE_F32, {8, 8, 1, 1});
  std::vector<tensor> values{state, ggml_add(only.context.get(), first, input(only, GGML_TYPE_F32, {8, 8, 1, 1}))};
  ggml_build_forward_expand(only.graph, values.back());
  for (int left = 24; left > 0; --left) add_random_operation(only, values, random);
  for (int left = 3; left > 0; --left) output(only, ggml_dup(only.context.get(), values[random() % values.size()]));
  only.results.push_back(state);
  weight.allocate();
  return made;
}

std::vector<std::byte> run(const step& it) {
  std::mt19937 random(2);
  for (ggml_tensor* const one : it.inputs) fill(one, random, it.first_position);
  const ggml_backend_ptr cpu(ggml_backend_cpu_init());
  ggml_backend_cpu_set_n_threads(cpu.get(), 1);
  if (ggml_backend_graph_compute(cpu.get(), it.graph) != GGML_STATUS_SUCCESS) throw std::runtime_error("ggml failed");
  std::vector<std::byte> bytes;
  for (const ggml_tensor* const one : it.results) {
    bytes.resize(bytes.size() + ggml_nbytes(one));
    ggml_backend_tensor_get(one, &bytes[bytes.size() - ggml_nbytes(one)], 0, ggml_nbytes(one));
  }
  return bytes;
}

ggml_gallocr_ptr allocate_as_ggml_does(const step& it) {
  ggml_gallocr_ptr allocator(ggml_gallocr_new(ggml_backend_cpu_buffer_type()));
  if (!ggml_gallocr_alloc_graph(allocator.get(), it.graph)) throw std::runtime_error("ggml has no memory");
  return allocator;
}

}  // namespace test::ggml
