#include "dot/dot.hpp"
#include "system/failure.hpp"

std::vector<tool::dot::document> tool::dot::read(std::string_view /*text*/, timing /*need*/, const reading& /*how*/) {
  throw failure("this build cannot read DOT; './run build' makes one that can");
}
