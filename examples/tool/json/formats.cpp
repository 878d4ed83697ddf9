// Which reader a JSON file is for. Node-link is tried first, and costs nothing more for there being another.

#include <algorithm>
#include <cctype>
#include <deque>
#include <stdexcept>

#include <fmt/ranges.h>

#include "json/lists.hpp"
#include "json/syntax.hpp"
#include "model/pool.hpp"

namespace tool::json {
namespace {

/// How many options are tried in search of advice, and how many are given.
constexpr int max_trials = 12;
constexpr std::size_t max_advised = 4;

std::string for_shell(std::string_view word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("_-./,=:@").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + '\'';
}

std::string as_options(const remedy& option) {
  std::string words = option.at ? " --at " + for_shell(*option.at) : "";
  for (const std::string& pair : option.keys) words += " --key " + for_shell(pair);
  return words.substr(1);
}

/// Throws what reading with the option throws.
bool reads_with(const remedy& option, reading how, std::string_view text, const element& tree) {
  if (option.at) how.at = option.at;
  for (const std::string& pair : option.keys) how.names.replace(pair);
  if (read_lists(tree, how)) return true;
  if (!option.at || !option.keys.empty()) return false;
  read_node_link(pool::adopt(std::string(text)), how);
  return true;
}

/// The remedies that work. One that leads to another doubt is tried with each remedy for that.
std::vector<std::string> advice_on(const doubt& first, const reading& how, std::string_view text, const element& tree) {
  std::deque<remedy> waiting(first.remedies.begin(), first.remedies.end());
  std::vector<std::string> advice;
  for (int trial = 0; trial < max_trials && !waiting.empty() && advice.size() < max_advised; ++trial) {
    const remedy option = std::move(waiting.front());
    waiting.pop_front();
    if (!option.at && option.keys.empty()) continue;
    try {
      if (reads_with(option, how, text, tree)) advice.push_back(shortened(as_options(option)));
    } catch (const doubt& next) {
      for (remedy more : next.remedies) {
        if (!more.at) more.at = option.at;
        more.keys.insert(more.keys.begin(), option.keys.begin(), option.keys.end());
        waiting.push_back(std::move(more));
      }
    } catch (const failure&) {
      continue;
    } catch (const std::invalid_argument&) {
      continue;
    }
  }
  return advice;
}

std::optional<document> read_lists_or_advise(std::string_view text, const reading& how) {
  const element tree = tree_of(text);
  try {
    return read_lists(tree, how);
  } catch (const doubt& why) {
    const std::vector<std::string> advice = advice_on(why, how, text, tree);
    throw failure("{}{}{}", why.what(), advice.empty() ? "" : "; give ", fmt::join(advice, ", or "));
  }
}

}  // namespace

document read(std::string text, const reading& how) {
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) throw failure("the input is empty");
  require_unicode(text);
  const std::span<char> kept = pool::adopt(std::move(text));
  const std::string_view whole(kept.data(), kept.size());
  if (!lists_asked_for(how.names).empty()) {
    if (std::optional<document> found = read_lists_or_advise(whole, how)) return std::move(*found);
    throw failure("--key: no nodes have a list called \"{}\"", shortened(lists_asked_for(how.names).front().first));
  }
  try {
    return read_node_link(kept, how);
  } catch (const failure&) {
    if (std::optional<document> found = read_lists_or_advise(whole, how)) return std::move(*found);
    throw;
  }
}

std::string write(const graph& it, const envelope& around) {
  return around.lists ? write_lists(it, *around.lists, around.names) : write_node_link(it, around);
}

}  // namespace tool::json
