#pragma once

// Finds how a text file is written, from its name, its first lines and the table that it is for.
//
// An option always wins. Otherwise the first records are split by each usual delimiter, and the
// splits are ranked: by the table's column names in the first record, then by having the expected
// number of fields, then by having more than one, then by the share of records of equal width. The
// first record is a header if it names most of the columns, or has text where values belong. Where
// the evidence is weak, the result is a warning or an error that names the option which settles it.

#include <string>
#include <vector>

#include "formats/read_context.h"
#include "formats/text/dialect.h"
#include "storage/schema.h"

namespace starbit {

// How far down a header is looked for, and how many records show what a file is like.
inline constexpr size_t kMaxTitleRecords = 30;
inline constexpr size_t kSampleRecords = 200;

// Where a file's rows start, and what each looks like.
struct Layout {
  enum class Syntax : uint8_t { kDelimited, kJsonLines, kJsonArray };

  bool is_json() const { return syntax != Syntax::kDelimited; }
  size_t fields_per_record() const { return names.size() + padding; }

  Syntax syntax = Syntax::kDelimited;
  Dialect dialect;
  std::vector<std::string> names;  // Of the fields. With a table, those of its columns.
  // The empty fields after those, as from a trailing delimiter. The first row decides, so that a
  // later one with a field too many is still an error.
  size_t padding = 0;
  size_t start_bytes = 0;
  size_t start_lines = 0;
};

struct TextSample {
  std::string_view text;
  bool is_whole_file = false;
};

// `table` is null if there is none yet. A JSON Lines file then has no names so far.
StatusOr<Layout> FindLayout(const std::string& file_name, TextSample sample,
                            const TableSchema* table, ReadContext& context);

// Such as "sale.csv, line 3".
inline std::string PlaceInText(std::string_view file_name, size_t lines_before) {
  return StrCat(file_name, ", line ", lines_before + 1);
}

}  // namespace starbit
