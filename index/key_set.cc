#include "index/key_set.h"

#include <algorithm>
#include <array>

#include "compute/kernels/bitset.h"
#include "compute/sort/sort.h"
#include "index/costs.h"

namespace starbit {
namespace {

std::vector<Vector> WithoutNulls(std::span<const Vector> keys) {
  std::vector<Vector> flat;
  for (const Vector& column : keys) flat.push_back(column.Flatten());
  const auto has_nulls = [](const Vector& column) { return column.nulls() != nullptr; };
  if (std::none_of(flat.begin(), flat.end(), has_nulls)) return flat;
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < flat[0].size(); ++row) {
    const auto is_null = [&](const Vector& column) { return column.IsNull(row); };
    if (std::none_of(flat.begin(), flat.end(), is_null)) rows.push_back(row);
  }
  for (Vector& column : flat) column = column.Take(rows);
  return flat;
}

ValueSet BoundsOfValues(const Vector& values) {
  if (values.size() == 0) return {};
  return VisitRepresentation(values.type(), [&]<typename T>(T) {
    const auto [least, most] =
        std::minmax_element(values.data<T>(), values.data<T>() + values.size(),
                            [](const T& a, const T& b) { return CompareScalars(a, b) < 0; });
    return ValueSet::Between(Value::Of(values.type(), *least), Value::Of(values.type(), *most));
  });
}

// Bit i of the result is the bit of `bits` at positions[i].
std::vector<uint64_t> GatherBits(std::span<const uint64_t> bits, RowSpan positions) {
  std::vector<uint64_t> gathered(WordsFor(positions.size()));
  for (size_t word = 0; word < gathered.size(); ++word) {
    uint64_t some = 0;
    for (size_t i = std::min(positions.size(), 64 * word + 64); i-- > 64 * word;) {
      some = 2 * some + (bits[positions[i] / 64] >> (positions[i] % 64) & 1);
    }
    gathered[word] = some;
  }
  return gathered;
}

}  // namespace

KeySet::KeySet(std::span<const Vector> keys, std::shared_ptr<const KeyLookup> superset)
    : keys_(WithoutNulls(keys)),
      columns_(keys.size()),
      size_(keys_[0].size()),
      lookup_(std::move(superset)) {
  const Type type = keys_[0].type();
  if (keys_.size() == 1 &&
      (SuitsBitset(type) || type.representation() == Representation::kInt128)) {
    const Vector narrow = ConvertKeys(keys_[0], TypeId::kBigInt);
    if (narrow.nulls() == nullptr) integers_ = IntSet::Of({&narrow, 1});
  }
  if (integers_ == nullptr) {
    bounds_ = BoundsOfValues(keys_[0]);
  } else if (!integers_->empty()) {
    const IntRange bounds = integers_->bounds();
    bounds_ = ValueSet::Between(Value::Of(type, bounds.low), Value::Of(type, bounds.high));
  }
}

KeySet::KeySet(std::shared_ptr<const KeyLookup> lookup, std::vector<uint64_t> slots,
               ValueSet bounds, std::shared_ptr<const IntSet> integers)
    : columns_(lookup->types().size()),
      size_(CountBits(slots.data(), slots.size())),
      bounds_(std::move(bounds)),
      integers_(std::move(integers)),
      lookup_(std::move(lookup)),
      member_slots_(std::move(slots)) {}

StatusOr<std::unique_ptr<const KeySet>> KeySet::Hashed(std::span<const Vector> keys,
                                                       std::vector<uint32_t>& slots,
                                                       const Cancellation& cancellation) {
  slots.resize(keys[0].size());
  STARBIT_ASSIGN_OR_RETURN(KeyLookup lookup, KeyLookup::Of(keys, slots.data(), cancellation));
  STARBIT_RETURN_IF_ERROR(cancellation.Check());
  auto set = std::make_unique<const KeySet>(keys, std::make_shared<KeyLookup>(std::move(lookup)));
  std::call_once(set->lookup_once_, [&] { set->SetMembers(slots); });
  return set;
}

