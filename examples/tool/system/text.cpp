#include "system/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>

#include <flowpass/adapters/graphviz/text.hpp>

#include "system/failure.hpp"
#include "system/files.hpp"

namespace tool {
namespace {

/// RapidJSON's stream knows the Unicode encodings apart.
using unicode_stream = rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream>;

[[noreturn]] void refuse_binary() {
  throw failure("the input has zero bytes or broken characters, as a binary file does; save it as UTF-8 text");
}

}  // namespace

std::string read_text(const std::string& path) { return decoded(read_file(path)); }

std::string decoded(std::string bytes) {
  rapidjson::MemoryStream source(bytes.data(), bytes.size());
  unicode_stream characters(source);
  if (characters.GetType() == rapidjson::kUTF8) {
    if (bytes.find('\0') != std::string::npos) refuse_binary();
    bytes.erase(0, characters.HasBOM() ? 3 : 0);
    return bytes;
  }
  rapidjson::StringBuffer text;
  while (characters.Peek() != 0) {
    if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(characters, text))
      refuse_binary();
  }
  if (source.Tell() < bytes.size()) refuse_binary();
  return {text.GetString(), text.GetSize()};
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

std::size_t first_bad_utf8(std::string_view text) {
  struct nowhere {
    static void Put(char /*byte*/) {}  // NOLINT(readability-identifier-naming): RapidJSON chooses the name.
  } copy;
  for (std::size_t at = 0; at < text.size();) {
    std::array<std::uint64_t, 4> words{};
    if (text.size() - at >= sizeof words) std::memcpy(words.data(), text.data() + at, sizeof words);
    if (text.size() - at >= sizeof words && ((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080U) == 0) {
      at += sizeof words;
      continue;
    }
    rapidjson::MemoryStream rest(text.data() + at, text.size() - at);
    if (!rapidjson::UTF8<>::Validate(rest, copy)) return at;
    at += rest.Tell();
  }
  return text.size();
}

bool names_gzip(std::string_view path) { return lower_case(path).ends_with(".gz"); }

file_kind kind_of(std::string_view path) {
  const std::string name = lower_case(path.substr(0, path.size() - (names_gzip(path) ? 3 : 0)));
  if (name.ends_with(".json")) return file_kind::json;
  if (name.ends_with(".dot") || name.ends_with(".gv")) return file_kind::dot;
  if (name.ends_with(".csv") || name.ends_with(".tsv")) return file_kind::csv;
  return name.ends_with(".onnx") ? file_kind::onnx : file_kind::unknown;
}

std::string lower_case(std::string_view text) { return flowpass::graphviz::lower_case(text); }

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

bool starts_as_a_number(std::string_view text) {
  const std::size_t digit = text.find_first_of("0123456789");
  return digit != std::string_view::npos && digit == text.find_first_not_of(" +-.");
}

bool heads_a_summary(std::string_view cell) {
  constexpr auto words = std::to_array<std::string_view>(
      {"total", "totals", "subtotal", "grand total", "sum", "average", "avg", "mean", "median"});
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return std::ranges::find(words, lower_case(trimmed(cell))) != words.end();
}

std::optional<std::int64_t> whole_number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  std::int64_t exact = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), exact);
  if (error == std::errc{} && stop == text.data() + text.size()) return exact;
  const std::optional<double> real = flowpass::graphviz::number_in(text);
  if (!real || *real != std::floor(*real) || std::abs(*real) > 0x1p53) return {};
  return static_cast<std::int64_t>(*real);
}

}  // namespace tool
