#include "index/row_set.h"

#include <algorithm>
#include <numeric>

#include <absl/container/inlined_vector.h>

#include "compute/kernels/bitset.h"

namespace starbit {
namespace {

// For clearing a bitset and combining it with another.
constexpr double kNanosPerRow = 200.0 / kMorselRows;

}  // namespace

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
  double nanos =
      match_.listed_nanos + morsel_share * (match_.bitmap_nanos + part_rows_ * kNanosPerRow);
  for (const RowSet& child : children_) nanos += child.Nanos(morsel_share);
  return nanos;
}

bool RowSet::is_full() const {
  if (kind_ == Kind::kLookup) {
    return match_.rows == part_rows_ &&
           (stale_ == nullptr || stale_->size() == matching_stale_.size());
  }
  return std::all_of(children_.begin(), children_.end(),
                     [](const RowSet& child) { return child.is_full(); });
}

bool RowSet::is_empty() const {
  if (kind_ == Kind::kLookup) return match_.rows == 0 && matching_stale_.size() == 0;
  const auto empty = [](const RowSet& child) { return child.is_empty(); };
  return kind_ == Kind::kUnion ? std::all_of(children_.begin(), children_.end(), empty)
                               : std::any_of(children_.begin(), children_.end(), empty);
}

Status RowSet::Load() {
  for (RowSet& child : children_) STARBIT_RETURN_IF_ERROR(child.Load());
  if (match_.listed.empty()) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> rows, index_->ReadListed(match_));
  listed_ = RowBuckets(rows, part_rows_);
  return OkStatus();
}

StatusOr<bool> RowSet::Lookup(MorselBits& bits, bool intersect) const {
  const BlockCache::Guard guard(index_->cache());
  absl::InlinedVector<const char*, 16> bitmaps(match_.bitmaps.size());
  STARBIT_RETURN_IF_ERROR(index_->FetchBitmaps(guard, match_.bitmaps, bitmaps.data()));
  absl::InlinedVector<BitmapView::Container, 16> containers;
  for (const char* bitmap : bitmaps) {
    const BitmapView::Container container = BitmapView(bitmap).Find(bits.morsel);
    if (container.count > 0) containers.push_back(container);
  }
  const std::span<const uint16_t> listed = listed_.In(bits.morsel);
  const std::span<const uint16_t> stale =
      stale_ == nullptr ? std::span<const uint16_t>() : stale_->In(bits.morsel);
  const std::span<const uint16_t> matching = matching_stale_.In(bits.morsel);
  if (containers.empty() && listed.empty() && matching.empty() && !match_.inverted) return false;

  const BitOp intersection = match_.inverted ? BitOp::kAndNot : BitOp::kAnd;
  if (intersect && listed.empty() && stale.empty() && containers.size() <= 1) {
    if (containers.empty()) return true;
    if (containers[0].kind == BitmapView::Container::Kind::kBitset) {
      CombineBits(intersection, bits.data(), containers[0].data, bits.word_count);
      return true;
    }
  }

  MorselBits scratch;
  uint64_t* words = intersect ? scratch.data() : bits.data();
  std::fill_n(words, bits.word_count, 0);
  for (const BitmapView::Container& container : containers) container.AddTo(words, bits.word_count);
  SetBitsAt(words, listed.data(), listed.size());
  if (match_.inverted) {
    for (uint32_t i = 0; i < bits.word_count; ++i) words[i] = ~words[i];
  }
  for (const uint16_t row : stale) ClearBit(words, row);
  SetBitsAt(words, matching.data(), matching.size());
  if (intersect) CombineBits(BitOp::kAnd, bits.data(), words, bits.word_count);
  return true;
}

StatusOr<bool> RowSet::WriteTo(MorselBits& bits) const {
  if (kind_ == Kind::kLookup) return Lookup(bits, false);
  bool any = false;
  for (const RowSet& child : children_) {
    if (!any) {
      STARBIT_ASSIGN_OR_RETURN(any, child.WriteTo(bits));
    } else if (kind_ == Kind::kIntersection) {
      STARBIT_ASSIGN_OR_RETURN(any, child.IntersectWith(bits));
    } else {
      MorselBits other;
      other.morsel = bits.morsel;
      other.word_count = bits.word_count;
      STARBIT_ASSIGN_OR_RETURN(const bool found, child.WriteTo(other));
      if (found) CombineBits(BitOp::kOr, bits.data(), other.data(), bits.word_count);
    }
    if (!any && kind_ == Kind::kIntersection) break;
  }
  return any;
}

StatusOr<bool> RowSet::IntersectWith(MorselBits& bits) const {
  if (kind_ == Kind::kLookup) return Lookup(bits, true);
  MorselBits own;
  own.morsel = bits.morsel;
  own.word_count = bits.word_count;
  STARBIT_ASSIGN_OR_RETURN(const bool any, WriteTo(own));
  if (any) CombineBits(BitOp::kAnd, bits.data(), own.data(), bits.word_count);
  return any;
}

}  // namespace starbit
