#include "joinindex/dimension_image.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <mutex>

#include "compute/dictionary.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

// Leads to the piece of an image that was made last, while the cache or a query holds it.
template <typename Piece>
struct LastMade {
  struct Slot {
    std::mutex mutex;
    std::weak_ptr<const Piece> piece;
  };
  static size_t bytes() { return sizeof(Slot); }

  std::unique_ptr<Slot> slot = std::make_unique<Slot>();
};

// Finds the piece `key`, or calls `make` with the last one of its `lineage`, which may be null.
template <typename Piece, typename Make>
StatusOr<std::shared_ptr<const Piece>> GetPiece(ObjectCache& cache, const ObjectCache::Key& key,
                                                const ObjectCache::Key& lineage, Make make) {
  if (auto found = cache.Find<Piece>(key)) return found;
  STARBIT_ASSIGN_OR_RETURN(const auto last, cache.Get<LastMade<Piece>>(lineage, [] {
    return StatusOr<LastMade<Piece>>(LastMade<Piece>());
  }));
  // Threads that want the same piece wait for one of them to make it.
  const std::lock_guard lock(last->slot->mutex);
  const std::shared_ptr<const Piece> base = last->slot->piece.lock();
  STARBIT_ASSIGN_OR_RETURN(auto piece, cache.Get<Piece>(key, [&] { return make(base.get()); }));
  last->slot->piece = piece;
  return piece;
}

StatusOr<RowsByPart> AllLiveRows(const Snapshot& snapshot, const Table& table) {
  RowsByPart rows;
  for (const Part& part : table.parts) {
    STARBIT_ASSIGN_OR_RETURN(std::vector<uint32_t> live, snapshot.LiveRows(part));
    rows.emplace_back(&part, std::move(live));
  }
  return rows;
}

std::vector<uint32_t> SlotsOf(const KeyLookup& lookup, std::span<const Vector> keys) {
  std::vector<uint32_t> slots(keys[0].size());
  if (!slots.empty()) lookup.Find(keys, slots.data());
  return slots;
}

// Integer keys get spare slots above the highest, where new rows mostly arrive.
std::shared_ptr<const KeyLookup> MakeLookup(std::span<const Vector> keys) {
  const Vector& first = keys[0];
  if (keys.size() > 1 || first.size() == 0 || !KeySet::SuitsBitset(first.type())) {
    return std::make_shared<KeyLookup>(keys);
  }
  const auto spare = static_cast<int64_t>(first.size() / 16 + 2);
  const int64_t highest =
      *std::max_element(first.data<int64_t>(), first.data<int64_t>() + first.size());
  const int64_t limit = std::min(highest, std::numeric_limits<int64_t>::max() - spare) + spare;
  const std::array pieces = {first, Vector::Repeat(Value::Of(first.type(), limit), 1)};
  return std::make_shared<KeyLookup>(std::array{Concatenate(first.type(), pieces)});
}

// Keys are unique, so the set is the same if it is as large and none was added.
StatusOr<bool> HasSameKeys(const Snapshot& snapshot, const Table& dimension,
                           const RowsByPart& added, const DimensionKeys& base) {
  if (dimension.live_rows() != base.source.live_rows()) return false;
  STARBIT_ASSIGN_OR_RETURN(const auto columns,
                           ReadColumns(snapshot, dimension, added, dimension.schema.primary_key));
  const std::vector<uint32_t> slots = SlotsOf(*base.lookup, columns);
  return std::all_of(slots.begin(), slots.end(), [&](uint32_t slot) { return base.HasRow(slot); });
}

// Keeps the lookup that `keys` has, if that has a slot for every key.
Status ReadAllKeys(const Snapshot& snapshot, const Table& dimension, DimensionKeys& keys) {
  STARBIT_ASSIGN_OR_RETURN(const RowsByPart rows, AllLiveRows(snapshot, dimension));
  STARBIT_ASSIGN_OR_RETURN(const auto columns,
                           ReadColumns(snapshot, dimension, rows, dimension.schema.primary_key));
  std::vector<uint32_t> slots;
  if (keys.lookup != nullptr) slots = SlotsOf(*keys.lookup, columns);
  if (keys.lookup == nullptr ||
      std::count(slots.begin(), slots.end(), keys.lookup->missing()) > 0) {
    keys.lookup = MakeLookup(columns);
    keys.lookup_id = NewRandomId();
    slots = SlotsOf(*keys.lookup, columns);
  }
  keys.all = std::make_shared<KeySet>(columns, keys.lookup);
  keys.occupied.assign(WordsFor(size_t{keys.lookup->missing()} + 1), 0);
  for (const uint32_t slot : slots) SetBit(keys.occupied.data(), slot);
  return OkStatus();
}

