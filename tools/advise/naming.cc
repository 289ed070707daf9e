#include "tools/advise/naming.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

namespace starbit::tools::advise {
namespace {

constexpr auto kKeyWords =
    std::to_array<std::string_view>({"id", "key", "sk", "fk", "pk", "code", "number", "num", "no"});

constexpr auto kAmountWords = std::to_array<std::string_view>(
    {"amount", "cents", "cost", "days", "duration", "ordered", "price", "qty", "quantity", "sales",
     "score", "shipped", "size", "total", "units", "weight"});

// Shorter words end too many names by chance.
constexpr size_t kMinSubjectLength = 3;

std::string Squeezed(std::string name) {
  std::erase_if(name, [](char byte) { return byte == '_' || byte == ' ' || byte == '-'; });
  return absl::AsciiStrToLower(name);
}

// The name without a prefix, such as "lo_", that all columns of the table have.
std::string Stem(const TableProfile& table, size_t position) {
  const std::string& name = table.columns[position].name;
  const std::string prefix = name.substr(0, name.find('_') + 1);
  const bool is_shared =
      table.columns.size() > 1 &&
      std::all_of(table.columns.begin(), table.columns.end(), [&](const ColumnProfile& column) {
        return absl::StartsWithIgnoreCase(column.name, prefix);
      });
  return Squeezed(is_shared ? name.substr(prefix.size()) : name);
}

std::string WithoutKeyWord(const std::string& stem) {
  for (const std::string_view word : kKeyWords) {
    if (stem.ends_with(word)) return stem.substr(0, stem.size() - word.size());
  }
  return stem;
}

// Also for the singular, and without a "dim" before the name.
bool EndsWithTable(const std::string& text, const TableProfile& table) {
  std::string name = Squeezed(table.name);
  if (absl::StartsWithIgnoreCase(table.name, "dim_") || table.name.starts_with("Dim")) {
    name.erase(0, std::string_view("dim").size());
  }
  const auto ends_with_singular = [&](std::string_view plural, const char* singular) {
    if (!name.ends_with(plural)) return false;
    const std::string word = name.substr(0, name.size() - plural.size()) + singular;
    return text == word || (word.size() >= kMinSubjectLength && text.ends_with(word));
  };
  return ends_with_singular("", "") || ends_with_singular("s", "") ||
         ends_with_singular("es", "") || ends_with_singular("ies", "y");
}

}  // namespace

bool IsNamedLikeKey(const ColumnProfile& column) {
  const std::string name = Squeezed(column.name);
  return WithoutKeyWord(name) != name;
}

bool NameRulesOut(const TableProfile& fact, size_t foreign_key, const TableProfile& dimension) {
  const std::string own = Stem(fact, foreign_key);
  if (std::ranges::any_of(
          kAmountWords, [&](std::string_view word) { return own.find(word) != std::string::npos; }))
    return true;
  const std::string subject = WithoutKeyWord(own);
  return subject != own && !subject.empty() &&
         !absl::StrContains(Squeezed(dimension.name), subject.substr(0, kMinSubjectLength));
}

bool NamesMatch(const TableProfile& fact, size_t foreign_key, const TableProfile& dimension,
                size_t key) {
  const std::string own = Stem(fact, foreign_key);
  const std::string other = Stem(dimension, key);
  const std::string own_subject = WithoutKeyWord(own);
  const std::string subject = WithoutKeyWord(other);
  // Of two tables that both call their key "id", neither refers to the other.
  if (!subject.empty() && own == other) return true;
  if (subject.size() >= kMinSubjectLength && own_subject.ends_with(subject)) return true;
  const bool is_plain_key = subject != other || Columns{key} == dimension.primary_key;
  return is_plain_key && (EndsWithTable(own_subject, dimension) || EndsWithTable(own, dimension));
}

}  // namespace starbit::tools::advise
