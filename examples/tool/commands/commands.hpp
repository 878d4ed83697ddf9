#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "csv/buffer_columns.hpp"
#include "model/cluster.hpp"
#include "model/machine.hpp"
#include "model/memory.hpp"
#include "model/passes.hpp"
#include "model/reading.hpp"
#include "model/times.hpp"

namespace tool {

/// What the command line says about an ONNX model.
struct model_rules {
  std::vector<std::string> dims;  ///< Each is NAME=N.
  std::optional<std::string> profile;
  std::vector<std::string> cuts;
};

/// What the command line says. Each command reads only the fields that it has flags for.
struct options {
  std::string input;
  std::string after;
  std::optional<std::size_t> most_runs;
  std::optional<std::string> output;
  std::optional<std::string> parts_dir;
  std::optional<std::string> trace;
  std::optional<std::string> gantt;
  std::optional<std::string> chart;
  std::optional<std::string> tradeoff;
  bool explain = false;
  bool json = false;
  bool brief = false;
  tool::reading reading;
  tool::deadline deadline;
  std::vector<int> slots;
  tool::machine machine;
  placing_rules placing;
  model_rules model;
  cluster_rules clusters;
  arena_rules arenas;
  csv::buffer_flags buffers;
  std::optional<std::size_t> streams;
  double effort = 1;
  pass drawn_pass = nullptr;
};

/// Each throws a `failure` on bad input, before it has written anything.
namespace commands {

void infer(const options& given);
void reduce(const options& given);
void optimize(const options& given);
void decluster(const options& given);
void partition(const options& given);
void place(const options& given);
void stages(const options& given);
void coarsen(const options& given);
void cluster(const options& given);
void order(const options& given);
void recompute(const options& given);
void streams(const options& given);
void allocate(const options& given);
void refuse_flags_of_tables(const options& given);
void simulate(const options& given);
void draw(const options& given);
void times(const options& given);
void compile(const options& given);
/// These also throw a `rejection`.
void check(const options& given);
void verify(const options& given);

}  // namespace commands
}  // namespace tool
