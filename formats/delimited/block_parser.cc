#include "formats/delimited/block_parser.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "formats/delimited/column_builder.h"
#include "formats/delimited/record_splitter.h"

namespace starbit {
namespace {

constexpr size_t kMaxChunkRows = 16384;

// Records are split a tile at a time and converted column by column, so the tight loops have one
// type each and work in the first-level cache.
constexpr size_t kTileCells = 1024;

class BlockParser {
 public:
  BlockParser(std::string_view text, const Layout& layout, const TableSchema& schema,
              const LoadOptions& options)
      : layout_(layout),
        schema_(schema),
        options_(options),
        width_(layout.fields_per_record()),
        splitter_(text, layout.dialect),
        lines_before_(std::max<size_t>(1, kTileCells / width_)),
        cells_(lines_before_.size() * width_) {}

  ParsedBlock Parse() && {
    while (!splitter_.done() && block_.status.ok()) ParseChunk();
    if (block_.status.ok()) block_.lines = splitter_.lines_read();
    return std::move(block_);
  }

 private:
  void ParseChunk() {
    const size_t max_rows =
        std::min({kMaxChunkRows, splitter_.lines_left(), splitter_.rest().size() / width_ + 1});
    std::vector<ColumnBuilder> builders;
    builders.reserve(layout_.columns.size());
    for (const size_t column : layout_.columns) {
      builders.emplace_back(schema_.columns[column], options_.null_text, max_rows);
    }
    Chunk chunk;
    while (chunk.rows < max_rows && !splitter_.done()) {
      const size_t rows = SplitTile(std::min(lines_before_.size(), max_rows - chunk.rows));
      ConvertTile(rows, builders);
      if (!block_.status.ok()) return;
      chunk.rows += rows;
    }
    for (ColumnBuilder& builder : builders) chunk.columns.push_back(std::move(builder).Finish());
    if (chunk.rows > 0) block_.chunks.push_back(std::move(chunk));
  }

  // Returns the number of records, which stop before a faulty one.
  size_t SplitTile(size_t max_rows) {
    size_t rows = 0;
    while (rows < max_rows && !splitter_.done()) {
      const std::span<Cell> record(&cells_[rows * width_], width_);
      lines_before_[rows] = splitter_.lines_read();
      const StatusOr<size_t> count = splitter_.Next(record);
      if (!count.ok()) {
        Fail(splitter_.lines_read(), count.status());
        break;
      }
      if (*count == width_ && (!layout_.trailing_delimiter || record.back().is_blank())) {
        ++rows;  // With one column that includes a blank line, which is how NULL is written.
      } else if (!IsBlankLine(*count, record[0])) {
        Fail(lines_before_[rows], WrongFieldCount(record, *count));
        break;
      }
    }
    return rows;
  }

  // Each fault shortens the tile, so the one that stays is the first in the file.
  void ConvertTile(size_t rows, std::span<ColumnBuilder> builders) {
    for (size_t field = 0; field < builders.size(); ++field) {
      const CellColumn cells{&cells_[field], width_, rows, splitter_.is_ascii()};
      const std::optional<BadCell> bad = builders[field].Append(cells);
      if (!bad.has_value()) continue;
      rows = bad->row;
      const Cell& cell = cells[rows];
      const size_t newlines =
          std::count(cells_[rows * width_].data, cell.data, layout_.dialect.newline);
      Fail(lines_before_[rows] + newlines,
           InvalidArgument(cell.is_blank() ? "the empty field" : cell.Describe(), " in column ",
                           field + 1, " (", schema_.columns[layout_.columns[field]].name, ") ",
                           bad->problem));
    }
  }

  Status WrongFieldCount(std::span<const Cell> record, size_t count) const {
    const size_t expected = layout_.columns.size();
    if (layout_.trailing_delimiter && count <= width_) {
      if (record[count - 1].is_blank()) {
        --count;
      } else if (count == expected) {
        return InvalidArgument("the line does not end with a delimiter, as the first row does");
      }
    } else if (layout_.trailing_delimiter) {
      return InvalidArgument("expected ", expected, " fields, but found more");
    }
    return InvalidArgument(
        "expected ", expected, expected == 1 ? " field" : " fields", ", but found ", count,
        ", starting with ", record[0].Describe(),
        count > expected ? "; a value that holds the delimiter needs quotes" : "");
  }

  void Fail(size_t lines, Status status) {
    block_.lines = lines;
    block_.status = std::move(status);
  }

  const Layout& layout_;
  const TableSchema& schema_;
  const LoadOptions& options_;
  const size_t width_;
  RecordSplitter splitter_;
  std::vector<size_t> lines_before_;  // For each record of the tile.
  std::vector<Cell> cells_;           // The tile, record by record.
  ParsedBlock block_;
};

}  // namespace

ParsedBlock ParseBlock(std::string_view text, const Layout& layout, const TableSchema& schema,
                       const LoadOptions& options) {
  return BlockParser(text, layout, schema, options).Parse();
}

}  // namespace starbit
