#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include "system/terminal.hpp"

/// The kinds of flag that the command line has.
namespace tool::flags {

inline constexpr int most_counted = 1'000'000'000;

inline CLI::Option* add_path(CLI::App& to, const char* flag, std::optional<std::string>& path, const char* purpose) {
  return to.add_option_function<std::string>(
               flag, [&path](const std::string& text) { path = text; }, purpose)
      ->check([](const std::string& text) { return text.empty() ? "the path is empty" : ""; });
}

/// The value of a flag, which must be a `Number` of which `allowed` holds. It is read as decimal, so 010 is ten.
template <class Number>
Number number_in(const char* flag, const std::string& text, const std::string& wanted,
                 const std::function<bool(Number)>& allowed) {
  Number given{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, given);
  if (error == std::errc{} && stop == end && allowed(given)) return given;
  throw CLI::ValidationError(flag, "must be " + wanted + ", not \"" + tool::shortened(text) + '"');
}

template <class Number, class Field>
CLI::Option* add_number(CLI::App& to, const char* flag, Field& field, const char* purpose, const std::string& wanted,
                        const std::function<bool(Number)>& allowed) {
  const auto set = [=, &field](const std::string& text) { field = number_in(flag, text, wanted, allowed); };
  return to.add_option_function<std::string>(flag, set, purpose)->type_name(std::integral<Number> ? "N" : "NUMBER");
}

CLI::Option* add_count(CLI::App& to, const char* flag, auto& field, const char* purpose, int most = most_counted) {
  return add_number<int>(to, flag, field, purpose, "a whole number from 1 to " + std::to_string(most),
                         [most](int given) { return given >= 1 && given <= most; });
}

CLI::Option* add_time(CLI::App& to, const char* flag, auto& field, const char* purpose) {
  return add_number<double>(to, flag, field, purpose, "a finite number, 0 or more",
                            [](double given) { return given >= 0 && std::isfinite(given); });
}

inline std::uint64_t bytes_in(const char* flag, const std::string& text, std::uint64_t least = 0) {
  return number_in<std::uint64_t>(flag, text, "a whole number of bytes from " + std::to_string(least) + ", below 2^62",
                                  [least](std::uint64_t given) { return given >= least && given >> 62U == 0; });
}

CLI::Option* add_bytes(CLI::App& to, const char* flag, auto& field, const char* purpose, std::uint64_t least = 0) {
  const auto set = [=, &field](const std::string& text) { field = bytes_in(flag, text, least); };
  return to.add_option_function<std::string>(flag, set, purpose)->type_name("BYTES");
}

template <class Choice>
void add_choice(CLI::App& to, const char* flag, Choice& field,
                const std::map<std::string, Choice, std::less<>>& choices, const char* purpose) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& [name, choice] : choices) names.push_back(name);
  to.add_option_function<std::string>(
        flag, [&field, choices](const std::string& name) { field = choices.at(name); }, purpose)
      ->check(CLI::IsMember(names));
}

}  // namespace tool::flags
