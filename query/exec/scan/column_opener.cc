#include "query/exec/scan/column_opener.h"

namespace starbit {

StatusOr<ColumnOpener> ColumnOpener::Make(const ScanInput& input, std::vector<ColumnId> columns) {
  ColumnOpener opener(input, std::move(columns));
  for (size_t i = 0; i < opener.columns_.size(); ++i) {
    if (!IsIndexColumn(opener.columns_[i])) continue;
    const Index& index = opener.table_->index(opener.columns_[i] - kFirstIndexColumn);
    STARBIT_ASSIGN_OR_RETURN(opener.indexes_[i],
                             IndexColumn::Open(input.snapshot(), *opener.table_, index));
  }
  return opener;
}

StatusOr<PartColumns> ColumnOpener::Open(const Part& part) const {
  PartColumns opened;
  opened.readers.resize(columns_.size());
  opened.indexed.resize(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (indexes_[i] != nullptr) {
      STARBIT_ASSIGN_OR_RETURN(opened.indexed[i],
                               indexes_[i]->OpenPart(part, opened.readers[i], context_->work));
      ++context_->counters.join_index_uses;
    } else if (columns_[i] != kRowLocatorColumn) {
      STARBIT_ASSIGN_OR_RETURN(opened.readers[i],
                               context_->snapshot->OpenColumn(*table_, part, columns_[i]));
    }
  }
  return opened;
}

StatusOr<Vector> ColumnOpener::Read(const PartColumns& part, size_t position, const RowRuns& rows,
                                    ReadForm form) const {
  const ColumnReader& reader = *part.readers[position];
  return indexes_[position] != nullptr
             ? indexes_[position]->Read(*part.indexed[position], reader, rows)
             : reader.Read(rows, form);
}

}  // namespace starbit
