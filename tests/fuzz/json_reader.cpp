// A libFuzzer target: whatever the bytes, the tool refuses them or optimises them into a graph that it can read again.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "json/node_link.hpp"
#include "model/passes.hpp"
#include "model/rewrite.hpp"
#include "system/failure.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tool::json::document given;
  std::optional<tool::plan> checked;
  try {
    given = tool::json::read(std::string(data, data + size));
    checked = tool::validated(given.graph);
  } catch (const tool::failure&) {
    return 0;
  }
  // From here on a failure is a fault of the tool's, so it is left uncaught.
  const tool::graph lean = tool::rewritten(given.graph, tool::optimized(given.graph, *checked));
  const std::string written = tool::json::write(lean, given.envelope);
  const tool::json::document again = tool::json::read(written);
  tool::validated(again.graph);
  if (tool::json::write(again.graph, again.envelope) != written) std::abort();
  return 0;
}