StatusOr<DimensionKeys> MakeKeys(const Snapshot& snapshot, const Table& dimension,
                                 const DimensionKeys* base) {
  if (dimension.live_rows() >= kNoRow / 2) {
    return OutOfRange("table ", QuoteName(dimension.schema.name),
                      " has too many rows to serve as a dimension");
  }
  STARBIT_ASSIGN_OR_RETURN(ImageSource source,
                           ImageSource::Of(snapshot, dimension, dimension.schema.primary_key));
  std::optional<RowsByPart> added;
  if (base != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(added, source.RowsAddedTo(base->source, snapshot, dimension));
  }
  DimensionKeys keys;
  bool is_complete = false;
  if (added) {
    keys = *base;
    STARBIT_ASSIGN_OR_RETURN(is_complete, HasSameKeys(snapshot, dimension, *added, *base));
  }
  if (!is_complete) STARBIT_RETURN_IF_ERROR(ReadAllKeys(snapshot, dimension, keys));
  keys.source = std::move(source);
  return keys;
}

}  // namespace

StatusOr<std::shared_ptr<const DimensionKeys>> DimensionKeys::Get(const Snapshot& snapshot,
                                                                  const Table& dimension) {
  return GetPiece<DimensionKeys>(
      snapshot.directory().objects, {dimension.content_id}, {dimension.id},
      [&](const DimensionKeys* base) { return MakeKeys(snapshot, dimension, base); });
}

size_t DimensionKeys::bytes() const { return lookup->bytes() + all->bytes() + 8 * occupied.size(); }

template <typename Visitor>
void DimensionAttribute::VisitCodes(Visitor&& visit) const {
  if (dictionary_->size() <= 1U << 8) return visit(uint8_t{});
  if (dictionary_->size() <= 1U << 16) return visit(uint16_t{});
  visit(uint32_t{});
}

void DimensionAttribute::CopyCodes(const DimensionAttribute& base, RowSpan renumbered,
                                   size_t slots) {
  // Work on a dictionary is kept by its address, so one without new values stays in use.
  const bool is_same = dictionary_->size() == renumbered.size() &&
                       std::is_sorted(renumbered.begin(), renumbered.end());
  if (is_same) dictionary_ = base.dictionary_;
  VisitCodes([&]<typename Code>(Code) {
    Code* codes = codes_.as<Code>();
    if (is_same) {
      std::copy_n(base.codes_.as<Code>(), slots, codes);
      return;
    }
    base.VisitCodes([&]<typename Old>(Old) {
      std::transform(base.codes_.as<Old>(), base.codes_.as<Old>() + slots, codes,
                     [&](Old code) { return static_cast<Code>(renumbered[code]); });
    });
  });
}

// Also gives NULL to every slot without a row.
void DimensionAttribute::SetCodes(RowSpan slots, const uint32_t* codes, const DimensionKeys& keys) {
  VisitCodes([&]<typename Code>(Code) {
    Code* by_slot = codes_.as<Code>();
    for (size_t i = 0; i < slots.size(); ++i) by_slot[slots[i]] = static_cast<Code>(codes[i]);
    const auto null_code = static_cast<Code>(dictionary_->size() - 1);
    for (size_t word = 0; word < keys.occupied.size(); ++word) {
      for (uint64_t vacant = ~keys.occupied[word]; vacant != 0; vacant &= vacant - 1) {
        by_slot[64 * word + std::countr_zero(vacant)] = null_code;
      }
    }
  });
}

