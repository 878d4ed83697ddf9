#pragma once

// Makes onnx::ModelProto a graph. Link with onnx, onnx_proto and protobuf; docs/adapters/onnx.md is the manual.

#include <flowpass/adapters/onnx/costs.hpp>
#include <flowpass/adapters/onnx/memory.hpp>
#include <flowpass/adapters/onnx/optimize.hpp>
#include <flowpass/adapters/onnx/outline.hpp>
#include <flowpass/adapters/onnx/split.hpp>
#include <flowpass/adapters/onnx/types.hpp>
#include <flowpass/adapters/onnx/write_back.hpp>
