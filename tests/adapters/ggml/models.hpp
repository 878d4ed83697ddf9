#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <ggml-cpp.h>

/// Small models with random weights.
namespace test::ggml {

/// One graph, and what to put in and take out.
struct step {
  ggml_context_ptr context;
  ggml_cgraph* graph = nullptr;
  std::vector<ggml_tensor*> inputs = {};
  std::vector<ggml_tensor*> results = {};
  int first_position = 0;  ///< Integer inputs count from here.
};

/// Weights and state, and the graphs that use them, in order.
struct model {
  std::string name;
  ggml_context_ptr context;
  ggml_backend_buffer_ptr weights = {};
  std::vector<step> steps = {};
};

/// A Llama-style decoder with a key-value cache: a prompt, and then single tokens.
model decoder();

/// Inception-style blocks of convolutions, each with four branches.
model branchy();

/// Steps of AdamW on a residual network.
model training();

/// A step for each kernel that may work in place and each of its two operands, in which only that one dies.
model each_kernel_in_place();

/// Two steps that multiply a tensor by the norm of its own permutation: into a new tensor, and in place.
model norms_of_own_factor(bool may_fuse);

/// Random arithmetic, views and writes in place.
model random_program(unsigned seed);

/// Sets the inputs, computes on the CPU, and gives the bytes of the results. The graph must have its memory.
std::vector<std::byte> run(const step& it);

/// Gives the graph its memory as ggml does.
ggml_gallocr_ptr allocate_as_ggml_does(const step& it);

}  // namespace test::ggml
