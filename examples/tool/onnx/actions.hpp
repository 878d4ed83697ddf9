#pragma once

#include "commands/commands.hpp"

/// The commands on models. Each throws a `failure` on bad input, before it has written anything.
namespace tool::onnx_files {

void optimize(const options& given);
void order(const options& given);
void allocate(const options& given);
void split(const options& given);
void times(const options& given);
void draw(const options& given);

}  // namespace tool::onnx_files
