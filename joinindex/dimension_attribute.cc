#include "joinindex/dimension_attribute.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compute/kernels/lists.h"
#include "compute/vectors/dictionary.h"
#include "joinindex/image_size.h"

namespace starbit {

struct DimensionAttribute::Values {
  ColumnSchema column;
  GrowingDictionary dictionary;
  bool is_sound = true;  // A failed allocation leaves it half changed.
};

// As narrow as the dictionary allows, to stay in the CPU's cache.
struct DimensionAttribute::Codes {
  static size_t WidthFor(size_t entries) {
    return entries <= 1U << 8 ? 1 : entries <= 1U << 16 ? 2 : 4;
  }

  template <typename Visitor>
  void Visit(Visitor&& visit) const {
    if (width == 1) return visit(memory.as<uint8_t>());
    if (width == 2) return visit(memory.as<uint16_t>());
    visit(memory.as<uint32_t>());
  }

  Buffer memory;
  size_t width;
  // Nobody who shares them reads from this slot up to the missing one, so those can be written in
  // place.
  uint32_t unread;
};

class DimensionAttribute::Maker {
 public:
  Maker(const Snapshot& snapshot, const Table& table, const ColumnSchema& column,
        const WorkContext& work, DimensionAttribute& made)
      : snapshot_(snapshot),
        table_(table),
        column_(column),
        work_(work),
        made_(made),
        keys_(*made.keys_) {}

  Status StartAfresh() {
    STARBIT_ASSIGN_OR_RETURN(const uint64_t bytes,
                             EstimateImageBytes(snapshot_, table_, column_.id));
    MemoryReservation memory(work_.memory, "the image of a dimension");
    STARBIT_RETURN_IF_ERROR(ChargeImage(memory, bytes));
    made_.values_ = std::make_shared<Values>(Values{column_, GrowingDictionary(column_.type)});
    STARBIT_ASSIGN_OR_RETURN(const uint64_t values,
                             EstimateDistinct(snapshot_, table_, table_.parts, column_.id));
    if (values > kMorselRows) {
      STARBIT_RETURN_IF_ERROR(
          made_.values_->dictionary.Reserve(values + values / 16, work_.cancellation));
    }
    STARBIT_RETURN_IF_ERROR(CopyCodes(1, 0));
    for (size_t part = 0; part < table_.parts.size(); ++part)
      STARBIT_RETURN_IF_ERROR(ReadPart(part));
    return OkStatus();
  }

  Status Patch(const DimensionAttribute& base) {
    made_.values_ = base.values_;
    made_.codes_ = base.codes_;
    valid_slots_ = base.keys_->lookup->assigned();
    // Another patch, finished or not, may have written beyond what `base` reads.
    if (base.codes_->unread != valid_slots_)
      STARBIT_RETURN_IF_ERROR(CopyCodes(base.codes_->width, valid_slots_));
    made_.codes_->unread = std::max(valid_slots_, keys_.lookup->assigned());

    std::vector<uint32_t> vacated;
    for (size_t word = 0; word < keys_.occupied.size(); ++word) {
      for (uint64_t bits = base.keys_->occupied[word] & ~keys_.occupied[word]; bits != 0;
           bits &= bits - 1) {
        vacated.push_back(64 * word + std::countr_zero(bits));
      }
    }
    STARBIT_RETURN_IF_ERROR(
        SetCodes(vacated, std::vector(vacated.size(), GrowingDictionary::kNullCode).data()));
    for (ImageSource::PartChange& change : keys_.source.ChangesSince(base.keys_->source)) {
      if (!change.was) STARBIT_RETURN_IF_ERROR(ReadPart(*change.is));
      if (change.revived.empty()) continue;
      STARBIT_ASSIGN_OR_RETURN(const Vector values,
                               snapshot_.ReadRows(table_, table_.parts[*change.is], column_.id,
                                                  change.revived, work_.cancellation));
      STARBIT_RETURN_IF_ERROR(SetValues(*change.is, std::move(change.revived), values));
    }
    return OkStatus();
  }

