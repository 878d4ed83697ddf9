#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "model/times.hpp"

namespace tool {

/// What the command line says. Each command reads only the fields that it has flags for.
struct options {
  std::string input;
  std::string after;
  std::optional<std::size_t> most_runs;
  std::optional<std::string> output;
  std::optional<std::string> parts_dir;
  bool explain = false;
  bool json = false;
  tool::deadline deadline = deadline::makespan;
};

/// Each throws a `failure` on bad input, before it has written anything.
namespace commands {

void reduce(const options& given);
void optimize(const options& given);
void decluster(const options& given);
void partition(const options& given);
void times(const options& given);
void compile(const options& given);
/// Also throws a `rejection`.
void verify(const options& given);

}  // namespace commands
}  // namespace tool
