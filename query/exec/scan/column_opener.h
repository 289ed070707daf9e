#pragma once

// The columns that a scan reads of its table: stored ones, join indexes, or the row locator.

#include <memory>
#include <vector>

#include "joinindex/index_column.h"
#include "query/exec/scan/scan_input.h"

namespace starbit {

// Those columns in one part.
struct PartColumns {
  std::vector<ColumnReaderPtr> readers;  // Null for the row locator. Of a join index, its codes.
  std::vector<std::shared_ptr<const IndexColumn::InPart>> indexed;  // Null but for join indexes.
};

// Thread-safe.
class ColumnOpener {
 public:
  static StatusOr<ColumnOpener> Make(const ScanInput& input, std::vector<ColumnId> columns);

  StatusOr<PartColumns> Open(const Part& part) const;

  // Requires: the column at `position` is not the row locator. `form` applies to stored ones.
  StatusOr<Vector> Read(const PartColumns& part, size_t position, const RowRuns& rows,
                        ReadForm form) const;

 private:
  ColumnOpener(const ScanInput& input, std::vector<ColumnId> columns)
      : context_(&input.context),
        table_(&input.table()),
        columns_(std::move(columns)),
        indexes_(columns_.size()) {}

  const ExecContext* context_;
  const Table* table_;
  std::vector<ColumnId> columns_;
  std::vector<std::unique_ptr<const IndexColumn>> indexes_;
};

}  // namespace starbit
