#include "joinindex/dimension_keys.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "joinindex/image_size.h"

namespace starbit {
namespace {

// A set of up to so many keys is made from the keys themselves, and can then be searched for.
constexpr size_t kMostListedKeys = 4096;
// Each patch copies the bitset of sparse integer keys.
constexpr uint64_t kMostKeyBits = uint64_t{1} << 28;

uint32_t SpareSlots(uint64_t rows) { return static_cast<uint32_t>(rows / 16 + 2); }

// New integer keys mostly arrive above the highest, and a few, such as -1, below the lowest.
IntRange WithSpareKeys(IntRange bounds, uint64_t rows) {
  const auto below = static_cast<int64_t>(rows / 256);
  const int64_t above = SpareSlots(rows);
  return {std::max(bounds.low, INT64_MIN + below) - below,
          std::min(bounds.high, INT64_MAX - above) + above};
}

class KeysMaker {
 public:
  KeysMaker(const Snapshot& snapshot, const Table& table, const WorkContext& work)
      : snapshot_(snapshot),
        table_(table),
        work_(work),
        memory_(work.memory, "the image of a dimension") {}

  StatusOr<DimensionKeys> Make(const DimensionKeys* base) && {
    for (const ColumnId id : table_.schema.primary_key) {
      types_.push_back(keys_.columns.emplace_back(table_.schema.column(id)).type);
    }
    STARBIT_ASSIGN_OR_RETURN(keys_.source, ImageSource::Of(snapshot_, table_));
    STARBIT_ASSIGN_OR_RETURN(bounds_, IntegerKeyBounds(snapshot_, table_));
    keys_.part_slots.resize(table_.parts.size());
    STARBIT_ASSIGN_OR_RETURN(const bool is_patched, base != nullptr ? Patch(*base) : false);
    if (!is_patched) STARBIT_RETURN_IF_ERROR(StartAfresh());
    STARBIT_RETURN_IF_ERROR(MakeSet(is_patched ? base : nullptr));
    return std::move(keys_);
  }

 private:
  using FindSlots = absl::FunctionRef<Status(std::span<const Vector> keys, uint32_t* slots)>;

  Status ReadSlots(size_t position, FindSlots find) {
    const Part& part = table_.parts[position];
    STARBIT_ASSIGN_OR_RETURN(const auto readers,
                             snapshot_.OpenColumns(table_, part, table_.schema.primary_key));
    auto slots = std::make_shared<PartSlots>();
    for (const RowSlice slice : CutIntoSlices(readers, {kChunkBytes})) {
      std::vector<Vector> keys;
      for (const ColumnReaderPtr& reader : readers) {
        STARBIT_ASSIGN_OR_RETURN(keys.emplace_back(), reader->ReadSlice(slice, work_.cancellation));
      }
      const Buffer memory(slice.size() * sizeof(uint32_t));
      const std::span found(memory.as<uint32_t>(), slice.size());
      STARBIT_RETURN_IF_ERROR(find(keys, found.data()));
      if (slice.begin == 0) slots->first = found[0];
      if (slots->listed.empty()) {
        uint32_t next = slots->first + slice.begin;
        if (std::ranges::all_of(found, [&](uint32_t slot) { return slot == next++; })) continue;
        slots->listed.resize(part.rows);
        std::iota(slots->listed.data(), slots->listed.data() + slice.begin, slots->first);
      }
      std::ranges::copy(found, &slots->listed[slice.begin]);
    }
    keys_.part_slots[position] = std::move(slots);
    return OkStatus();
  }

  // Marks the slots of the live rows of a part of `of` as occupied or as vacant.
  Status Mark(const DimensionKeys& of, size_t part, bool is_occupied) {
    const PartSlots& slots = *of.part_slots[part];
    const uint32_t rows = of.source.RowsOf(part);
    for (uint32_t first = 0; first < rows; first += kMorselRows) {
      STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
      for (const uint32_t row :
           of.source.LiveRows(part, {first, std::min(rows, first + kMorselRows)})) {
        (is_occupied ? SetBit : ClearBit)(keys_.occupied.data(), slots[row]);
      }
    }
    return OkStatus();
  }

