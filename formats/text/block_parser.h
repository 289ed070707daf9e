#pragma once

// The two things that are done with a block of text. Both require a block from a BlockReader.

#include <span>
#include <vector>

#include "base/vector.h"
#include "formats/text/column_survey.h"
#include "formats/text/layout.h"
#include "formats/text/tiler.h"

namespace starbit {

// A column to make of a file.
struct ColumnTarget {
  const ColumnSchema* schema = nullptr;
  std::optional<size_t> field;  // Without one, every row has the column's default.
  Spelling spelling;
};

struct ParsedBlock {
  size_t lines = 0;
  // In order. Work on the block ends once they are too many for the load.
  std::vector<BadRecord> bad_records;
  std::optional<BadRecord> doubt;  // As in Tiler.

  // From ConvertBlock.
  std::vector<Chunk> chunks;
  std::vector<NullWordSet> null_words;  // For each target, as in ColumnBuilder.
  std::set<size_t> borrowers;           // The targets that have relied on a borrowed spelling.
  size_t empty_rows = 0;                // Those that are kept.

  // From SurveyBlock, for each field.
  std::vector<std::string> names;
  std::vector<ColumnSurvey> surveys;
  std::set<std::string> clashing_names;  // As in Tiler.
};

ParsedBlock ConvertBlock(std::string_view text, const Layout& layout,
                         std::span<const ColumnTarget> targets, const LoadOptions& options);

ParsedBlock SurveyBlock(std::string_view text, const Layout& layout, const LoadOptions& options);

}  // namespace starbit
