#include <algorithm>
#include <utility>

#include <absl/strings/str_split.h>

#include "formats/file_options.h"
#include "formats/text/record_splitter.h"
#include "formats/text/tiler.h"

namespace starbit {
namespace {

class DelimitedTiler final : public Tiler {
 public:
  DelimitedTiler(std::string_view text, const Layout& layout)
      : layout_(layout), width_(layout.fields_per_record()), splitter_(text, layout.dialect) {}

  bool done() const override { return splitter_.done(); }
  size_t lines_read() const override { return splitter_.lines_read(); }
  size_t MaxRowsLeft() const override {
    return std::min(splitter_.lines_left(), splitter_.rest().size() / width_ + 1);
  }
  const std::vector<std::string>& names() const override { return layout_.names; }

  std::optional<BadRecord> Fill(size_t max_rows, Tile& tile) override {
    tile.Reset(width_);
    tile.is_ascii = splitter_.is_ascii();
    max_rows = std::min(max_rows, tile.records.size());
    while (tile.rows < max_rows && splitter_.SkipComments()) {
      const std::span<Cell> cells = tile.row(tile.rows);
      Tile::Record& record = tile.records[tile.rows];
      record = {splitter_.rest(), splitter_.lines_read()};
      const size_t count = splitter_.Next(cells);
      record.text.remove_suffix(splitter_.rest().size());
      if (splitter_.has_fault()) [[unlikely]] {
        RecordSplitter::Fault fault = splitter_.TakeFault();
        return BadRecord{fault.lines_before, std::move(fault.problem), std::string(record.text),
                         fault.is_fatal || SwallowsRows(record.text)};
      }
      if (splitter_.lines_read() > record.lines_before + 1 && !doubt_) [[unlikely]]
        DoubtLines(record);
      if (count == width_ && AreBlank(cells.last(layout_.padding))) {
        ++tile.rows;  // With one column that includes a blank line, which is how NULL is written.
      } else if (!HasOnlyDelimiters(record.text)) {
        return BadRecord{record.lines_before,
                         WrongFieldCount(cells, count) + AdviceOn(record.text, count),
                         std::string(record.text)};
      }
    }
    return std::nullopt;
  }

  std::optional<BadRecord> doubt() const override { return doubt_; }

 private:
  // Two stray quotes make one record of whole rows.
  bool SwallowsRows(std::string_view record) const {
    size_t rows = 0;
    size_t others = 0;
    for (const absl::string_view line :
         absl::StrSplit(ToAbsl(record), layout_.dialect.newline, absl::SkipWhitespace())) {
      const size_t delimiters = std::ranges::count(line, layout_.dialect.delimiter);
      ++(delimiters == width_ - 1 ? rows : others);
    }
    return width_ > 1 && rows > 1 && rows > 4 * others;
  }

  void DoubtLines(const Tile::Record& record) {
    if (!SwallowsRows(record.text)) return;
    const size_t lines = splitter_.lines_read() - record.lines_before;
    doubt_ = {record.lines_before,
              StrCat("a quoted value spans ", lines,
                     " lines, which could each be a row; if quotes are data, ",
                     AdviseOption(layout_.dialect.option_style, "quote", "none"))};
  }

  std::string AdviceOn(std::string_view record, size_t count) const {
    const auto option = [&](std::string_view name) {
      return NameOption(layout_.dialect.option_style, name);
    };
    if (record.starts_with('#')) return StrCat("; ", option("comment"), " leaves out such lines");
    if (count <= width_) return "";
    if (record.find(std::string{layout_.dialect.delimiter, ' ', '"'}) != std::string_view::npos)
      return StrCat(", and ", option("skip_spaces"), " if a space comes before them");
    return StrCat(", and if this is the header, ", option("skip"), " leaves out the lines above");
  }

  static bool AreBlank(std::span<const Cell> cells) {
    return std::all_of(cells.begin(), cells.end(),
                       [](const Cell& cell) { return cell.is_blank(); });
  }

  bool HasOnlyDelimiters(std::string_view record) const {
    // Ctrl-Z ends the files of some old programs.
    const std::string ignored = std::string(" \t\r\n\x1A") + layout_.dialect.delimiter;
    return record.find_first_not_of(ignored) == std::string_view::npos;
  }

  std::string WrongFieldCount(std::span<const Cell> cells, size_t count) const {
    const size_t expected = layout_.names.size();
    if (layout_.padding > 0) {
      if (count > width_) return StrCat("expected ", expected, " fields, but found more");
      const size_t all = count;
      while (count > 1 && all - count < layout_.padding && cells[count - 1].is_blank()) --count;
      if (count == expected) return "the line does not end with a delimiter, as the first row does";
    }
    return StrCat("expected ", expected, expected == 1 ? " field" : " fields", ", but found ",
                  count, ", starting with ", cells[0].Describe(),
                  count > expected ? "; a value that holds the delimiter needs quotes" : "");
  }

  const Layout& layout_;
  const size_t width_;
  RecordSplitter splitter_;
  std::optional<BadRecord> doubt_;
};

}  // namespace

std::unique_ptr<Tiler> MakeDelimitedTiler(std::string_view text, const Layout& layout) {
  return std::make_unique<DelimitedTiler>(text, layout);
}

}  // namespace starbit