  Status StartAfresh() {
    STARBIT_ASSIGN_OR_RETURN(const uint64_t bytes,
                             EstimateImageBytes(snapshot_, table_, std::nullopt));
    STARBIT_RETURN_IF_ERROR(ChargeImage(memory_, bytes));
    const uint64_t rows = table_.stored_rows();
    std::optional<KeyTable> hashed;
    if (bounds_ && KeyLookup::AreDense(*bounds_, rows)) {
      keys_.lookup = std::make_shared<KeyLookup>(types_[0], WithSpareKeys(*bounds_, rows));
    } else {
      STARBIT_RETURN_IF_ERROR(hashed.emplace(types_).Reserve(rows, work_.cancellation));
    }
    for (size_t part = 0; part < table_.parts.size(); ++part) {
      STARBIT_RETURN_IF_ERROR(ReadSlots(part, [&](std::span<const Vector> keys, uint32_t* slots) {
        return hashed ? hashed->Insert(keys, slots, work_.cancellation)
                      : keys_.lookup->Find(keys, slots, work_.cancellation);
      }));
    }
    if (hashed) keys_.lookup = std::make_shared<KeyLookup>(*std::move(hashed), SpareSlots(rows));
    keys_.lookup_id = NewRandomId();
    keys_.patched_rows = 0;
    keys_.occupied.assign(WordsFor(size_t{keys_.lookup->missing()} + 1), 0);
    for (size_t part = 0; part < table_.parts.size(); ++part) {
      STARBIT_RETURN_IF_ERROR(Mark(keys_, part, true));
    }
    return OkStatus();
  }

  // It does not if most rows are new, or if most slots would have none.
  bool PatchPays(const DimensionKeys& base, std::span<const ImageSource::PartChange> changes) {
    keys_.patched_rows = base.patched_rows;
    for (const ImageSource::PartChange& change : changes) {
      keys_.patched_rows += change.was ? change.revived.size() : table_.parts[*change.is].rows;
    }
    const KeyLookup& lookup = *base.lookup;
    if (lookup.is_dense() &&
        (!bounds_ || bounds_->low < lookup.minimum() ||
         IntRange{lookup.minimum(), bounds_->high}.extent() >= lookup.missing())) {
      return false;
    }
    return 2 * keys_.patched_rows < table_.live_rows() &&
           2 * table_.live_rows() >= base.all->size();
  }

  // Finds the slots of the new parts' keys. Returns false if there are too few spare ones.
  StatusOr<bool> ReadNewParts(const KeyLookup& lookup,
                              std::span<const ImageSource::PartChange> changes) {
    KeyTable added(types_);
    const auto has_room = [&] { return added.size() <= lookup.missing() - lookup.assigned(); };
    const auto find = [&](std::span<const Vector> keys, uint32_t* slots) -> Status {
      STARBIT_RETURN_IF_ERROR(lookup.Find(keys, slots, work_.cancellation));
      if (lookup.is_dense() || !has_room()) return OkStatus();
      std::vector<uint32_t> rows;
      for (uint32_t row = 0; row < keys[0].size(); ++row) {
        // Only a deleted row can have a NULL in its key, and it needs no slot.
        const auto is_null = [&](const Vector& column) { return column.IsNull(row); };
        if (slots[row] == lookup.missing() && std::ranges::none_of(keys, is_null))
          rows.push_back(row);
      }
      std::vector<uint32_t> ids(rows.size());
      added.Insert(Chunk{{keys.begin(), keys.end()}}.Take(rows).columns, ids.data());
      for (size_t i = 0; i < rows.size(); ++i) slots[rows[i]] = lookup.assigned() + ids[i];
      return ChargeImage(memory_, added.bytes());
    };
    for (const ImageSource::PartChange& change : changes) {
      if (!change.was) STARBIT_RETURN_IF_ERROR(ReadSlots(*change.is, find));
      if (!has_room()) return false;
    }
    if (added.size() > 0) keys_.lookup = std::make_shared<KeyLookup>(lookup.With(std::move(added)));
    return true;
  }

  StatusOr<bool> Patch(const DimensionKeys& base) {
    if (!std::ranges::equal(keys_.columns, base.columns, ReadAlike)) return false;
    const std::vector<ImageSource::PartChange> changes = keys_.source.ChangesSince(base.source);
    if (!PatchPays(base, changes)) return false;
    keys_.lookup = base.lookup;
    STARBIT_ASSIGN_OR_RETURN(const bool has_room, ReadNewParts(*base.lookup, changes));
    if (!has_room) return false;
    keys_.lookup_id = base.lookup_id;
    keys_.occupied = base.occupied;
    // A key may leave one part and come to another, so all that go are cleared first.
    for (const ImageSource::PartChange& change : changes) {
      if (!change.is) STARBIT_RETURN_IF_ERROR(Mark(base, *change.was, false));
      if (!change.is || !change.was) continue;
      const PartSlots& slots = *(keys_.part_slots[*change.is] = base.part_slots[*change.was]);
      for (const uint32_t row : change.deleted) ClearBit(keys_.occupied.data(), slots[row]);
    }
    for (const ImageSource::PartChange& change : changes) {
      if (!change.was) STARBIT_RETURN_IF_ERROR(Mark(keys_, *change.is, true));
      for (const uint32_t row : change.revived) {
        SetBit(keys_.occupied.data(), (*keys_.part_slots[*change.is])[row]);
      }
    }
    return true;
  }

