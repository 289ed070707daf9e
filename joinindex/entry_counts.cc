#include "joinindex/entry_counts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <absl/container/inlined_vector.h>

#include "compute/kernels/lists.h"
#include "index/costs.h"
#include "joinindex/change_log.h"
#include "storage/block.h"

namespace starbit {
namespace {

// A container with up to so many rows is listed and probed, and a larger one marked and combined.
constexpr uint32_t kMaxProbedRows = 1024;

struct CorrectedSizes {
  size_t bytes() const { return sizes.bytes(); }

  Vector sizes;
};

size_t CountCommonRows(const BitmapView::Container& container, MorselBits& selected) {
  if (container.count <= kMaxProbedRows) {
    std::array<uint32_t, kMaxProbedRows + kPaddingBytes> rows;
    container.ListTo(0, rows.data());
    return KeepRowsByBit(selected.data(), true, 0, rows.data(), container.count);
  }
  MorselBits common(selected.morsel, selected.rows);
  std::fill_n(common.data(), common.word_count, 0);
  container.AddTo(common.data(), common.word_count);
  CombineBits(BitOp::kAnd, common.data(), selected.data(), common.word_count);
  return CountBits(common.data(), common.word_count);
}

}  // namespace

StatusOr<EntryCounter> EntryCounter::Open(const Snapshot& snapshot, const Table& table,
                                          const Part& part, const Index& index,
                                          const WorkContext& work) {
  EntryCounter counter(part, index);
  STARBIT_ASSIGN_OR_RETURN(counter.reader_, IndexReader::Open(snapshot, part, index.schema.id));
  STARBIT_ASSIGN_OR_RETURN(const Chunk sizes, counter.reader_->ReadSizes());
  STARBIT_ASSIGN_OR_RETURN(counter.all_, counter.reader_->FindAll());
  for (const uint32_t bitmap : counter.all_.bitmaps) {
    counter.bitmap_entries_.push_back(counter.reader_->EntryOfBitmap(bitmap));
  }
  counter.values_ = sizes.columns[0];
  counter.stored_sizes_ = sizes.columns[1];
  counter.indexed_entries_ = static_cast<uint32_t>(sizes.rows);

  STARBIT_ASSIGN_OR_RETURN(auto stale, StaleRows::Get(snapshot, table, part, index, work));
  if (stale == nullptr || stale->rows.size() == 0) return counter;
  const Type type = counter.values_.type();
  counter.values_ =
      Concatenate(type, std::array{counter.values_, stale->current.values,
                                   Vector::Repeat(Value::Null(type), Postings::kSpecialEntries)});
  counter.stale_ = std::move(stale);
  return counter;
}

double EntryCounter::Nanos(double morsel_share) const {
  if (reader_->has_outlines()) return HUGE_VAL;  // Reading the rows does the same.
  const double stale_rows = stale_ == nullptr ? 0 : static_cast<double>(stale_->rows.size());
  return all_.listed_nanos + stale_rows * cost::kShortListRow + morsel_share * all_.bitmap_nanos;
}

Status EntryCounter::Load(MemoryReservation& memory) {
  const size_t stale_rows = stale_ == nullptr ? 0 : stale_->rows.size();
  const size_t listed_rows = all_.listed.empty() ? 0 : all_.listed[0].end;
  // Lists grow by doubling, and are read through a vector of BIGINTs.
  STARBIT_RETURN_IF_ERROR(memory.Grow((stale_rows + listed_rows) * 4 * sizeof(LooseRow)));
  loose_.resize(part_->rows / kMorselRows + 1);
  const auto add = [&](RowSpan rows, uint32_t entry) {
    for (const uint32_t row : rows) loose_[row / kMorselRows].push_back({row % kMorselRows, entry});
  };
  for (uint32_t entry = 0; stale_ != nullptr && entry < stale_->current.entries(); ++entry) {
    add(stale_->current.RowsOf(entry, entry + 1), indexed_entries_ + entry);
  }
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> listed, reader_->ReadListed(all_));
  RowSpan rest = listed;
  for (uint32_t entry = 0; !rest.empty() && entry < indexed_entries_; ++entry) {
    if (std::binary_search(bitmap_entries_.begin(), bitmap_entries_.end(), entry)) continue;
    const size_t size = std::min<size_t>(stored_sizes_.data<int64_t>()[entry], rest.size());
    add(rest.first(size), entry);
    rest = rest.subspan(size);
  }
  return OkStatus();
}

