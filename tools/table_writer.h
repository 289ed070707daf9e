#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "tools/result_writer.h"
#include "tools/support/text.h"

namespace starbit::tools {

TerminalText CellOf(const Column& column, size_t row, const OutputOptions& options);

// An aligned table for people. To stream in bounded memory it measures a page of rows at a time,
// so a later page can be wider than the first. To fit a window it cuts the longest texts, but no
// number or date, and then leaves out the last columns.
class TableWriter final : public ResultWriter {
 public:
  TableWriter(const std::vector<Field>& fields, const OutputOptions& options);

  void Write(const Batch& batch, std::string& out) override;
  void End(std::string& out) override;

 private:
  using Row = std::vector<TerminalText>;

  bool IsText(size_t column) const { return fields_[column].type.is_string(); }
  void AddRow(const Batch& batch, size_t row);
  // Returns how many rows it has left out.
  uint64_t AddTail();
  void Measure(const Row& row);
  void FitWindow();
  void AppendPage(std::string& out);
  void AppendRow(const Row& row, std::string& out) const;

  const std::vector<Field>& fields_;
  const OutputOptions& options_;
  std::vector<size_t> widths_;        // That the values need.
  std::vector<size_t> shown_widths_;  // Of the columns that fit the window.
  Row header_;                        // Empty once it is written.
  std::vector<Row> page_;
  uint64_t row_count_ = 0;
  uint64_t head_rows_ = UINT64_MAX;  // Those after them wait in `tail_`, of which the end is shown.
  std::deque<Batch> tail_;
  uint64_t tail_rows_ = 0;
};

}  // namespace starbit::tools
