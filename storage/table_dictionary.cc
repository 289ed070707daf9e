#include "storage/table_dictionary.h"

#include <algorithm>
#include <array>
#include <mutex>

#include <absl/container/flat_hash_map.h>

#include "compute/hash/key_table.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

// A part this small often has no dictionary only because its values have had no room to repeat.
constexpr uint32_t kMostRowsWithOwnCodes = 65536;
constexpr size_t kBytesPerSharedEntry = 128;

const std::shared_ptr<const Vector>& DictionaryOf(const ColumnReader& column) {
  static const std::shared_ptr<const Vector> kNone;
  return column.directory().ordinals ? column.directory().ordinals->dictionary() : kNone;
}

// None if the part cannot take part.
size_t EntriesOfPart(const PartColumn& column) {
  if (const auto& dictionary = DictionaryOf(*column.reader)) return dictionary->size();
  return column.part->rows <= kMostRowsWithOwnCodes ? column.part->rows : 0;
}

class TableDictionary {
 public:
  struct Known {
    size_t entries;
    std::shared_ptr<const std::vector<uint32_t>> codes;
  };

  // A column that was added after the part was written shows a default, which its file does not
  // determine. It has so few entries that they are not worth keeping.
  const Known* Find(const PartColumn& column) const {
    const auto found = parts_.find(column.part->file.name.id);
    return found != parts_.end() && EntriesOfPart(column) > 2 ? &found->second : nullptr;
  }

  StatusOr<const Known*> Add(const PartColumn& column, const WorkContext& work) {
    const std::shared_ptr<const Vector>& own = DictionaryOf(*column.reader);
    STARBIT_ASSIGN_OR_RETURN(const Vector entries,
                             own != nullptr ? *own : column.reader->ReadAll());
    std::vector<uint32_t> codes(entries.size());
    for (size_t first = 0; first < codes.size(); first += 8 * kChunkRows) {
      STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
      const Vector some = entries.Slice(first, std::min(8 * kChunkRows, codes.size() - first));
      values_.Insert({&some, 1}, &codes[first]);
    }
    const bool are_same =
        own != nullptr && codes.back() == codes.size() - 1 && std::ranges::is_sorted(codes);
    Known& known = parts_[column.part->file.name.id] = {codes.size()};
    if (!are_same) known.codes = std::make_shared<const std::vector<uint32_t>>(std::move(codes));
    return &known;
  }

  void ForgetOthersThan(const Table& table) {
    absl::flat_hash_map<uint64_t, Known> live;
    size_t entries = 0;
    for (const Part& part : table.parts) {
      const auto found = parts_.find(part.file.name.id);
      if (found != parts_.end()) entries += live.insert(*found).first->second.entries;
    }
    parts_ = std::move(live);
    if (values_.size() > 2 * entries + 64) *this = TableDictionary();
  }

  // Work on a dictionary is kept by its address, so one without new values stays in use.
  const std::shared_ptr<const Vector>& Entries() {
    if (entries_ != nullptr && entries_->size() == values_.size()) return entries_;
    uint32_t null = 0;
    values_.Insert(std::array{Vector::Repeat(Value::Null(TypeId::kVarchar), 1)}, &null);
    Vector entries = values_.Keys(0, values_.size())[0];
    entries.set_traits({.unique = true, .only_null = null});
    return entries_ = std::make_shared<const Vector>(std::move(entries));
  }

  size_t bytes() const {
    size_t bytes = values_.bytes();
    for (const auto& [file, known] : parts_) bytes += 64 + (known.codes ? 4 * known.entries : 0);
    return bytes;
  }

 private:
  KeyTable values_{{TypeId::kVarchar}};
  absl::flat_hash_map<uint64_t, Known> parts_;  // By the id of their file.
  std::shared_ptr<const Vector> entries_;
};

struct GuardedDictionary {
  struct State {
    std::mutex mutex;
    TableDictionary dictionary;
  };

  static size_t bytes() { return sizeof(State); }

  std::unique_ptr<State> state = std::make_unique<State>();
};

}  // namespace

StatusOr<Vector> PartCodes::Read(const ColumnReader& column, const RowRuns& rows) const {
  if (dictionary == nullptr) return column.Read(rows);
  Vector own;
  RowSpan positions = rows.rows();
  if (DictionaryOf(column) != nullptr) {
    STARBIT_ASSIGN_OR_RETURN(own, column.Read(rows));
    if (codes == nullptr) return own.WithDictionary(dictionary);
    positions = {own.codes(), own.size()};
  }
  Vector shared(dictionary, positions.size());
  GatherCodes(codes->data(), positions, shared.mutable_codes());
  return shared;
}

StatusOr<std::vector<PartCodes>> ShareDictionary(const Snapshot& snapshot, const Table& table,
                                                 ColumnId column, std::span<const PartColumn> parts,
                                                 uint64_t most_new_entries,
                                                 const WorkContext& work) {
  std::vector<PartCodes> shared;
  if (std::ranges::none_of(
          parts, [](const PartColumn& part) { return DictionaryOf(*part.reader) != nullptr; })) {
    return shared;
  }
  ObjectCache& cache = snapshot.directory().objects;
  const ObjectCache::Key key = {table.id, column};
  STARBIT_ASSIGN_OR_RETURN(const auto guarded, cache.Get<GuardedDictionary>(key, [] {
    return StatusOr<GuardedDictionary>(GuardedDictionary());
  }));
  const std::lock_guard lock(guarded->state->mutex);
  TableDictionary& dictionary = guarded->state->dictionary;
  const auto count_new_entries = [&] {
    uint64_t entries = 0;
    for (const PartColumn& part : parts)
      entries += dictionary.Find(part) != nullptr ? 0 : EntriesOfPart(part);
    return entries;
  };
  if (count_new_entries() > 2 * parts.size()) dictionary.ForgetOthersThan(table);
  const uint64_t new_entries = count_new_entries();
  MemoryReservation memory(work.memory, "a table's dictionary");
  if (new_entries >
          std::min(most_new_entries, work.memory.free_bytes() / 4 / kBytesPerSharedEntry) ||
      !memory.Resize(new_entries * kBytesPerSharedEntry).ok()) {
    return shared;
  }

  for (const PartColumn& part : parts) {
    const TableDictionary::Known* known = dictionary.Find(part);
    if (known == nullptr && EntriesOfPart(part) > 0) {
      STARBIT_ASSIGN_OR_RETURN(known, dictionary.Add(part, work));
    }
    shared.push_back({.codes = known != nullptr ? known->codes : nullptr});
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    if (EntriesOfPart(parts[i]) > 0) shared[i].dictionary = dictionary.Entries();
  }
  if (new_entries > 0) cache.Resize<GuardedDictionary>(key, dictionary.bytes());
  return shared;
}

}  // namespace starbit