  // Flips the bit of each key whose slot is occupied either here or in `base`, which may be null.
  Status MakeSparseIntegers(const DimensionKeys* base) {
    int64_t origin = bounds_->low;
    std::vector<uint64_t> bits;
    if (base != nullptr) {
      origin = base->integers->bits_base();
      bits.assign(base->integers->bits().begin(), base->integers->bits().end());
    }
    bits.resize(std::max<size_t>(bits.size(), IntRange{origin, bounds_->high}.extent() / 64 + 2));
    std::vector<uint32_t> slots;
    for (size_t word = 0; word < keys_.occupied.size(); ++word) {
      uint64_t differing = keys_.occupied[word] ^ (base != nullptr ? base->occupied[word] : 0);
      for (; differing != 0; differing &= differing - 1) {
        slots.push_back(64 * word + std::countr_zero(differing));
      }
      if (slots.size() < kMorselRows && word + 1 < keys_.occupied.size()) continue;
      STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
      const Vector keys = ConvertKeys(keys_.lookup->FirstColumnAt(slots), TypeId::kBigInt);
      for (const int64_t key : std::span(keys.data<int64_t>(), keys.size())) {
        bits[(key - origin) / 64] ^= uint64_t{1} << (key - origin) % 64;
      }
      slots.clear();
    }
    keys_.integers = std::make_shared<IntSet>(origin, std::move(bits));
    return OkStatus();
  }

  Status MakeIntegers(const DimensionKeys* base) {
    if (keys_.lookup->is_dense()) {
      keys_.integers = std::make_shared<IntSet>(keys_.lookup->minimum(), keys_.occupied);
      return OkStatus();
    }
    if (!bounds_ || !IntSet::SuitsBitset(*bounds_, table_.live_rows()) ||
        bounds_->extent() > kMostKeyBits) {
      return OkStatus();
    }
    const bool can_patch =
        base != nullptr && base->integers != nullptr &&
        base->integers->bits_base() <= bounds_->low &&
        IntRange{base->integers->bits_base(), bounds_->high}.extent() <= kMostKeyBits;
    return MakeSparseIntegers(can_patch ? base : nullptr);
  }

  Status MakeSet(const DimensionKeys* base) {
    if (table_.live_rows() <= kMostListedKeys && types_.size() == 1) {
      const Buffer slots(table_.live_rows() * sizeof(uint32_t));
      const size_t count =
          BitsToRows(keys_.occupied.data(), keys_.occupied.size(), 0, slots.as<uint32_t>());
      keys_.all = std::make_shared<KeySet>(
          std::array{keys_.lookup->FirstColumnAt({slots.as<uint32_t>(), count})}, keys_.lookup);
      return OkStatus();
    }
    STARBIT_RETURN_IF_ERROR(MakeIntegers(base));
    ValueSet bounds;
    for (const Part& part : table_.parts) {
      STARBIT_ASSIGN_OR_RETURN(const auto first,
                               snapshot_.OpenColumn(table_, part, keys_.columns[0].id));
      Value low = first->directory().Min();
      Value high = first->directory().Max();
      if (!bounds.cuts.empty()) {
        if (CompareValues(bounds.cuts.front().value, low) < 0) low = bounds.cuts.front().value;
        if (CompareValues(bounds.cuts.back().value, high) > 0) high = bounds.cuts.back().value;
      }
      bounds = ValueSet::Between(low, high);
    }
    keys_.all =
        std::make_shared<KeySet>(keys_.lookup, keys_.occupied, std::move(bounds), keys_.integers);
    return OkStatus();
  }

  const Snapshot& snapshot_;
  const Table& table_;
  const WorkContext& work_;
  MemoryReservation memory_;
  std::vector<Type> types_;
  std::optional<IntRange> bounds_;
  DimensionKeys keys_;
};

}  // namespace

StatusOr<DimensionKeys> DimensionKeys::Make(const Snapshot& snapshot, const Table& dimension,
                                            const DimensionKeys* base, const WorkContext& work) {
  if (dimension.stored_rows() >= kNoRow / 2) {
    return OutOfRange("table ", QuoteName(dimension.schema.name),
                      " has too many rows to serve as a dimension");
  }
  return KeysMaker(snapshot, dimension, work).Make(base);
}

size_t DimensionKeys::bytes() const {
  size_t total = lookup->bytes() + all->bytes() + occupied.size() * sizeof(uint64_t);
  for (const auto& slots : part_slots) total += slots->listed.size() * sizeof(uint32_t);
  return total;
}

}  // namespace starbit
