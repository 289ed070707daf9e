#pragma once

// Records are split a tile at a time and then converted column by column, so the tight loops have
// one type each and work in the first-level cache.

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "formats/text/cell.h"
#include "formats/text/layout.h"

namespace starbit {

struct BadRecord {
  size_t lines_before = 0;  // Within its block.
  std::string problem;
  std::string text;
  bool is_fatal = false;  // It cannot be set aside.
};

// The fields of some consecutive records. Valid until its tiler's next call.
struct Tile {
  struct Record {
    std::string_view text;  // With its line end.
    size_t lines_before = 0;
  };

  // Makes it empty, with room for records of `fields` fields.
  void Reset(size_t fields) {
    constexpr size_t kTileCells = 1024;
    width = std::max<size_t>(fields, 1);
    rows = 0;
    records.resize(std::max<size_t>(1, kTileCells / width));
    cells.resize(records.size() * width);
  }

  std::span<Cell> row(size_t position) { return {&cells[position * width], width}; }
  CellColumn column(size_t field) const { return {&cells[field], width, rows, is_ascii}; }

  size_t width = 0;
  size_t rows = 0;
  bool is_ascii = false;
  std::vector<Record> records;
  std::vector<Cell> cells;
};

// Cuts a block of text into tiles.
class Tiler {
 public:
  virtual ~Tiler() = default;

  virtual bool done() const = 0;
  virtual size_t lines_read() const = 0;
  // At least 1 unless done(), and no less than the records that are left.
  virtual size_t MaxRowsLeft() const = 0;
  // Of the last tile's fields.
  virtual const std::vector<std::string>& names() const = 0;

  // Splits off up to `max_rows` records. It stops after one that is malformed, and returns that.
  virtual std::optional<BadRecord> Fill(size_t max_rows, Tile& tile) = 0;

  // The first record so far that is well formed, but may well be misread.
  virtual std::optional<BadRecord> doubt() const { return std::nullopt; }
  // The names, in lower case, that some record has had in two letter cases.
  virtual std::set<std::string> clashing_names() const { return {}; }
};

// These keep references to their arguments. Requires: `text` is a block from a BlockReader.
std::unique_ptr<Tiler> MakeDelimitedTiler(std::string_view text, const Layout& layout);
// With `adds_names`, a key that the layout lacks is one more field. Otherwise it is a fault.
std::unique_ptr<Tiler> MakeJsonTiler(std::string_view text, const Layout& layout, bool adds_names);

}  // namespace starbit
