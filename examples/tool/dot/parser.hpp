#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include <graphviz/cgraph.h>

/// From bytes to a graph of libcgraph's.
namespace tool::dot {

struct parsed {
  std::unique_ptr<Agraph_t, int (*)(Agraph_t*)> graph{nullptr, agclose};
  std::unordered_map<void*, std::string> percent_names;  ///< libcgraph forgets names that start with '%'.
};

/// Calls `take` with each graph in turn. Throws a `failure` unless there are some, and all are directed.
void parse(std::string_view text, const std::function<void(parsed)>& take);

}  // namespace tool::dot
