#include "formats/hive.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include "compute/text/text.h"
#include "formats/parquet/exact_conversion.h"

namespace starbit {
namespace {

constexpr std::string_view kHiveNull = "__HIVE_DEFAULT_PARTITION__";

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view digits = text.substr(i + 1, 2);
    const bool is_code =
        text[i] == '%' && digits.size() == 2 && std::ranges::all_of(digits, absl::ascii_isxdigit);
    decoded += is_code ? static_cast<char>(std::stoi(std::string(digits), nullptr, 16)) : text[i];
    if (is_code) i += 2;
  }
  return IsValidUtf8(decoded) ? decoded : absl::CHexEscape(decoded);
}

// So that no text passes for NULL, `hides_first` encodes even a letter.
std::string PercentEncoded(std::string_view text, bool hides_first) {
  std::string encoded;
  for (const char byte : text) {
    const bool is_plain = absl::ascii_isalnum(byte) || byte == '-' || byte == '_' || byte == '.';
    encoded += is_plain && !(hides_first && encoded.empty())
                   ? std::string(1, byte)
                   : "%" + absl::AsciiStrToUpper(absl::BytesToHexString({&byte, 1}));
  }
  return encoded;
}

bool SpellsNull(std::string_view text) { return text == kHiveNull || text == "NULL"; }

}  // namespace

StatusOr<Value> PathColumn::ValueIn(const ColumnSchema& column, std::string_view path,
                                    const LoadOptions& options) const {
  const Value given = text ? Value::Varchar(*text) : Value::Null(TypeId::kVarchar);
  const ConvertedColumn converted = ConvertExactly(Vector::Repeat(given, 1), 0, column, options);
  if (converted.faults.empty()) return converted.values.Get(0);
  return InvalidArgument(path, ": its path gives ", QuoteName(name), " the value ",
                         ToSqlLiteral(given), ", which that column of type ",
                         column.type.ToString(), " cannot hold");
}

std::vector<PathColumn> ColumnsOfPath(std::string_view path, const LoadOptions& options) {
  std::vector<PathColumn> columns;
  const auto add = [&](PathColumn column) {
    std::erase_if(columns,
                  [&](const PathColumn& outer) { return SameName(outer.name, column.name); });
    columns.push_back(std::move(column));
  };
  const std::string_view folders =
      options.hive_partitioning == false ? "" : path.substr(0, path.rfind('/') + 1);
  for (const std::string& folder : std::vector<std::string>(absl::StrSplit(ToAbsl(folders), '/'))) {
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    const std::string text = folder.substr(equals + 1);
    add({PercentDecoded(folder.substr(0, equals)),
         SpellsNull(text) ? std::nullopt : std::optional(PercentDecoded(text))});
  }
  if (options.filename)
    add({"filename", IsValidUtf8(path) ? std::string(path) : absl::CHexEscape(ToAbsl(path))});
  return columns;
}

std::string HiveFolderName(std::string_view key, const Value& value) {
  const std::string text = value.is_null() ? "" : ToText(value);
  // Readers pass over names that start with these.
  return StrCat(PercentEncoded(key, key.starts_with('_') || key.starts_with('.')), "=",
                value.is_null() ? std::string(kHiveNull) : PercentEncoded(text, SpellsNull(text)));
}

}  // namespace starbit