 private:
  // Gives the attribute codes of its own, of which the first `kept` are as they were.
  Status CopyCodes(size_t width, size_t kept) {
    constexpr size_t kStepSlots = size_t{1} << 21;
    const size_t slots = size_t{keys_.lookup->missing()} + 1;
    const Codes copy{Buffer(slots * width), width,
                     std::max(valid_slots_, keys_.lookup->assigned())};
    for (size_t first = 0; first < slots; first += kStepSlots) {
      STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
      const size_t end = std::min(slots, first + kStepSlots);
      const size_t middle = std::clamp(kept, first, end);
      copy.Visit([&](auto* to) {
        if (middle > first) {
          made_.codes_->Visit(
              [&](const auto* from) { std::copy(from + first, from + middle, to + first); });
        }
        std::fill(to + middle, to + end, GrowingDictionary::kNullCode);
      });
    }
    made_.codes_ = std::make_shared<Codes>(copy);
    owns_codes_ = true;
    return OkStatus();
  }

  Status SetCodes(RowSpan slots, const uint32_t* codes) {
    const size_t width = Codes::WidthFor(made_.values_->dictionary.size());
    bool needs_copy = width > made_.codes_->width;
    made_.codes_->Visit([&](const auto* by_slot) {
      for (size_t i = 0; !owns_codes_ && !needs_copy && i < slots.size(); ++i) {
        needs_copy = slots[i] < valid_slots_ && by_slot[slots[i]] != codes[i];
      }
    });
    if (needs_copy)
      STARBIT_RETURN_IF_ERROR(
          CopyCodes(std::max(width, made_.codes_->width), made_.codes_->unread));
    made_.codes_->Visit([&](auto* by_slot) {
      for (size_t i = 0; i < slots.size(); ++i) {
        if (owns_codes_ || slots[i] >= valid_slots_) by_slot[slots[i]] = codes[i];
      }
    });
    return OkStatus();
  }

  Status SetValues(size_t part, std::vector<uint32_t> rows, const Vector& values) {
    const Buffer codes(rows.size() * sizeof(uint32_t));
    Values& shared = *made_.values_;
    shared.is_sound = false;
    const Status added = shared.dictionary.Add(values, codes.as<uint32_t>(), work_.cancellation);
    shared.is_sound = true;
    STARBIT_RETURN_IF_ERROR(added);
    const PartSlots& slots = *keys_.part_slots[part];
    for (uint32_t& row : rows) row = slots[row];
    return SetCodes(rows, codes.as<uint32_t>());
  }

  Status ReadPart(size_t position) {
    const Part& part = table_.parts[position];
    STARBIT_ASSIGN_OR_RETURN(const auto reader, snapshot_.OpenColumn(table_, part, column_.id));
    for (const RowSlice slice : CutIntoSlices({&reader, 1}, {2 * kChunkBytes})) {
      STARBIT_ASSIGN_OR_RETURN(const Vector values, snapshot_.ReadLive(table_, part, column_.id,
                                                                       slice, work_.cancellation));
      STARBIT_RETURN_IF_ERROR(SetValues(position, keys_.source.LiveRows(position, slice), values));
    }
    return OkStatus();
  }

  const Snapshot& snapshot_;
  const Table& table_;
  const ColumnSchema& column_;
  const WorkContext& work_;
  DimensionAttribute& made_;
  const DimensionKeys& keys_;
  uint32_t valid_slots_ = 0;  // Those that the base reads.
  bool owns_codes_ = false;
};

StatusOr<DimensionAttribute> DimensionAttribute::Make(
    const Snapshot& snapshot, const Table& dimension, std::shared_ptr<const DimensionKeys> keys,
    ColumnId column, const DimensionAttribute* base, const WorkContext& work) {
  const ColumnSchema& schema = dimension.schema.column(column);
  const bool can_patch = base != nullptr && base->keys_->lookup_id == keys->lookup_id &&
                         base->values_->is_sound && ReadAlike(base->values_->column, schema);
  DimensionAttribute made;
  made.keys_ = std::move(keys);
  Maker maker(snapshot, dimension, schema, work, made);
  STARBIT_RETURN_IF_ERROR(can_patch ? maker.Patch(*base) : maker.StartAfresh());
  made.values_->is_sound = false;
  made.dictionary_ = made.values_->dictionary.Entries();
  made.values_->is_sound = true;
  made.bytes_ = made.values_->dictionary.bytes() + made.codes_->memory.capacity();
  return made;
}

Vector DimensionAttribute::Gather(RowSpan slots) const {
  Vector result(dictionary_, slots.size());
  codes_->Visit([&](const auto* codes) { GatherCodes(codes, slots, result.mutable_codes()); });
  return result;
}

}  // namespace starbit
