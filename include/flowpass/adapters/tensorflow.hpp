#pragma once

// Runs the passes on TensorFlow's GraphDef. docs/adapters/tensorflow.md is the manual.
// TensorFlow's headers are slow to compile, so each of these also works alone.

#include <flowpass/adapters/tensorflow/costs.hpp>
#include <flowpass/adapters/tensorflow/decluster.hpp>
#include <flowpass/adapters/tensorflow/nested_graph.hpp>
#include <flowpass/adapters/tensorflow/optimize.hpp>
#include <flowpass/adapters/tensorflow/partition.hpp>
