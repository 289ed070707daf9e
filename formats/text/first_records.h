#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/text/cell.h"
#include "formats/text/layout.h"

namespace starbit {

// The start of a file as one delimiter splits it, without its blank lines, and what that suggests.
class FirstRecords {
 public:
  struct Record {
    // Without the empty fields at its end.
    std::span<const Cell> used() const;
    size_t CountFilled() const;
    std::vector<std::string> Texts() const;

    std::vector<Cell> cells;  // One more than kMaxFileColumns at most.
    size_t begin = 0;         // In bytes.
    size_t end = 0;
    size_t lines_before = 0;
    size_t lines_after = 0;
    std::optional<std::string> fault;
  };

  // Keeps references to its arguments. `table` may be null.
  FirstRecords(TextSample sample, char delimiter, const TableSchema* table,
               const LoadOptions& options, bool may_have_title);

  Dialect dialect() const { return dialect_; }
  // The records above the header.
  std::span<const Record> title() const { return std::span(records_).first(title_size_); }
  // The header, if there is one, and the rows. May be empty.
  std::span<const Record> body() const { return std::span(records_).subspan(title_size_); }

  // These are about the first record of the body, and require that there is one.
  size_t CountKnownNames() const { return CountKnownNames(body().front()); }
  bool HasTextAboveValues() const { return HasTextAboveValues(title_size_); }
  // Whether some column has numbers or dates below it, and no text.
  bool StandsAboveValues() const;
  bool HasOnlyText() const { return HasOnlyText(body().front()); }
  bool IsText(const Cell& cell) const;

  // The share of all records that have as many fields as the first of the body.
  double ShareOfEqualWidth() const;
  // Also if the delimiter is in so few lines that those above it only look like a title.
  bool IsSingleColumn() const;
  bool HasCommasInNumbers() const;

 private:
  size_t CountKnownNames(const Record& record) const;
  bool HasValuesBelow(size_t position, size_t field) const;
  bool HasTextAboveValues(size_t position) const;
  bool HasOnlyText(const Record& record) const;
  size_t UsualWidth() const;
  size_t FindHeader() const;

  const TableSchema* table_;
  const LoadOptions* options_;
  Dialect dialect_;
  std::vector<char> text_;  // The cells point into it.
  std::vector<Record> records_;
  size_t title_size_ = 0;
};

}  // namespace starbit
