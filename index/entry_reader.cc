#include "index/entry_reader.h"

#include <algorithm>

#include "storage/roaring.h"

namespace starbit {

StatusOr<EntryReader> EntryReader::Open(std::shared_ptr<const IndexReader> index) {
  EntryReader reader(std::move(index));
  const IndexReader& stored = reader.index();
  if (stored.codes() != nullptr) return reader;
  STARBIT_ASSIGN_OR_RETURN(const IndexMatch all, stored.FindAll());
  STARBIT_ASSIGN_OR_RETURN(const Chunk sizes, stored.ReadSizes());
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> rows, stored.ReadListed(all));
  reader.bitmaps_ = all.bitmaps;
  reader.entries_.resize(std::min<uint64_t>(all.rows, kMorselRows));
  for (uint32_t entry = 0, bitmap = 0; entry < sizes.rows; ++entry) {
    if (bitmap < all.bitmaps.size() && stored.EntryOfBitmap(bitmap) == entry) {
      ++bitmap;
      continue;
    }
    for (int64_t left = sizes.columns[1].data<int64_t>()[entry];
         left > 0 && reader.listed_.size() < rows.size(); --left) {
      reader.listed_.emplace_back(rows[reader.listed_.size()], entry);
    }
  }
  std::ranges::sort(reader.listed_);
  return reader;
}

Status EntryReader::NoteBitmaps(RowSpan rows) {
  const BlockCache::Guard guard(index_->cache());
  std::vector<const char*> addresses(bitmaps_.size());
  STARBIT_RETURN_IF_ERROR(index_->FetchBitmaps(guard, bitmaps_, addresses.data()));
  const Buffer list(entries_.size() * sizeof(uint32_t));
  for (const uint32_t bitmap : bitmaps_) {
    const uint32_t entry = index_->EntryOfBitmap(bitmap);
    const auto container = BitmapView(addresses[bitmap]).Find(rows[0] / kMorselRows);
    if (container.kind == BitmapView::Container::Kind::kBitset && rows.size() < container.count) {
      for (const uint32_t row : rows) {
        if (TestBit(container.data, row % kMorselRows)) entries_[row % kMorselRows] = entry;
      }
    } else if (container.count > 0) {
      container.ListTo(0, list.as<uint32_t>());
      for (const uint32_t row : RowSpan(list.as<uint32_t>(), container.count))
        entries_[row] = entry;
    }
  }
  return OkStatus();
}

StatusOr<Vector> EntryReader::Read(RowSpan rows) {
  Vector result(TypeId::kBigInt, rows.size());
  auto* out = result.mutable_data<int64_t>();
  if (index_->codes() != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(const Vector codes, index_->codes()->Read(rows));
    const int64_t last = index_->codes()->directory().bounds.high;
    for (const int64_t code : std::span(codes.data<int64_t>(), rows.size()))
      *out++ = std::min(code, last);
    return result;
  }
  STARBIT_RETURN_IF_ERROR(NoteBitmaps(rows));
  for (auto listed = std::ranges::lower_bound(listed_, std::pair(rows.front(), 0U));
       listed != listed_.end() && listed->first <= rows.back(); ++listed) {
    entries_[listed->first % kMorselRows] = listed->second;
  }
  for (const uint32_t row : rows) *out++ = entries_[row % kMorselRows];
  return result;
}

}  // namespace starbit
