#include "index/index_writer.h"

#include <algorithm>
#include <vector>

#include "storage/column_writer.h"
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

}  // namespace

StatusOr<SectionData> WriteIndex(const Postings& postings, const Part& part) {
  SectionData section;
  const size_t min_bitmap_rows = MinBitmapRows(part);
  ByteWriter bitmaps;
  size_t bitmap_count = 0;
  Vector listed(TypeId::kUInteger, part.rows);
  Vector starts(TypeId::kUInteger, postings.entries() + 1);
  int64_t listed_count = 0;
  for (uint32_t entry = 0; entry < postings.entries(); ++entry) {
    starts.mutable_data<int64_t>()[entry] = listed_count;
    const RowSpan rows = postings.RowsOf(entry, entry + 1);
    if (rows.size() < min_bitmap_rows) {
      for (const uint32_t row : rows) listed.mutable_data<int64_t>()[listed_count++] = row;
      continue;
    }
    bitmaps.Varint(entry);
    bitmaps.Varint(rows.size());
    AppendBlock(MakeBitmap(rows), {Codec::Kind::kNone}, section.blocks).Write(bitmaps);
    ++bitmap_count;
  }
  starts.mutable_data<int64_t>()[postings.entries()] = listed_count;
  listed.Truncate(listed_count);

  const uint32_t page_rows = std::min(kPageRows, part.granule_rows);
  std::vector<uint32_t> page_starts;
  for (uint32_t i = 0; i < postings.values.size(); i += page_rows) page_starts.push_back(i);
  section.root.WriteVector(postings.values.Take(page_starts));
  for (const Vector* column : {&postings.values, &std::as_const(starts), &std::as_const(listed)}) {
    STARBIT_RETURN_IF_ERROR(WriteColumn(*column, page_rows, Codec(), section));
  }
  section.root.Varint(bitmap_count);
  section.root.Raw(bitmaps.bytes());
  return section;
}

}  // namespace starbit