void KeySet::SetMembers(RowSpan slots) const {
  member_slots_.resize(WordsFor(size_t{lookup_->missing()} + 1));
  for (const uint32_t slot : slots) SetBit(member_slots_.data(), slot);
  ClearBit(member_slots_.data(), lookup_->missing());
}

const KeyLookup& KeySet::lookup() const {
  std::call_once(lookup_once_, [&] {
    if (keys_.empty()) return;
    const Buffer memory(size_ * sizeof(uint32_t));
    auto* slots = memory.as<uint32_t>();
    if (lookup_ == nullptr) {
      lookup_ = std::make_shared<KeyLookup>(*KeyLookup::Of(keys_, slots, {}));
    } else {
      lookup_->Find(keys_, slots);
    }
    SetMembers({slots, size_});
  });
  return *lookup_;
}

void KeySet::Test(std::span<const Vector> keys, uint8_t* found) const {
  const size_t rows = keys[0].size();
  if (integers_ != nullptr) {
    const Vector narrow = ConvertKeys(keys[0], TypeId::kBigInt);
    for (size_t i = 0; i < rows; ++i) {
      found[i] = !narrow.IsNull(i) && integers_->Contains(narrow.data<int64_t>()[i]);
    }
    return;
  }
  const Buffer slots(rows * sizeof(uint32_t));
  lookup().Find(keys, slots.as<uint32_t>());
  for (size_t i = 0; i < rows; ++i)
    found[i] = TestBit(member_slots_.data(), slots.as<uint32_t>()[i]);
}

bool KeySet::Contains(const Value& key) const {
  uint8_t found = 0;
  Test(std::array{Vector::Repeat(key, 1)}, &found);
  return found != 0;
}

KeySet::Filter KeySet::FilterOn(const ColumnReaderPtr& column) const {
  const std::optional<OrdinalMap>& ordinals = column->directory().ordinals;
  if (columns_ == 1 && ordinals) {
    if (integers_ != nullptr && ordinals->kind() == OrdinalMap::Kind::kInteger) {
      return {ColumnFilter(column, integers_, false), true};
    }
    if (const auto& dictionary = ordinals->dictionary()) {
      // Searching for a few keys beats testing every entry.
      if (!keys_.empty() && size_ < dictionary->size() / cost::kEntriesPerSearchedKey) {
        return {ColumnFilter(column, FirstColumnValues()), true};
      }
      const auto slots = lookup().FindEntries(dictionary);
      std::vector<uint64_t> codes = GatherBits(member_slots_, *slots);
      return {ColumnFilter(column, std::make_shared<IntSet>(0, std::move(codes)), false), true};
    }
  }
  if (size_ > cost::kFewKeys || keys_.empty()) return {ColumnFilter(column, bounds_), false};
  return {ColumnFilter(column, FirstColumnValues()), columns_ == 1 && ordinals.has_value()};
}

const ValueSet& KeySet::FirstColumnValues() const {
  std::call_once(values_once_, [&] {
    Vector first;
    if (keys_.empty()) {
      const Buffer slots(size_ * sizeof(uint32_t));
      BitsToRows(member_slots_.data(), member_slots_.size(), 0, slots.as<uint32_t>());
      first = lookup_->FirstColumnAt({slots.as<uint32_t>(), size_});
    } else {
      first = keys_[0];
    }
    values_ = ValueSet::Of(first.Take(SortRows({&first, 1})));
  });
  return values_;
}

size_t KeySet::bytes() const {
  size_t total = integers_ == nullptr ? 0 : integers_->bits().size_bytes();
  if (keys_.empty()) total += member_slots_.size() * sizeof(uint64_t);
  for (const Vector& column : keys_) total += column.bytes();
  return total;
}

}  // namespace starbit
