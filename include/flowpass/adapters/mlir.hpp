#pragma once

// An MLIR function as a graph, its dead work, and an arena for its buffers. Link with libMLIR, or load it in mlir-opt.

#include <flowpass/adapters/mlir/arena.hpp>
#include <flowpass/adapters/mlir/describe.hpp>
#include <flowpass/adapters/mlir/optimize.hpp>
#include <flowpass/adapters/mlir/write_back.hpp>
