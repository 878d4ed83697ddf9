#pragma once

// RapidJSON's parser, as the tool uses it.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#if defined(__SSE2__)
#define RAPIDJSON_SSE2
#endif
#include <rapidjson/reader.h>

#include "json/values.hpp"
#include "system/failure.hpp"

namespace tool::json {

/// Numbers keep their spelling, and may be those that Python writes for what is not finite.
inline constexpr unsigned parse_flags = rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;

/// Copies a list or object that the tool does not look into, token by token.
class compound_copy {
 public:
  [[nodiscard]] bool is_open() const { return !closers_.empty(); }

  void open(char bracket) {
    separate();
    text_ += bracket;
    closers_ += bracket == '[' ? ']' : '}';
    needs_comma_ = false;
  }

  void key(std::string_view name) {
    add({value::form::text, name});
    text_ += ':';
    needs_comma_ = false;
  }

  void add(const value& token) {
    separate();
    append(text_, token);
  }

  void close() {
    text_ += closers_.back();
    closers_.pop_back();
    needs_comma_ = is_open();
  }

  value take() {
    const value whole = value::of(value::form::compound, text_);
    text_.clear();
    return whole;
  }

 private:
  void separate() {
    if (needs_comma_) text_ += ',';
    needs_comma_ = true;
  }

  std::string text_;
  std::string closers_;
  bool needs_comma_ = false;
};

/// Hands the parser's events to a `Reader`, which has `take(value)`, `name(text)`, `enter(bracket)` and `leave()`. What
/// it does not enter comes to it as one value.
template <class Reader>
class events : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, events<Reader>> {
 public:
  explicit events(Reader& reader) : reader_(&reader) {}

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses the names.
  bool Null() { return scalar({}); }
  bool Bool(bool it) { return scalar(it ? value::yes() : value::no()); }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
    const std::string_view digits(text, size);
    const bool is_whole = std::ranges::all_of(digits, [](char it) { return it <= '9' && it != '.'; });
    return scalar({is_whole ? value::form::integer : value::form::real, digits});
  }
  bool String(const char* text, unsigned size, bool /*copy*/) { return scalar({value::form::text, {text, size}}); }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    copy_.is_open() ? copy_.key({text, size}) : reader_->name({text, size});
    return true;
  }
  bool StartObject() { return open('{'); }
  bool StartArray() { return open('['); }
  bool EndObject(unsigned /*count*/) { return close(); }
  bool EndArray(unsigned /*count*/) { return close(); }
  // NOLINTEND(readability-identifier-naming)

 private:
  [[gnu::always_inline]] bool scalar(value token) {
    copy_.is_open() ? copy_.add(value(token)) : reader_->take(token);
    return true;
  }

  bool open(char bracket) {
    if (++depth_ > max_depth) throw failure("the JSON is nested more than {} deep", max_depth);
    if (copy_.is_open() || !reader_->enter(bracket)) copy_.open(bracket);
    return true;
  }

  bool close() {
    --depth_;
    if (!copy_.is_open()) {
      reader_->leave();
      return true;
    }
    copy_.close();
    if (!copy_.is_open()) reader_->take(copy_.take());
    return true;
  }

  Reader* reader_;
  std::size_t depth_ = 0;
  compound_copy copy_;
};

/// Parses text from the pool in place: the values point into it, and it is spoilt for any other use. `stream` is at its
/// start.
template <class Reader>
rapidjson::ParseResult parse_in_place(rapidjson::InsituStringStream& stream, Reader& reader) {
  events<Reader> handler(reader);
  return rapidjson::Reader().Parse < parse_flags | rapidjson::kParseInsituFlag > (stream, handler);
}

}  // namespace tool::json
