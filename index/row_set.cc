#include "index/row_set.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include <absl/container/inlined_vector.h>

#include "compute/kernels/bitset.h"
#include "compute/kernels/lists.h"
#include "index/costs.h"

namespace starbit {

void FillFromOutline(const Outline& outline, MorselBits& bits) {
  bits.words.fill(0);
  for (size_t i = 0; i < kOutlineWordsPerMorsel; ++i) {
    uint64_t* const words = bits.data() + 64 * i;
    for (uint64_t mask = outline[bits.morsel * kOutlineWordsPerMorsel + i]; mask != 0;) {
      const int first = std::countr_zero(mask);
      const uint64_t carried = mask + (uint64_t{1} << first);
      std::fill(words + first, words + std::countr_zero(carried), ~uint64_t{0});
      mask &= carried;
    }
  }
}

RowBuckets::RowBuckets(RowSpan rows, uint32_t part_rows) : offsets_(rows.size()) {
  if (rows.empty()) return;
  starts_.resize(part_rows / kMorselRows + 2);
  for (const uint32_t row : rows) ++starts_[row / kMorselRows];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const uint32_t row : rows) offsets_[--starts_[row / kMorselRows]] = row % kMorselRows;
}

RowSet::RowSet(std::shared_ptr<const IndexReader> index, IndexMatch match, uint32_t part_rows)
    : selectivity_(static_cast<double>(match.rows) / part_rows),
      index_(std::move(index)),
      match_(std::move(match)),
      part_rows_(part_rows) {}

RowSet::RowSet(RowSpan rows, uint32_t part_rows)
    : RowSet(nullptr, {.rows = rows.size()}, part_rows) {
  listed_ = RowBuckets(rows, part_rows);
}

RowSet::RowSet(ColumnFilter filter, double selectivity, double nanos)
    : kind_(Kind::kFilter),
      selectivity_(selectivity),
      filter_(std::make_shared<const ColumnFilter>(std::move(filter))),
      filter_nanos_(nanos) {}

RowSet RowSet::Complement(RowSet set) {
  RowSet result(Kind::kComplement, {});
  result.selectivity_ = 1 - set.selectivity_;
  result.children_.push_back(std::move(set));
  return result;
}

RowSet RowSet::Intersection(std::vector<RowSet> sets) {
  if (sets.size() == 1) return std::move(sets[0]);
  RowSet result(Kind::kIntersection, std::move(sets));
  for (const RowSet& child : result.children_) result.selectivity_ *= child.selectivity_;
  return result;
}

RowSet RowSet::Union(std::vector<RowSet> sets) {
  RowSet result(Kind::kUnion, std::move(sets));
  double missed = 1;
  for (const RowSet& child : result.children_) missed *= 1 - child.selectivity_;
  result.selectivity_ = 1 - missed;
  return result;
}

void RowSet::Correct(std::shared_ptr<const RowBuckets> stale, RowBuckets matching) {
  stale_ = std::move(stale);
  matching_stale_ = std::move(matching);
}

double RowSet::Nanos(double morsel_share) const {
  double nanos = match_.listed_nanos + morsel_share * (match_.bitmap_nanos + filter_nanos_ +
                                                       part_rows_ * cost::kCombinedRow);
  for (const RowSet& child : children_) nanos += child.Nanos(morsel_share);
  return nanos;
}

bool RowSet::is_full() const {
  if (kind_ == Kind::kLookup) {
    return match_.rows == part_rows_ &&
           (stale_ == nullptr || stale_->size() == matching_stale_.size());
  }
  if (kind_ == Kind::kFilter) return false;
  if (kind_ == Kind::kComplement) return children_[0].is_empty();
  return std::all_of(children_.begin(), children_.end(),
                     [](const RowSet& child) { return child.is_full(); });
}

bool RowSet::is_empty() const {
  if (kind_ == Kind::kLookup) return match_.rows == 0 && matching_stale_.size() == 0;
  if (kind_ == Kind::kFilter) return false;
  if (kind_ == Kind::kComplement) return children_[0].is_full();
  const auto empty = [](const RowSet& child) { return child.is_empty(); };
  return kind_ == Kind::kUnion ? std::all_of(children_.begin(), children_.end(), empty)
                               : std::any_of(children_.begin(), children_.end(), empty);
}

