#include <cstddef>
#include <cstdint>
#include <vector>

#include <flowpass/core/adaptors.hpp>
#include <flowpass/passes/order.hpp>

#include "support/catch.hpp"

namespace {

using input_lists = std::vector<std::vector<int>>;

constexpr std::uint64_t chunk_bytes = 100;

/// Chunks are read, and each run of `width` of them makes a window, which is stored.
input_lists sliding_windows(int count, int width) {
  input_lists inputs(static_cast<std::size_t>(count + width - 1));
  for (int first = 0; first < count; ++first) {
    std::vector<int>& window = inputs.emplace_back();
    for (int chunk = first; chunk < first + width; ++chunk) window.push_back(chunk);
    inputs.push_back({static_cast<int>(inputs.size()) - 1});
  }
  return inputs;
}

/// Every window also reads one new node.
input_lists with_shared_input(input_lists inputs) {
  for (std::vector<int>& own : inputs) {
    if (own.size() > 1) own.push_back(static_cast<int>(inputs.size()));
  }
  inputs.emplace_back();
  return inputs;
}

std::uint64_t peak_when_scattered(const input_lists& inputs) {
  std::vector<flowpass::node_id> place = flowpass::first_ids(static_cast<flowpass::node_id>(inputs.size()));
  flowpass::random_source().shuffle(place);
  input_lists scattered(inputs.size());
  for (std::size_t node = 0; node < inputs.size(); ++node) {
    for (const int input : inputs[node])
      scattered[place[node]].push_back(static_cast<int>(place[static_cast<std::size_t>(input)]));
  }
  const auto bytes_of = [](const auto& /*edge*/) { return chunk_bytes; };
  return flowpass::order(flowpass::from_inputs(scattered), bytes_of).value().peak;
}

}  // namespace

TEST_CASE("order holds only one of the sliding windows at a time, however they are listed") {
  CHECK(peak_when_scattered(sliding_windows(1000, 2)) == 3 * chunk_bytes);
  CHECK(peak_when_scattered(sliding_windows(4000, 2)) == 3 * chunk_bytes);
  CHECK(peak_when_scattered(sliding_windows(500, 7)) == 8 * chunk_bytes);
}

TEST_CASE("a value that all windows read does not hide their order") {
  CHECK(peak_when_scattered(with_shared_input(sliding_windows(500, 3))) == 5 * chunk_bytes);
}
