#include "base/strings.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

namespace starbit {
namespace {

// Sorted. A word added here would break statements that use it as a name.
constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"all",         "and",      "anti",       "any",        "array",     "as",      "asc",
     "asof",        "between",  "both",       "by",         "case",      "cast",    "check",
     "collate",     "column",   "constraint", "create",     "cross",     "default", "desc",
     "describe",    "distinct", "else",       "end",        "except",    "exists",  "false",
     "fetch",       "for",      "foreign",    "from",       "full",      "glob",    "group",
     "having",      "ilike",    "in",         "inner",      "intersect", "into",    "is",
     "isnull",      "join",     "lateral",    "leading",    "left",      "like",    "limit",
     "natural",     "not",      "notnull",    "null",       "offset",    "on",      "or",
     "order",       "outer",    "pivot",      "positional", "primary",   "qualify", "references",
     "returning",   "right",    "select",     "semi",       "similar",   "some",    "table",
     "tablesample", "then",     "to",         "trailing",   "true",      "union",   "unique",
     "unpivot",     "using",    "when",       "where",      "window",    "with"});

std::string Enclose(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

}  // namespace

bool SameName(std::string_view a, std::string_view b) {
  return a.size() == b.size() && absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b));
}

std::string QuoteString(std::string_view text) { return Enclose(text, '\''); }

std::string QuoteName(std::string_view name) {
  const bool bare = !name.empty() && !absl::ascii_isdigit(name[0]) && !IsReservedWord(name) &&
                    std::all_of(name.begin(), name.end(),
                                [](char c) { return c == '_' || absl::ascii_isalnum(c); });
  return bare ? std::string(name) : Enclose(name, '"');
}

bool IsReservedWord(std::string_view word) {
  if (word.empty()) return false;
  const char initial = absl::ascii_tolower(word[0]);
  const auto* candidate =
      std::partition_point(kReservedWords.begin(), kReservedWords.end(),
                           [initial](std::string_view reserved) { return reserved[0] < initial; });
  for (; candidate != kReservedWords.end() && candidate->front() == initial; ++candidate) {
    if (SameName(*candidate, word)) return true;
  }
  return false;
}

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1024) return StrCat(bytes, " B");
  constexpr std::array kUnits = {" KiB", " MiB", " GiB", " TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return StrCat(std::round(amount * 10) / 10, kUnits[unit]);
}

}  // namespace starbit
