#include "compute/eval/value_results.h"

#include <algorithm>
#include <cstring>

#include "compute/kernels/lists.h"
#include "compute/kernels/reals.h"
#include "compute/values/exact_math.h"

namespace starbit {
namespace {

constexpr size_t kMostKnownResults = 8;
// One evaluation cannot be cancelled, so a larger dictionary takes several chunks.
constexpr size_t kEntriesAtOnce = size_t{1} << 17;
constexpr size_t kMostDictionaryEntries = size_t{1} << 22;
// A chunk of some size is seldom the last with its values.
constexpr size_t kManyRows = 256;
constexpr size_t kExpectedChunks = 24;

IntRange BoundsOfRows(const Vector& rows) {
  if (rows.bounds()) return *rows.bounds();
  const std::span values(rows.data<int64_t>(), rows.size());
  if (rows.nulls() == nullptr) return BoundsOf(values);
  IntRange hull = kNoIntegers;
  for (size_t row = 0; row < values.size(); ++row) {
    if (rows.nulls()[row] == 0) hull = hull.Hull({values[row], values[row]});
  }
  return hull;
}

Vector EntriesOfRange(Type type, IntRange range, int64_t grain) {
  Vector entries(type, range.extent() + 2);
  auto* values = entries.mutable_data<int64_t>();
  for (uint64_t i = 0; i <= range.extent(); ++i) {
    values[i] = (range.low + static_cast<int64_t>(i)) * grain;
  }
  values[entries.size() - 1] = values[0];
  entries.mutable_nulls()[entries.size() - 1] = 1;
  return entries;
}

EntryResults ResultsOf(Vector values) {
  if (values.type().id == TypeId::kBoolean) {
    return {.truths = Truths::FromBooleans({values}, values.size())};
  }
  values.set_bounds(std::nullopt);
  if (values.type().representation() == Representation::kInt64) {
    const IntRange bounds = BoundsOfRows(values);
    if (bounds.low <= bounds.high) values.set_bounds(bounds);
  }
  const auto last = static_cast<uint32_t>(values.size() - 1);
  const bool ends_with_null =
      values.IsNull(last) && std::memchr(values.nulls(), 1, last) == nullptr;
  values.set_traits({.only_null = ends_with_null ? std::optional(last) : std::nullopt});
  return {std::make_shared<const Vector>(std::move(values))};
}

}  // namespace

ValueResults::ValueResults(int64_t grain, MemoryBudget* memory)
    : grain_(memory != nullptr ? grain : 0) {
  if (memory != nullptr) memory_.emplace(*memory, "an expression's results");
}

std::optional<CodedRows> ValueResults::Find(const Vector& rows, Compute compute) {
  std::unique_lock lock(mutex_);
  Known* known = rows.is_dictionary() ? OfDictionary(rows.dictionary()) : OfRange(rows);
  if (known == nullptr) return std::nullopt;
  if (known->results == nullptr) {
    // Unless dictionaries have been seen to come and go.
    const bool expects_more = rows.size() >= kManyRows && known_.size() < kMostKnownResults;
    known->rows += rows.size() * (expects_more ? kExpectedChunks : 1);
    Advance(*known, rows.type(), compute);
  }
  CodedRows coded{known->results};
  const IntRange range = known->range;
  lock.unlock();
  if (coded.results == nullptr || (coded.results->values == nullptr && !coded.results->truths)) {
    return std::nullopt;
  }
  coded.codes = rows.is_dictionary() ? rows : CodesInRange(rows, range);
  return coded;
}

ValueResults::Known* ValueResults::OfDictionary(const std::shared_ptr<const Vector>& dictionary) {
  if (dictionary->size() > (memory_ ? kMostDictionaryEntries : kEntriesAtOnce)) return nullptr;
  const auto known = std::ranges::find(known_, dictionary, &Known::dictionary);
  return known != known_.end() ? &*known : &Add({dictionary});
}

ValueResults::Known* ValueResults::OfRange(const Vector& rows) {
  if (grain_ == 0 || rows.type().representation() != Representation::kInt64) return nullptr;
  const IntRange bounds = BoundsOfRows(rows);
  if (bounds.low > bounds.high) return nullptr;
  IntRange range = {DivideDown(bounds.low, grain_), DivideDown(bounds.high, grain_)};
  Known* last = nullptr;
  for (Known& known : known_) {
    if (known.dictionary != nullptr) continue;
    if (known.range.Contains(range)) return &known;
    last = &known;
  }
  if (range.extent() >= kEntriesAtOnce - 2) return nullptr;
  if (last != nullptr && range.Hull(last->range).extent() < kEntriesAtOnce / 4) {
    // Values that have left a range once tend to again, so leave room on that side.
    const IntegerBounds type = BoundsOf(rows.type());
    const Int128 room = range.Hull(last->range).extent();
    const Int128 low = range.low < last->range.low ? range.low - room : last->range.low;
    const Int128 high = range.high > last->range.high ? range.high + room : last->range.high;
    range = range.Hull({static_cast<int64_t>(std::max(low, type.min / grain_)),
                        static_cast<int64_t>(std::min(high, type.max / grain_))});
  }
  return &Add({.range = range});
}

ValueResults::Known& ValueResults::Add(Known known) {
  if (known_.size() == kMostKnownResults) {
    if (memory_) memory_->Resize(memory_->bytes() - known_[0].charged_bytes).IgnoreError();
    known_.erase(known_.begin());
  }
  return known_.emplace_back(std::move(known));
}

void ValueResults::Advance(Known& known, Type type, Compute compute) {
  const size_t size =
      known.dictionary != nullptr ? known.dictionary->size() : known.range.extent() + 2;
  const size_t count = std::min(size - known.computed, kEntriesAtOnce);
  if (known.rows <= count) return;
  known.rows -= count;
  const std::optional<Vector> piece =
      compute(known.dictionary != nullptr ? known.dictionary->Slice(known.computed, count)
                                          : EntriesOfRange(type, known.range, grain_));
  // This is only ever a saving, so it leaves most of the memory to those who need it.
  const size_t bytes = piece ? piece->bytes() : 0;
  if (!piece || (memory_ && (memory_->bytes() + bytes > memory_->budget().free_bytes() / 16 ||
                             !memory_->Grow(bytes).ok()))) {
    known.pieces.clear();
    known.results = std::make_shared<const EntryResults>();
    return;
  }
  known.charged_bytes += bytes;
  known.pieces.push_back(*piece);
  known.computed += count;
  if (known.computed < size) return;
  known.results = std::make_shared<const EntryResults>(
      ResultsOf(Concatenate(piece->type(), std::exchange(known.pieces, {}))));
}

Vector ValueResults::CodesInRange(const Vector& rows, IntRange range) const {
  const auto last = static_cast<int32_t>(range.extent());
  Vector codes = Vector::Narrow(TypeId::kInteger, rows.size(), {0, last + 1});
  if (grain_ > 1) {
    const Vector wide = rows.Widen();
    UnitsUpTo({wide.data<int64_t>(), wide.size()}, range.low * grain_, grain_, last,
              codes.mutable_data<int32_t>());
  } else if (rows.is_narrow()) {
    OffsetsUpTo({rows.data<int32_t>(), rows.size()}, range.low, last, codes.mutable_codes());
  } else {
    OffsetsUpTo({rows.data<int64_t>(), rows.size()}, range.low, last, codes.mutable_codes());
  }
  if (rows.nulls() != nullptr) {
    SetCodeOfNulls(rows.nulls(), last + 1, {codes.mutable_codes(), codes.size()});
  }
  return codes;
}

}  // namespace starbit