Status RowSet::Load() {
  for (RowSet& child : children_) STARBIT_RETURN_IF_ERROR(child.Load());
  if (!match_.listed.empty()) {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> rows, index_->ReadListed(match_));
    listed_ = RowBuckets(rows, part_rows_);
  }
  return index_ != nullptr && index_->has_outlines() ? LoadOutline() : OkStatus();
}

Status RowSet::LoadOutline() {
  std::vector<IntRange> entries;
  for (const EntryRange& range : match_.entries) entries.push_back({range.begin, range.end - 1});
  ColumnFilter filter(index_->codes(), std::make_shared<IntSet>(entries), /*keeps_null=*/false);
  filter.Classify({0, static_cast<uint32_t>(filter.column().directory().granules.size())},
                  /*use_bounds=*/false);
  filter_ = std::make_shared<const ColumnFilter>(std::move(filter));

  const bool is_dense = match_.rows > part_rows_ / 2;
  outline_.assign(MorselsOf(part_rows_) * kOutlineWordsPerMorsel, is_dense ? ~uint64_t{0} : 0);
  if (is_dense) return OkStatus();
  MarkLooseRows(outline_);
  const BlockCache::Guard guard(index_->cache());
  absl::InlinedVector<const char*, 16> bitmaps(match_.bitmaps.size());
  STARBIT_RETURN_IF_ERROR(index_->FetchBitmaps(guard, match_.bitmaps, bitmaps.data()));
  constexpr size_t kContainerWords = kMorselRows / 64;
  for (const char* bitmap : bitmaps) {
    for (size_t first = 0; first < outline_.size(); first += kContainerWords) {
      BitmapView(bitmap)
          .Find(first / kContainerWords)
          .AddTo(&outline_[first], std::min(kContainerWords, outline_.size() - first));
    }
  }
  return OkStatus();
}

void RowSet::MarkLooseRows(Outline& outline) const {
  for (const RowBuckets* rows : {&listed_, &matching_stale_}) {
    for (uint32_t morsel = 0; rows->size() > 0 && morsel < MorselsOf(part_rows_); ++morsel) {
      for (const uint16_t row : rows->In(morsel))
        SetBit(&outline[morsel * kOutlineWordsPerMorsel], row / 64);
    }
  }
}

StatusOr<Outline> RowSet::FindOutline() const {
  Outline outline = outline_;
  if (kind_ == Kind::kIntersection || kind_ == Kind::kUnion) {
    for (const RowSet& child : children_) {
      STARBIT_ASSIGN_OR_RETURN(Outline own, child.FindOutline());
      if (own.empty() && kind_ == Kind::kUnion) return own;
      if (outline.empty()) outline.swap(own);
      CombineBits(kind_ == Kind::kUnion ? BitOp::kOr : BitOp::kAnd, outline.data(), own.data(),
                  own.size());
    }
  }
  if (kind_ != Kind::kLookup || tests_codes() || match_.inverted || match_.bitmaps.empty() ||
      part_rows_ <= kMorselRows || match_.bitmap_bytes * cost::kRowsPerPlannedByte > part_rows_) {
    return outline;
  }
  const BlockCache::Guard guard(index_->cache());
  absl::InlinedVector<const char*, 16> bitmaps(match_.bitmaps.size());
  STARBIT_RETURN_IF_ERROR(index_->FetchBitmaps(guard, match_.bitmaps, bitmaps.data()));
  std::array<uint64_t, kMaxPartRows / kMorselRows / 64> morsels = {};
  for (const char* bitmap : bitmaps) BitmapView(bitmap).MarkMorsels(morsels.data());
  if (CountBits(morsels.data(), morsels.size()) == MorselsOf(part_rows_)) return outline;
  for (uint32_t morsel = 0; morsel < MorselsOf(part_rows_); ++morsel) {
    outline.insert(outline.end(), kOutlineWordsPerMorsel,
                   TestBit(morsels.data(), morsel) ? ~uint64_t{0} : 0);
  }
  MarkLooseRows(outline);
  return outline;
}

