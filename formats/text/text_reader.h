#pragma once

// Reads delimited text and JSON Lines, plain or compressed.
//
// The file's start gives its layout (layout.h). The rest is cut into blocks of whole records, which
// are parsed in parallel (text_pass.h): split into fields (tiler.h), and converted a column at a
// time (column_builder.h). Without a table, a first pass surveys every value to choose the types.
// Rows and errors come in file order whatever the threads, and a value is stored exactly or
// refused.

#include <span>
#include <vector>

#include "formats/input/input_file.h"
#include "formats/read_context.h"
#include "formats/text/block_parser.h"

namespace starbit {

struct TextSurvey {
  Layout layout;
  std::vector<ColumnSurvey> fields;
  uint64_t lines = 0;
};

// Reads all of a file for which there is no table yet.
StatusOr<TextSurvey> SurveyText(const InputFile& file, ReadContext& context);

// Gives chunks with a column for each target. They hold none of the input but their own strings.
// A bad value, or a violation of NOT NULL or of a declared length, is rejected with its file, line
// and column.
Status ReadText(const InputFile& file, const Layout& layout, std::span<const ColumnTarget> targets,
                ReadContext& context, ConsumeRows consume);

// Likewise with all of the table's columns. It needs one pass, so it can stream a pipe, unless the
// start of a stored file leaves the spelling of its numbers or dates open.
Status ReadTextForTable(const InputFile& file, const TableSchema& table, ReadContext& context,
                        ConsumeRows consume);

}  // namespace starbit