StatusOr<DimensionAttribute> DimensionAttribute::Make(const Snapshot& snapshot,
                                                      const Table& dimension,
                                                      const DimensionKeys& keys, ColumnId column,
                                                      const DimensionAttribute* base) {
  DimensionAttribute made;
  made.lookup_id_ = keys.lookup_id;
  STARBIT_ASSIGN_OR_RETURN(made.source_, ImageSource::Of(snapshot, dimension, {&column, 1}));
  std::optional<RowsByPart> rows;
  if (base != nullptr && base->lookup_id_ == keys.lookup_id) {
    STARBIT_ASSIGN_OR_RETURN(rows, made.source_.RowsAddedTo(base->source_, snapshot, dimension));
  }
  std::vector<Vector> pieces;
  if (rows) {
    pieces.push_back(base->dictionary());
  } else {
    base = nullptr;
    STARBIT_ASSIGN_OR_RETURN(rows, AllLiveRows(snapshot, dimension));
  }
  for (const auto& [part, part_rows] : *rows) {
    STARBIT_ASSIGN_OR_RETURN(pieces.emplace_back(),
                             snapshot.ReadRows(dimension, *part, column, part_rows));
  }
  STARBIT_ASSIGN_OR_RETURN(const auto row_keys,
                           ReadColumns(snapshot, dimension, *rows, dimension.schema.primary_key));

  const Vector interned = Intern(dimension.schema.column(column).type, pieces);
  made.dictionary_ = interned.dictionary();
  const size_t slots = 64 * keys.occupied.size();
  made.VisitCodes([&]<typename Code>(Code) { made.codes_ = Buffer(slots * sizeof(Code)); });
  const size_t old_entries = base == nullptr ? 0 : base->dictionary().size();
  if (base != nullptr) made.CopyCodes(*base, {interned.codes(), old_entries}, slots);
  made.SetCodes(SlotsOf(*keys.lookup, row_keys), interned.codes() + old_entries, keys);
  return made;
}

StatusOr<std::shared_ptr<const DimensionAttribute>> DimensionAttribute::Get(
    const Snapshot& snapshot, const Table& dimension, const DimensionKeys& keys, ColumnId column) {
  return GetPiece<DimensionAttribute>(snapshot.directory().objects,
                                      {dimension.content_id, column, keys.lookup_id},
                                      {dimension.id, column}, [&](const DimensionAttribute* base) {
                                        return Make(snapshot, dimension, keys, column, base);
                                      });
}

StatusOr<std::shared_ptr<const DimensionAttribute>> DimensionAttribute::Get(
    const Snapshot& snapshot, const Table& dimension, ColumnId column) {
  STARBIT_ASSIGN_OR_RETURN(const auto keys, DimensionKeys::Get(snapshot, dimension));
  return Get(snapshot, dimension, *keys, column);
}

Vector DimensionAttribute::Gather(RowSpan slots) const {
  Vector result(dictionary_, slots.size());
  VisitCodes(
      [&]<typename Code>(Code) { GatherCodes(codes_.as<Code>(), slots, result.mutable_codes()); });
  return result;
}

StatusOr<ReachedAttribute> FollowPath(const Snapshot& snapshot, const IndexSchema& index,
                                      std::vector<Vector> foreign_key) {
  std::vector<Vector> values = std::move(foreign_key);
  const auto rows = static_cast<uint32_t>(values[0].size());
  const Buffer slot_memory(rows * sizeof(uint32_t));
  const RowSpan slots(slot_memory.as<uint32_t>(), rows);
  std::shared_ptr<const DimensionKeys> keys;
  // A row that misses at one hop has a NULL key for the next, and so misses at the last.
  for (size_t hop = 0; hop < index.path.size(); ++hop) {
    const Table& dimension = snapshot.manifest().table(index.path[hop].dimension);
    STARBIT_ASSIGN_OR_RETURN(keys, DimensionKeys::Get(snapshot, dimension));
    keys->lookup->Find(values, slot_memory.as<uint32_t>());
    values.clear();
    for (const ColumnId column : index.ColumnsNeededAt(hop)) {
      STARBIT_ASSIGN_OR_RETURN(const auto attribute,
                               DimensionAttribute::Get(snapshot, dimension, *keys, column));
      values.push_back(attribute->Gather(slots));
    }
  }
  ReachedAttribute reached{std::move(values[0])};
  const uint32_t* codes = reached.values.codes();
  const size_t null_code = reached.values.dictionary()->size() - 1;
  for (uint32_t row = 0; row < rows; ++row) {
    if (codes[row] == null_code && !keys->HasRow(slots[row])) reached.unmatched.push_back(row);
  }
  return reached;
}

}  // namespace starbit
