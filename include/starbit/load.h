#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/status/status.h>

#include "starbit/export.h"

namespace starbit {

enum class FileFormat : uint8_t { kCsv, kTsv, kTbl, kJsonLines, kParquet };

// The order of day, month and year in a date such as 03/04/2024.
enum class DateOrder : uint8_t { kDayMonthYear, kMonthDayYear, kYearMonthDay };

// How errors and warnings name an option: as LoadOptions::Set and COPY take it, or as a flag of the
// `starbit` command.
enum class OptionStyle : uint8_t { kNames, kFlags };

struct LoadProgress {
  uint64_t rows = 0;
  // Of the files as they are stored. A load that chooses column types reads them twice.
  uint64_t bytes_done = 0;
  std::optional<uint64_t> bytes_total;  // Unknown for a pipe.
};

// How Connection::Load reads files. What is unset is found from each file's name and contents.
struct LoadOptions {
  // Sets an option from text, by the name that it has in COPY, such as "date_order" to "dmy".
  STARBIT_EXPORT absl::Status Set(std::string_view name, std::string_view value);

  std::optional<FileFormat> format;
  std::optional<char> delimiter;
  // Whether the first line names the columns.
  std::optional<bool> header;
  // The unquoted text that stands for NULL. Unset, an empty unquoted field does.
  std::optional<std::string> null_text;
  // The lines above the header, or above the first row if there is no header.
  std::optional<uint64_t> skip_lines;
  // Leaves out the rows of delimited text whose fields are all empty. They are otherwise NULLs.
  bool skip_empty_rows = false;
  // A name that iconv knows.
  std::optional<std::string> encoding;
  std::optional<char> decimal_separator;  // '.' or ','.
  std::optional<DateOrder> date_order;
  // The columns that the fields of delimited text go to, in order, whatever a header says.
  std::vector<std::string> columns;

  // For a table that the load creates.
  std::vector<std::pair<std::string, std::string>> types;  // A column's name and its SQL type.
  std::vector<std::string> primary_key;
  std::vector<std::string> order_by;
  std::optional<std::string> partition_by;  // A SQL expression.

  // Replaces the table's rows instead of adding to them.
  bool overwrite = false;
  // Lets `overwrite` empty the table when the files hold no rows.
  bool allow_empty = false;
  // A load does nothing if the table has had one with the same id.
  std::optional<std::string> batch_id;
  // How many bad rows may be left out.
  uint64_t max_errors = 0;
  // A file to write those rows to, each with its place and its fault.
  std::optional<std::string> rejects_path;

  // Called often, on the thread that loads.
  std::function<void(const LoadProgress&)> on_progress;

  OptionStyle option_style = OptionStyle::kNames;

  // For a table that the load creates. Each is a column's name, or else a SQL expression.
  std::vector<std::string> cluster_by;

  // For values of TIMESTAMPTZ columns that have no offset. Empty for the connection's TimeZone.
  std::string time_zone = {};

  // For delimited text. '\0' is none. Unset, the quote is '"' and escapes itself, and no line is a
  // comment.
  std::optional<char> quote = {};
  std::optional<char> escape = {};
  std::optional<char> comment = {};
  bool skip_spaces = false;  // Those at the start of a field, so that a quote may follow them.
  bool all_varchar = false;  // A new table has only VARCHAR for the columns of text files.
  bool round_nanoseconds = false;

  // Whether a folder such as `year=2023` gives its files a column. Unset, it does if it can.
  std::optional<bool> hive_partitioning = {};
  bool filename = false;  // Adds a column of that name, with the path of each row's file.

  // Replaces the rows of the partitions that the files have rows of.
  bool replace_partitions = false;
};

struct LoadSummary {
  struct JoinIndex {
    std::string name;
    uint64_t orphan_rows = 0;  // Loaded rows that reach no dimension row.
  };

  uint64_t rows = 0;
  uint64_t rejected_rows = 0;
  uint64_t stored_bytes = 0;    // Of the new parts and their indexes.
  bool repeated_batch = false;  // Nothing was read, since the table has had the batch id.
  std::optional<std::string> create_table;  // The statement, if the load created the table.
  std::vector<JoinIndex> join_indexes;
  std::vector<std::string> warnings;  // What was assumed or left out.
};

}  // namespace starbit
