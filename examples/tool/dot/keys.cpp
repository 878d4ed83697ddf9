#include "dot/keys.hpp"

#include <algorithm>
#include <initializer_list>

#include <flowpass/adapters/graphviz/text.hpp>
#include <flowpass/io/names.hpp>

#include "model/graph.hpp"
#include "system/text.hpp"

namespace tool::dot {
namespace {

namespace gv = flowpass::graphviz;

bool is_among(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, key) != keys.end();
}

bool is_flag(owner of, std::string_view key) {
  if (of == owner::edge) return is_among(key, {"keep", "from_host", "to_host", "must_be_constant"});
  return of == owner::node &&
         is_among(key, {"pure", "keep", "loop_invariant", "must_compile", "reads_shape_only", "fusible"});
}

bool is_number(owner of, std::string_view key) {
  if (of == owner::edge) return is_among(key, {"output", "input", "bytes"});
  return of == owner::node ? is_among(key, {"cost", "trips"}) : key == "bandwidth";
}

std::optional<value> as_number(std::string_view text) {
  if (!gv::number_in(text)) return {};
  const bool is_whole = text.find_first_of(".eE") == std::string_view::npos;
  return value::of(is_whole ? value::form::integer : value::form::real, text);
}

std::optional<value> as_flag(std::string_view text) {
  const std::optional<bool> flag = gv::flag_in(text);
  if (!flag) return {};
  return *flag ? value::yes() : value::no();
}

}  // namespace

std::optional<value> typed(owner of, std::string_view key, std::string_view text) {
  if (is_flag(of, key)) return as_flag(text);
  if (is_number(of, key)) return as_number(text);
  if (of == owner::edge && key == "delay" && as_number(text)) return as_number(text);
  if (of == owner::node && key == "taken") return as_number(text) ? as_number(text) : as_flag(text);
  // A role in the wrong case is still meant as a role, and is refused later as an unknown one.
  if (of == owner::node && key == "role" && !flowpass::role_named(gv::lower_case(text))) return {};
  if (of == owner::graph && key == "time_unit" && !time_units().contains(text)) return {};
  return value::of_text(text);
}

bool seems_meant(owner of, std::string_view key, std::string_view text) {
  const bool is_a_count = of == owner::edge ? is_number(of, key) : key == "trips";
  return typed(of, key, text) || key == "keep" || (is_a_count && starts_as_a_number(text));
}

bool is_about_time(std::string_view key) { return is_among(key, {"cost", "bytes", "bandwidth", "time_unit"}); }

}  // namespace tool::dot
