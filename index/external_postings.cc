#include "index/external_postings.h"

#include <algorithm>

namespace starbit {

Status ExternalPostings::Add(const Vector& values, RowSpan unmatched) {
  const size_t step = ChunkRowsFor(SampleRowBytes(values));
  std::vector<uint32_t> present;
  for (uint32_t first = 0; first < values.size(); first += step) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    present.clear();
    for (uint32_t row = first; row < std::min(first + step, values.size()); ++row) {
      if (!values.IsNull(row)) {
        present.push_back(row);
      } else if (unmatched.empty() || unmatched[0] != row) {
        null_rows_.push_back(rows_ + row);
      } else {
        unmatched_rows_.push_back(rows_ + row);
        unmatched = unmatched.subspan(1);
      }
    }
    if (present.empty()) continue;
    // A copy, since the sort counts only the text of the rows that it holds.
    const Vector copy = CopyOf(values.Take(present));
    Vector rows(TypeId::kBigInt, present.size());
    std::ranges::transform(present, rows.mutable_data<int64_t>(),
                           [&](uint32_t row) { return rows_ + row; });
    STARBIT_RETURN_IF_ERROR(sort_.Add(0, 0, {{copy, rows}, present.size()}));
  }
  rows_ += values.size();
  return OkStatus();
}

Status ExternalPostings::WriteTo(IndexWriter& writer) {
  STARBIT_ASSIGN_OR_RETURN(const size_t pieces, sort_.Finish());
  std::vector<uint32_t> rows;  // Of the value that `last` ends with.
  Vector last;
  for (size_t piece = 0; piece < pieces; ++piece) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    STARBIT_ASSIGN_OR_RETURN(const Chunk pairs, sort_.Piece(piece));
    const Vector& values = pairs.columns[0];
    std::vector<uint32_t> firsts;
    for (uint32_t i = 0; i < pairs.rows; ++i) {
      const bool repeats =
          i > 0 ? CompareRows({&values, 1}, i, {&values, 1}, i - 1) == 0
                : piece > 0 && CompareRows({&values, 1}, 0, {&last, 1}, last.size() - 1) == 0;
      if (!repeats) {
        if (!rows.empty()) STARBIT_RETURN_IF_ERROR(writer.AddEntry(rows));
        rows.clear();
        firsts.push_back(i);
      }
      rows.push_back(static_cast<uint32_t>(pairs.columns[1].data<int64_t>()[i]));
    }
    if (!firsts.empty()) STARBIT_RETURN_IF_ERROR(writer.AddValues(values.Take(firsts)));
    last = values;
  }
  if (!rows.empty()) STARBIT_RETURN_IF_ERROR(writer.AddEntry(rows));
  STARBIT_RETURN_IF_ERROR(writer.AddEntry(null_rows_));
  STARBIT_RETURN_IF_ERROR(writer.AddEntry(unmatched_rows_));
  return writer.Finish();
}

}  // namespace starbit
