#include "csv/cost_cell.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <flowpass/adapters/graphviz/text.hpp>

#include "system/text.hpp"

namespace tool::csv {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

// In nanoseconds.
constexpr double one_second = 1e9;
constexpr double one_minute = 60 * one_second;
constexpr double one_hour = 60 * one_minute;
constexpr double one_day = 24 * one_hour;

struct time_unit {
  std::string_view name;
  double nanoseconds;
};

constexpr auto units_of_time = std::to_array<time_unit>({{"days,", one_day},
                                                         {"day,", one_day},
                                                         {"days", one_day},
                                                         {"day", one_day},
                                                         {"d", one_day},
                                                         {"h", one_hour},
                                                         {"min", one_minute},
                                                         {"m", one_minute},
                                                         {"sec", one_second},
                                                         {"s", one_second},
                                                         {"ms", 1e6},
                                                         {"us", 1e3},
                                                         {"\u00B5s", 1e3},
                                                         {"\u03BCs", 1e3},
                                                         {"ns", 1}});

/// The digits and the point that East Asian keyboards type are U+FF10 to U+FF19, and U+FF0E.
std::string in_narrow_digits(std::string_view cell) {
  constexpr std::string_view wide = "０１２３４５６７８９．";
  constexpr std::string_view narrow = "0123456789.";
  constexpr std::size_t width = wide.size() / narrow.size();
  std::string text;
  while (!cell.empty()) {
    const bool may_be_wide = cell.size() >= width && cell[0] == wide[0];
    const std::size_t found = may_be_wide ? wide.find(cell.substr(0, width)) : std::string_view::npos;
    text += found == std::string_view::npos ? cell[0] : narrow[found / width];
    cell.remove_prefix(found == std::string_view::npos ? 1 : width);
  }
  return text;
}

std::string with_decimal_point(std::string_view number, char separator) {
  std::string text(number);
  if (separator != ',' && !may_part_thousands(text, ',')) std::ranges::replace(text, ',', '.');
  return text;
}

/// Removes the first `count` bytes, or all that there are, and returns them.
std::string_view take_front(std::string_view& text, std::size_t count) {
  const std::string_view front = text.substr(0, count);
  text.remove_prefix(front.size());
  return front;
}

/// One field of a clock, below `limit`.
std::optional<double> clock_field(std::string_view text, std::string_view allowed, double limit) {
  const std::optional<double> amount = flowpass::graphviz::number_in(text);
  if (!amount || *amount >= limit || text.find_first_not_of(allowed) != std::string_view::npos) return {};
  return amount;
}

/// `[d-]h:mm:ss[.f]` or `m:ss.f`. Two fields with no fraction could be hours and minutes too.
std::optional<double> clock_time_in(std::string_view text) {
  const auto colons = std::ranges::count(text, ':');
  const bool has_hours = colons == 2;
  if (!has_hours && (colons != 1 || text.find('.') == std::string_view::npos)) return {};
  const auto take_field = [&](char end, double limit) {
    const std::string_view field = take_front(text, text.find(end));
    take_front(text, 1);
    return clock_field(field, decimal_digits, limit);
  };
  const bool has_days = has_hours && text.find('-') != std::string_view::npos;
  const std::optional<double> days = has_days ? take_field('-', HUGE_VAL) : 0.0;
  const std::optional<double> hours = has_hours ? take_field(':', HUGE_VAL) : 0.0;
  const std::optional<double> minutes = take_field(':', has_hours ? 60 : HUGE_VAL);
  const std::optional<double> seconds = clock_field(text, "0123456789.", 60);
  if (!days || !hours || !minutes || !seconds) return {};
  return *days * one_day + *hours * one_hour + *minutes * one_minute + *seconds * one_second;
}

/// Amounts in ever smaller units, such as `1h 2m`. After days a clock may follow, as in `2 days, 1:02:03`.
std::optional<double> time_in(std::string_view text, char separator) {
  double total = 0;
  for (double last_unit = HUGE_VAL; !text.empty();) {
    const std::size_t number_size = text.find_first_not_of("0123456789.,");
    if (last_unit >= one_day && text.find_first_of(":-") == number_size) {
      const std::optional<double> clock = clock_time_in(text);
      return clock ? std::optional(total + *clock) : std::nullopt;
    }
    const std::string number = with_decimal_point(take_front(text, number_size), separator);
    const std::optional<double> amount = flowpass::graphviz::number_in(number);
    const std::string_view name = trimmed(take_front(text, text.find_first_of(decimal_digits)));
    const auto* const unit = std::ranges::find(units_of_time, name, &time_unit::name);
    if (!amount || unit == units_of_time.end() || unit->nanoseconds >= last_unit) return {};
    last_unit = unit->nanoseconds;
    total += *amount * last_unit;
  }
  return total;
}

}  // namespace

std::optional<cell_cost> cost_in(std::string_view cell, char separator) {
  std::string text = in_narrow_digits(trimmed(cell));
  if (text == "-") return cell_cost{};
  if (text.starts_with('+')) text.erase(0, 1);
  if (text.empty()) return {};
  const std::string digits = with_decimal_point(text, separator);
  if (const std::optional<double> amount = flowpass::graphviz::number_in(digits); amount && *amount >= 0)
    return cell_cost{cell_cost::form::number, *amount, digits};
  const std::optional<double> time = time_in(text, separator);
  if (!time || !std::isfinite(*time)) return {};
  // Above a millisecond, a part of a nanosecond is only the error of a decimal fraction.
  const double nanoseconds = *time > 1e6 ? std::round(*time) : *time;
  return cell_cost{cell_cost::form::time, nanoseconds, text.substr(0, text.find_first_not_of("0123456789."))};
}

bool has_digit(std::string_view cell) {
  return in_narrow_digits(cell).find_first_of(decimal_digits) != std::string::npos;
}

bool may_part_thousands(std::string_view number, char mark) {
  const std::size_t place = number.find(mark);
  return place != std::string_view::npos && number.size() - place == 4 && number[0] != '0';
}

}  // namespace tool::csv