StatusOr<bool> RowSet::TestCodes(MorselBits& bits, bool intersect) const {
  if (!intersect) FillFromOutline(outline_, bits);
  absl::InlinedVector<uint16_t, 64> matching;
  for (const uint16_t row : matching_stale_.In(bits.morsel)) {
    if (TestBit(bits.data(), row)) matching.push_back(row);
  }
  STARBIT_ASSIGN_OR_RETURN(const bool any,
                           filter_->KeepInMorsel(bits.first_row(), {bits.data(), bits.word_count}));
  if (stale_ == nullptr) return any;
  for (const uint16_t row : stale_->In(bits.morsel)) ClearBit(bits.data(), row);
  SetBitsAt(bits.data(), matching.data(), matching.size());
  return true;
}

struct RowSet::Pieces {
  using Container = BitmapView::Container;

  Status Find(const RowSet& set, uint32_t morsel) {
    absl::InlinedVector<const char*, 16> bitmaps(set.match_.bitmaps.size());
    if (!bitmaps.empty()) {
      guard.emplace(set.index_->cache());
      STARBIT_RETURN_IF_ERROR(set.index_->FetchBitmaps(*guard, set.match_.bitmaps, bitmaps.data()));
    }
    for (const char* bitmap : bitmaps) {
      const Container container = BitmapView(bitmap).Find(morsel);
      if (container.count == 0) continue;
      containers.push_back(container);
      __builtin_prefetch(container.data);
    }
    listed = set.listed_.In(morsel);
    if (set.stale_ != nullptr) stale = set.stale_->In(morsel);
    matching = set.matching_stale_.In(morsel);
    return OkStatus();
  }

  // Null unless the pieces are one bitset, which can be used where it lies.
  const char* OnlyBitset() const {
    const bool is_one = containers.size() == 1 && listed.empty() && stale.empty();
    return is_one && containers[0].kind == Container::Kind::kBitset ? containers[0].data : nullptr;
  }

  std::optional<BlockCache::Guard> guard;
  absl::InlinedVector<Container, 16> containers;
  std::span<const uint16_t> listed;
  std::span<const uint16_t> stale;
  std::span<const uint16_t> matching;
};

bool RowSet::Write(const Pieces& pieces, MorselBits& bits) const {
  if (pieces.containers.empty() && pieces.listed.empty() && pieces.matching.empty() &&
      !match_.inverted) {
    return false;
  }
  uint64_t* words = bits.data();
  std::span containers = pieces.containers;
  if (!containers.empty() && containers[0].kind == Pieces::Container::Kind::kBitset) {
    std::memcpy(words, containers[0].data, bits.word_count * sizeof(uint64_t));
    containers = containers.subspan(1);
  } else {
    std::fill_n(words, bits.word_count, 0);
  }
  for (const Pieces::Container& container : containers) container.AddTo(words, bits.word_count);
  SetBitsAt(words, pieces.listed.data(), pieces.listed.size());
  if (match_.inverted) {
    for (uint64_t& word : std::span(words, bits.word_count)) word = ~word;
  }
  for (const uint16_t row : pieces.stale) ClearBit(words, row);
  SetBitsAt(words, pieces.matching.data(), pieces.matching.size());
  return true;
}

StatusOr<bool> RowSet::Lookup(MorselBits& bits, bool intersect) const {
  if (tests_codes()) return TestCodes(bits, intersect);
  Pieces pieces;
  STARBIT_RETURN_IF_ERROR(pieces.Find(*this, bits.morsel));
  if (!intersect) return Write(pieces, bits);
  if (const char* bitset = pieces.OnlyBitset()) {
    const BitOp op = match_.inverted ? BitOp::kAndNot : BitOp::kAnd;
    CombineBits(op, bits.data(), bitset, bits.word_count);
    return true;
  }
  MorselBits own(bits.morsel, bits.rows);
  if (!Write(pieces, own)) return false;
  CombineBits(BitOp::kAnd, bits.data(), own.data(), bits.word_count);
  return true;
}

