#pragma once

#include <string>

namespace test {

/// A random nested program, in the syntax of `parse`. Each node of kind `pure` takes some time, and all that an owner
/// gets and yields has one size.
std::string timed_program(unsigned seed, bool has_arms);

}  // namespace test
