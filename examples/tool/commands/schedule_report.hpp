#pragma once

#include <string>
#include <vector>

#include "commands/commands.hpp"
#include "model/simulate.hpp"
#include "system/files.hpp"

namespace tool {

/// Tables of the use of devices and channels, the memory at each peak, and what set the makespan.
std::string schedule_report(const graph& source, const schedule& run);

/// How long the critical path is, and its longest nodes.
std::string critical_path_report(const graph& source, const schedule& run);

/// The files that `--trace` and `--gantt` ask for.
std::vector<output_file> pictures_of(const graph& source, const schedule& run, const options& given);

/// The file that `--chart` asks for.
std::vector<output_file> arena_chart_of(const allocated_graph& planned, const options& given);

/// Writes the files, and the report to standard output, or to standard error if one of the files goes there.
void write_with_report(std::vector<output_file> files, const std::string& report, const surroundings& around);

}  // namespace tool