StatusOr<bool> RowSet::ListIfSparse(List& list, const MorselBits& bits) const {
  if (kind_ != Kind::kLookup || tests_codes() || match_.inverted ||
      selectivity_ > 2.0 / cost::kRowsPerListedRow) {
    return false;
  }
  Pieces pieces;
  STARBIT_RETURN_IF_ERROR(pieces.Find(*this, bits.morsel));
  size_t count = pieces.listed.size();
  size_t runs = count;
  for (const Pieces::Container& container : pieces.containers) {
    count += container.count;
    runs += container.runs();
  }
  if (!pieces.stale.empty() || count > runs * cost::kUnlistedRunRows ||
      count > (bits.rows - 1) / cost::kRowsPerListedRow + 1) {
    return false;
  }
  list = {list.rows, count, pieces.containers.size() <= 1 && pieces.listed.empty()};
  uint32_t* next = list.rows;
  for (const Pieces::Container& container : pieces.containers) {
    container.ListTo(bits.first_row(), next);
    next += container.count;
  }
  ListPositions(pieces.listed.data(), pieces.listed.size(), bits.first_row(), next);
  return true;
}

Status RowSet::KeepIn(List& list, MorselBits& scratch) const {
  const auto keep = [&](const void* words, bool wanted) {
    list.count = KeepRowsByBit(words, wanted, scratch.first_row(), list.rows, list.count);
    return OkStatus();
  };
  if (kind_ == Kind::kLookup && !tests_codes()) {
    Pieces pieces;
    STARBIT_RETURN_IF_ERROR(pieces.Find(*this, scratch.morsel));
    if (const char* bitset = pieces.OnlyBitset()) return keep(bitset, !match_.inverted);
    if (Write(pieces, scratch)) return keep(scratch.data(), true);
  } else {
    STARBIT_ASSIGN_OR_RETURN(const bool any, WriteTo(scratch));
    if (any) return keep(scratch.data(), true);
  }
  list.count = 0;
  return OkStatus();
}

StatusOr<bool> RowSet::WriteTo(MorselBits& bits) const {
  if (kind_ == Kind::kLookup) return Lookup(bits, false);
  const std::span words(bits.data(), bits.word_count);
  if (kind_ == Kind::kFilter) {
    std::fill(words.begin(), words.end(), ~uint64_t{0});
    return IntersectWith(bits);
  }
  bool any = false;
  if (kind_ == Kind::kComplement) {
    STARBIT_ASSIGN_OR_RETURN(any, children_[0].WriteTo(bits));
    if (!any) std::fill(words.begin(), words.end(), 0);
    for (uint64_t& word : words) word = ~word;
    return true;
  }
  for (const RowSet& child : children_) {
    if (!any) {
      STARBIT_ASSIGN_OR_RETURN(any, child.WriteTo(bits));
    } else if (kind_ == Kind::kIntersection) {
      STARBIT_ASSIGN_OR_RETURN(any, child.IntersectWith(bits));
    } else {
      MorselBits other(bits.morsel, bits.rows);
      STARBIT_ASSIGN_OR_RETURN(const bool found, child.WriteTo(other));
      if (found) CombineBits(BitOp::kOr, bits.data(), other.data(), bits.word_count);
    }
    if (!any && kind_ == Kind::kIntersection) break;
  }
  return any;
}

StatusOr<bool> RowSet::IntersectWith(MorselBits& bits) const {
  if (kind_ == Kind::kLookup) return Lookup(bits, true);
  if (kind_ == Kind::kFilter) {
    return filter_->KeepInMorsel(bits.first_row(), {bits.data(), bits.word_count});
  }
  MorselBits own(bits.morsel, bits.rows);
  STARBIT_ASSIGN_OR_RETURN(const bool any, WriteTo(own));
  if (any) CombineBits(BitOp::kAnd, bits.data(), own.data(), bits.word_count);
  return any;
}

}  // namespace starbit