Status EntryCounter::CountCodes(MorselBits& selected, std::span<int64_t> counts) const {
  ClearBits(selected.data(), selected.rows, size_t{64} * selected.word_count);
  const Buffer rows(selected.rows * sizeof(uint32_t));
  const size_t count =
      BitsToRows(selected.data(), selected.word_count, selected.first_row(), rows.as<uint32_t>());
  if (count == 0) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const Vector codes,
                           reader_->codes()->Read(RowSpan(rows.as<uint32_t>(), count)));
  for (const int64_t entry : std::span(codes.data<int64_t>(), count))
    ++counts[std::min<int64_t>(entry, indexed_entries_ - 1)];
  return OkStatus();
}

Status EntryCounter::Count(MorselBits& selected, std::span<const uint32_t> bitmaps,
                           std::span<int64_t> counts) const {
  // A stale row is cleared before its old entry is looked at.
  for (const auto [row, entry] : loose_[selected.morsel]) {
    counts[entry] += TestBit(selected.data(), row) ? 1 : 0;
    ClearBit(selected.data(), row);
  }
  if (reader_->has_outlines()) return CountCodes(selected, counts);
  const BlockCache::Guard guard(reader_->cache());
  absl::InlinedVector<const char*, 16> addresses(bitmaps.size());
  STARBIT_RETURN_IF_ERROR(reader_->FetchBitmaps(guard, bitmaps, addresses.data()));
  absl::InlinedVector<BitmapView::Container, 16> containers;
  for (const char* address : addresses) {
    containers.push_back(BitmapView(address).Find(selected.morsel));
    __builtin_prefetch(containers.back().data);
  }
  for (size_t i = 0; i < bitmaps.size(); ++i) {
    if (containers[i].count == 0) continue;
    counts[bitmap_entries_[bitmaps[i]]] +=
        static_cast<int64_t>(CountCommonRows(containers[i], selected));
  }
  return OkStatus();
}

StatusOr<Vector> EntryCounter::CountLiveRows(const Snapshot& snapshot, const WorkContext& work) {
  MemoryReservation memory(work.memory, "the rows of an index");
  STARBIT_RETURN_IF_ERROR(Load(memory));
  STARBIT_ASSIGN_OR_RETURN(const auto deletions, snapshot.OpenDeletions(*part_));
  Vector sizes = Vector::Repeat(Value::BigInt(0), values_.size());
  for (uint32_t morsel = 0; morsel * kMorselRows < part_->rows; ++morsel) {
    STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
    MorselBits live(morsel, std::min(kMorselRows, part_->rows - morsel * kMorselRows));
    const std::span words(live.data(), live.word_count);
    std::fill(words.begin(), words.end(), 0);
    const auto deleted =
        deletions == nullptr ? BitmapView::Container() : deletions->view().Find(morsel);
    if (deleted.count > 0) deleted.AddTo(words.data(), words.size());
    for (uint64_t& word : words) word = ~word;
    STARBIT_RETURN_IF_ERROR(
        Count(live, all_.bitmaps, {sizes.mutable_data<int64_t>(), sizes.size()}));
  }
  loose_.clear();
  return sizes;
}

StatusOr<Vector> EntryCounter::LiveSizes(const Snapshot& snapshot, const WorkContext& work) {
  if (stale_ == nullptr && part_->deleted_rows == 0) return stored_sizes_;
  ByteWriter corrections;
  corrections.Fixed(stale_ == nullptr ? 0 : index_->log.back().file.name.id);
  corrections.Fixed(part_->deletions.name.id);
  const IndexId id = index_->schema.id;
  STARBIT_ASSIGN_OR_RETURN(const auto corrected,
                           snapshot.directory().objects.Get<CorrectedSizes>(
                               {part_->index(id).file.name.id, id}, Checksum(corrections.bytes()),
                               [&]() -> StatusOr<CorrectedSizes> {
                                 STARBIT_ASSIGN_OR_RETURN(Vector sizes,
                                                          CountLiveRows(snapshot, work));
                                 return CorrectedSizes{std::move(sizes)};
                               }));
  return corrected->sizes;
}

}  // namespace starbit
