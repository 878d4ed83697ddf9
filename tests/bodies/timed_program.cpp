#include "bodies/timed_program.hpp"

#include <array>
#include <cstddef>
#include <random>
#include <vector>

namespace test {
namespace {

class text_writer {
 public:
  text_writer(unsigned seed, bool has_arms) : random_(seed), has_arms_(has_arms) {}

  std::string write() && {
    write_body({"x"}, "", 0);
    return "!x=pure(){1}<8>; " + text_;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  std::string fresh_name() { return "n" + std::to_string(count_++); }
  std::string any_of(const std::vector<std::string>& names) { return names[below(names.size())]; }

  std::string add(const std::string& name, const std::string& call, std::size_t bytes, const std::string& place) {
    const std::size_t cost = call.starts_with("pure") ? 1 + below(9) : below(2);
    text_ += name + "=" + call + "{" + std::to_string(cost) + "}<" + std::to_string(bytes) + ">" + place + "; ";
    return name;
  }

  std::string add_fresh(const std::string& call, std::size_t bytes, const std::string& place) {
    return add(fresh_name(), call, bytes, place);
  }

  /// Returns what a node at its end could read.
  // NOLINTNEXTLINE(misc-no-recursion)
  std::vector<std::string> write_body(std::vector<std::string> visible, const std::string& place, int depth) {
    for (std::size_t left = 1 + below(depth == 0 ? 6 : 3); left > 0; --left) {
      if (depth < 2 && below(3) == 0) {
        visible.push_back(write_owner(visible, place, depth));
        continue;
      }
      std::string inputs = any_of(visible);
      if (below(2) == 0) inputs += "," + any_of(visible);
      const std::size_t bytes = 1 + below(99);
      visible.push_back(add_fresh("pure(" + inputs + ")", bytes, place));
    }
    return visible;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  std::string write_owner(std::vector<std::string> visible, const std::string& place, int depth) {
    const std::string owner = fresh_name();
    const std::size_t bytes = 1 + below(99);
    const std::string kind = std::array{"once", "repeat", "one_of"}[below(has_arms_ ? 3 : 2)];
    std::string inputs;
    if (kind == "repeat" && below(3) > 0) {
      inputs = add_fresh("pure(" + any_of(visible) + ")", bytes, place) + ",";
      visible.push_back(add_fresh("carries[0]()", bytes, "/" + owner));
    }
    for (int body = 0; body < (kind == "one_of" ? 2 : 1); ++body) {
      const std::string inside = "/" + owner + "." + std::to_string(body);
      const std::string read = any_of(write_body(visible, inside, depth + 1));
      const std::string call = below(4) == 0 ? "identity(" + add_fresh("pure(x)", bytes, place) : "pure(" + read;
      const std::string yielded = add_fresh(call + ")", bytes, inside);
      inputs += (body == 0 ? "0=" : ",0=") + yielded;
    }
    return add(owner, kind + "(" + inputs + ")", bytes, place);
  }

  std::mt19937 random_;
  bool has_arms_;
  int count_ = 0;
  std::string text_;
};

}  // namespace

std::string timed_program(unsigned seed, bool has_arms) { return text_writer(seed, has_arms).write(); }

}  // namespace test
