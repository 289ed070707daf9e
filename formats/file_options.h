#pragma once

// The options of COPY, from text. LoadOptions::Set is defined beside these.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "starbit/load.h"

namespace starbit {

enum class Compression : uint8_t { kNone, kGzip, kZstd, kLz4, kSnappy };

std::string_view NameOf(Compression compression);

// How COPY TO writes a file. What is unset is found from the file's name.
struct ExportOptions {
  Status Set(std::string_view name, std::string_view value);

  std::optional<FileFormat> format;
  std::optional<Compression> compression;
  std::optional<char> delimiter;
  std::optional<bool> header;
  std::optional<std::string> null_text;
  // Puts an apostrophe before text that a spreadsheet would run as a formula.
  bool guard_formulas = false;
  // With these the path is a folder, with a folder inside for each of their values.
  std::vector<std::string> partition_by = {};
  bool overwrite = false;  // Such a folder may be replaced.
};

// An option of LoadOptions::Set, for a message.
std::string NameOption(OptionStyle style, std::string_view name);
// Tells the user to give it a value, or one of several, as in "use --date-order dmy or mdy".
std::string AdviseOption(OptionStyle style, std::string_view name, std::string_view values);

// What the end of a file's name says, as in "sale.tsv.gz".
struct FileNameHints {
  std::optional<FileFormat> format;
  std::optional<Compression> compression;
  std::string_view foreign_extension;  // Such as "xlsx", of a format that Starbit does not have.
};
FileNameHints HintsOfName(std::string_view path);

inline constexpr std::string_view kUsualDelimiters = ",\t|;";
// The usual delimiter of CSV, TSV or `.tbl` text.
char DelimiterOf(FileFormat format);

Status CheckDelimiter(char delimiter);

}  // namespace starbit
