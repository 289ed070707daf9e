#include "formats/text/block_parser.h"

#include <algorithm>
#include <map>
#include <utility>

#include "formats/text/column_builder.h"

namespace starbit {
namespace {

constexpr size_t kMaxChunkRows = 16384;

bool MayGoOn(const ParsedBlock& block, const LoadOptions& options) {
  const std::vector<BadRecord>& bad = block.bad_records;
  return bad.size() <= options.max_errors && (bad.empty() || !bad.back().is_fatal);
}

class BlockConverter {
 public:
  BlockConverter(std::string_view text, const Layout& layout, std::span<const ColumnTarget> targets,
                 const LoadOptions& options)
      : layout_(layout),
        targets_(targets),
        options_(options),
        tiler_(layout.is_json() ? MakeJsonTiler(text, layout, false)
                                : MakeDelimitedTiler(text, layout)) {
    block_.null_words.resize(targets.size());
    // A spreadsheet's empty row is no row at all where it could not be stored.
    skips_empty_rows_ =
        options.skip_empty_rows ||
        std::any_of(targets.begin(), targets.end(), [&](const ColumnTarget& target) {
          return target.field && target.schema->not_null && !options.null_text;
        });
  }

  ParsedBlock Convert() && {
    while (!tiler_->done() && MayGoOn(block_, options_)) ConvertChunk();
    block_.lines = tiler_->lines_read();
    block_.doubt = tiler_->doubt();
    return std::move(block_);
  }

 private:
  using Builders = std::vector<std::optional<ColumnBuilder>>;

  void ConvertChunk() {
    const size_t max_rows = std::min(kMaxChunkRows, tiler_->MaxRowsLeft());
    Builders builders(targets_.size());
    for (size_t i = 0; i < targets_.size(); ++i) {
      if (!targets_[i].field.has_value()) continue;
      builders[i].emplace(*targets_[i].schema, targets_[i].spelling, options_.null_text, max_rows);
    }
    Chunk chunk;
    std::vector<size_t> bad_rows;
    while (chunk.rows < max_rows && !tiler_->done() && MayGoOn(block_, options_)) {
      std::optional<BadRecord> malformed = tiler_->Fill(max_rows - chunk.rows, tile_);
      if (!layout_.is_json()) HandleEmptyRows();
      for (auto& [row, bad] : ConvertTile(builders)) {
        bad_rows.push_back(chunk.rows + row);
        if (MayGoOn(block_, options_)) block_.bad_records.push_back(std::move(bad));
      }
      if (malformed) block_.bad_records.push_back(*std::move(malformed));
      chunk.rows += tile_.rows;
    }
    for (size_t i = 0; i < targets_.size(); ++i) {
      std::optional<ColumnBuilder>& builder = builders[i];
      if (builder) block_.null_words[i] |= builder->null_words();
      if (builder && builder->has_borrowed()) block_.borrowers.insert(i);
      chunk.columns.push_back(builder ? std::move(*builder).Finish()
                                      : Vector::Repeat(targets_[i].schema->Default(), chunk.rows));
    }
    if (!bad_rows.empty()) chunk = WithoutRows(chunk, bad_rows);
    if (chunk.rows > 0) block_.chunks.push_back(std::move(chunk));
  }

  void HandleEmptyRows() {
    const size_t longest = tile_.width + 1;  // Its delimiters, CR and LF.
    size_t kept = 0;
    for (size_t row = 0; row < tile_.rows; ++row) {
      const std::span<const Cell> cells = tile_.row(row);
      if (tile_.records[row].text.size() <= longest &&
          std::all_of(cells.begin(), cells.end(),
                      [](const Cell& cell) { return cell.is_blank(); })) {
        if (skips_empty_rows_) continue;
        ++block_.empty_rows;
      }
      if (kept < row) {
        tile_.records[kept] = tile_.records[row];
        std::copy(cells.begin(), cells.end(), tile_.row(kept).begin());
      }
      ++kept;
    }
    tile_.rows = kept;
  }

  // Returns the fault of each bad row: the one in its first bad field.
  std::map<size_t, BadRecord> ConvertTile(Builders& builders) {
    std::map<size_t, BadRecord> bad_records;
    std::map<size_t, size_t> bad_fields;
    for (size_t i = 0; i < builders.size(); ++i) {
      if (!builders[i].has_value()) continue;
      const size_t field = *targets_[i].field;
      const CellColumn cells = tile_.column(field);
      for (const BadCell& bad : builders[i]->Append(cells)) {
        size_t& first_field = bad_fields.try_emplace(bad.row, field).first->second;
        if (field > first_field) continue;
        first_field = field;
        const Tile::Record& record = tile_.records[bad.row];
        const size_t newlines =
            layout_.is_json()
                ? 0
                : std::count(record.text.data(), cells[bad.row].data, layout_.dialect.newline);
        bad_records[bad.row] = {record.lines_before + newlines,
                                bad.Describe(cells[bad.row], field, *targets_[i].schema),
                                std::string(record.text), bad.is_ambiguous};
      }
    }
    return bad_records;
  }

  const Layout& layout_;
  const std::span<const ColumnTarget> targets_;
  const LoadOptions& options_;
  const std::unique_ptr<Tiler> tiler_;
  bool skips_empty_rows_ = false;
  Tile tile_;
  ParsedBlock block_;
};

}  // namespace

ParsedBlock ConvertBlock(std::string_view text, const Layout& layout,
                         std::span<const ColumnTarget> targets, const LoadOptions& options) {
  return BlockConverter(text, layout, targets, options).Convert();
}

ParsedBlock SurveyBlock(std::string_view text, const Layout& layout, const LoadOptions& options) {
  const std::unique_ptr<Tiler> tiler =
      layout.is_json() ? MakeJsonTiler(text, layout, true) : MakeDelimitedTiler(text, layout);
  // A file of one column shows no delimiter, so a comma in it may be one.
  const char delimiter = layout.fields_per_record() == 1 ? ',' : layout.dialect.delimiter;
  ParsedBlock block;
  Tile tile;
  while (!tiler->done() && MayGoOn(block, options)) {
    std::optional<BadRecord> malformed = tiler->Fill(SIZE_MAX, tile);
    if (malformed) block.bad_records.push_back(*std::move(malformed));
    block.surveys.resize(tiler->names().size());
    for (size_t field = 0; field < block.surveys.size(); ++field) {
      block.surveys[field].Add(tile.column(field), delimiter, options);
    }
  }
  block.names = tiler->names();
  block.surveys.resize(block.names.size());
  block.lines = tiler->lines_read();
  block.doubt = tiler->doubt();
  block.clashing_names = tiler->clashing_names();
  return block;
}

}  // namespace starbit
