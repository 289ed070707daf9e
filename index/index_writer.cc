#include "index/index_writer.h"

#include <algorithm>
#include <vector>

#include "storage/roaring.h"

namespace starbit {
namespace {

// A lookup decodes one page of values.
constexpr uint32_t kPageRows = 1024;

// A bitmap needs 16 rows in the average container, and enough in all to deserve a block. Tests
// that shrink granules get bitmaps for a few rows.
size_t MinBitmapRows(const Part& part) {
  return std::max({2U, part.granule_rows / 64, part.rows / kMorselRows * 16});
}

// Short lists are handed to their column this many rows at a time.
constexpr size_t kHeldListRows = 32 * kPageRows;

Vector AsNumbers(RowSpan rows) {
  Vector numbers(TypeId::kUInteger, rows.size());
  std::ranges::copy(rows, numbers.mutable_data<int64_t>());
  return numbers;
}

}  // namespace

IndexWriter::IndexWriter(const Part& part, Type type, size_t value_bytes, SectionData& section,
                         const WorkContext& work)
    : section_(section),
      work_(work),
      min_bitmap_rows_(MinBitmapRows(part)),
      page_rows_(GranuleRowsFor(value_bytes, std::min(kPageRows, part.granule_rows))),
      granule_rows_(part.granule_rows),
      values_(type, page_rows_, section, work),
      starts_(TypeId::kUInteger, page_rows_, section, work),
      listed_(TypeId::kUInteger, page_rows_, section, work),
      page_firsts_(type) {}

Status IndexWriter::AddValues(const Vector& values) {
  std::vector<uint32_t> page_starts;
  for (size_t i = -value_count_ % page_rows_; i < values.size(); i += page_rows_) {
    page_starts.push_back(static_cast<uint32_t>(i));
  }
  page_firsts_.Append(values, page_starts);
  value_count_ += values.size();
  return values_.Append(values);
}

Status IndexWriter::AddEntry(RowSpan rows) {
  const size_t entry = entries_++;
  new_starts_.push_back(listed_count_);
  if (rows.size() < min_bitmap_rows_) {
    new_listed_.insert(new_listed_.end(), rows.begin(), rows.end());
    listed_count_ += rows.size();
    return new_listed_.size() < kHeldListRows ? OkStatus() : FlushLists();
  }
  bitmaps_.Varint(entry);
  bitmaps_.Varint(rows.size());
  std::vector<uint32_t> words;
  if (HasOutlines(form_)) {
    words = OutlineOf(rows, form_);
    rows = words;
    outline_sizes_.Varint(words.size());
  }
  section_.AddBlock(MakeBitmap(rows), {Codec::Kind::kNone}).Write(bitmaps_);
  ++bitmap_count_;
  return section_.Drain(work_);
}

Status IndexWriter::FlushLists() {
  STARBIT_RETURN_IF_ERROR(starts_.Append(AsNumbers(std::exchange(new_starts_, {}))));
  return listed_.Append(AsNumbers(std::exchange(new_listed_, {})));
}

Status IndexWriter::Finish() {
  new_starts_.push_back(listed_count_);
  STARBIT_RETURN_IF_ERROR(FlushLists());
  section_.root.WriteVector(page_firsts_.vector());
  for (ColumnWriter* column : {&values_, &starts_, &listed_}) {
    STARBIT_RETURN_IF_ERROR(column->Finish());
  }
  section_.root.Varint(bitmap_count_);
  section_.root.Raw(bitmaps_.bytes());
  return OkStatus();
}

Status IndexWriter::Write(const Postings& postings, IndexForm form) {
  form_ = form;
  STARBIT_RETURN_IF_ERROR(AddValues(postings.values));
  for (uint32_t entry = 0; entry < postings.entries(); ++entry) {
    STARBIT_RETURN_IF_ERROR(AddEntry(postings.RowsOf(entry, entry + 1)));
  }
  STARBIT_RETURN_IF_ERROR(Finish());
  if (form == IndexForm::kBitmaps) return OkStatus();
  section_.root.Varint(static_cast<uint64_t>(form));
  section_.root.Raw(outline_sizes_.bytes());
  return WriteCodes(postings);
}

Status IndexWriter::WriteCodes(const Postings& postings) {
  std::vector<uint16_t> codes(postings.starts.back());
  for (uint32_t entry = 0; entry < postings.entries(); ++entry) {
    for (const uint32_t row : postings.RowsOf(entry, entry + 1))
      codes[row] = static_cast<uint16_t>(entry);
  }
  ColumnWriter column(TypeId::kUInteger, granule_rows_, section_, work_);
  for (size_t first = 0; first < codes.size(); first += kMaxGranuleRows) {
    Vector some(TypeId::kUInteger, std::min<size_t>(kMaxGranuleRows, codes.size() - first));
    std::copy_n(&codes[first], some.size(), some.mutable_data<int64_t>());
    STARBIT_RETURN_IF_ERROR(column.Append(some));
  }
  return column.Finish();
}

}  // namespace starbit
