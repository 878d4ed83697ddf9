#include "csv/table.hpp"
#include "system/failure.hpp"
#include "system/unicode.hpp"

namespace tool::csv {
namespace {

[[noreturn]] void refuse() {
  throw failure("this build cannot read or write tables; './run build' makes one that can");
}

}  // namespace

table read(std::string_view /*text*/) { refuse(); }

table read_plain(std::string_view /*text*/, char /*separator*/) { refuse(); }

std::string write(const table& /*rows*/) { refuse(); }

}  // namespace tool::csv

std::string tool::composed(std::string_view /*text*/) { csv::refuse(); }
