#include "table/foreign_keys.h"

#include <algorithm>
#include <mutex>

#include "index/key_search.h"
#include "joinindex/table_diff.h"

namespace starbit {
namespace {

using VisitKeys = absl::FunctionRef<Status(std::span<const Vector> keys)>;

// Visits the keys of some rows of a part, or with none of all its live rows, as many at a time as
// fit the memory limit.
Status ForEachKeySlice(const KeyCheck& check, const Table& table, const Part& part,
                       std::vector<uint32_t> rows, std::span<const ColumnId> key, VisitKeys visit) {
  const auto& [snapshot, work, may_hash] = check;
  if (rows.empty()) {
    STARBIT_ASSIGN_OR_RETURN(rows, snapshot.LiveRows(part));
  }
  STARBIT_ASSIGN_OR_RETURN(const auto readers, snapshot.OpenColumns(table, part, key));
  uint64_t row_bytes = 64;  // For the hash table, which also copies the key.
  for (const ColumnReaderPtr& reader : readers) row_bytes += 2 * reader->directory().RowBytes();
  const size_t step = std::min(rows.size(), work.memory.RoomForSlices() / 2 / row_bytes + 1);
  MemoryReservation memory(work.memory, "a check of a foreign key");
  STARBIT_RETURN_IF_ERROR(memory.Grow(step * row_bytes));
  for (size_t first = 0; first < rows.size(); first += step) {
    const RowSpan slice = RowSpan(rows).subspan(first, std::min(step, rows.size() - first));
    std::vector<Vector> keys;
    for (const ColumnId column : key) {
      STARBIT_ASSIGN_OR_RETURN(keys.emplace_back(),
                               snapshot.ReadRows(table, part, column, slice, work.cancellation));
    }
    STARBIT_RETURN_IF_ERROR(visit(keys));
  }
  return OkStatus();
}

// The rows of `values` that have no NULL and are not the `key` of a live row of `parent`.
StatusOr<std::vector<uint32_t>> FindAbsentKeys(const KeyCheck& check, const Table& parent,
                                               std::span<const ColumnId> key,
                                               std::span<const Vector> values) {
  const Cancellation& cancellation = check.work.cancellation;
  std::vector<uint32_t> slots;
  STARBIT_ASSIGN_OR_RETURN(const auto keys, KeySet::Hashed(values, slots, cancellation));
  std::vector<uint8_t> is_present(size_t{keys->lookup().missing()} + 1);
  is_present.back() = 1;
  std::mutex mutex;
  const auto note = [&](size_t part, RowSpan rows) -> Status {
    STARBIT_ASSIGN_OR_RETURN(
        const auto found,
        ReadColumns(check.snapshot, parent, {{&parent.parts[part], {rows.begin(), rows.end()}}},
                    key, cancellation));
    std::vector<uint32_t> found_slots(rows.size());
    STARBIT_RETURN_IF_ERROR(keys->lookup().Find(found, found_slots.data(), cancellation));
    const std::lock_guard lock(mutex);
    for (const uint32_t slot : found_slots) is_present[slot] = 1;
    return OkStatus();
  };
  if (keys->size() > 0) {
    STARBIT_RETURN_IF_ERROR(FindUniqueKeys(check.snapshot, parent,
                                           {parent.parts.size(), key, *keys, check.may_hash},
                                           check.work, note));
  }
  std::vector<uint32_t> absent;
  for (uint32_t row = 0; row < slots.size(); ++row) {
    if (is_present[slots[row]] == 0) absent.push_back(row);
  }
  return absent;
}

Status RequireNoChildren(const KeyCheck& check, Reference reference, const Table& parent,
                         const KeySet& lost) {
  const Table& child = *reference.child;
  const std::vector<ColumnId>& columns = reference.key->columns;
  const Cancellation& cancellation = check.work.cancellation;
  return check.work.ParallelFor(child.parts.size(), [&](size_t position, size_t) -> Status {
    const Part& part = child.parts[position];
    STARBIT_ASSIGN_OR_RETURN(const auto rows, FindRowsWithKeys(check.snapshot, child, part, columns,
                                                               lost, {}, cancellation));
    if (rows.empty()) return OkStatus();
    STARBIT_ASSIGN_OR_RETURN(
        const auto values,
        ReadColumns(check.snapshot, child, {{&part, {rows[0]}}}, columns, cancellation));
    return ConstraintViolation(
        StrCat("table ", parent.schema.SqlName(), " would lose the key ",
               DescribeKey(parent.schema, reference.key->parent_key, values, 0),
               ", to which a foreign key of table ", child.schema.SqlName(), " still refers"));
  });
}

}  // namespace

std::vector<Reference> ReferencesTo(const Manifest& manifest, TableId parent) {
  std::vector<Reference> references;
  for (const Table& child : manifest.tables) {
    for (const ForeignKey& key : child.schema.foreign_keys) {
      if (key.ParentOf(child.id) == parent) references.push_back({&child, &key});
    }
  }
  return references;
}

Status RequireParents(const KeyCheck& check, const Manifest& manifest, Reference reference,
                      size_t first_part) {
  const Table& child = *reference.child;
  const ForeignKey& key = *reference.key;
  if (!key.is_enforced) return OkStatus();
  const Table& parent = manifest.table(key.ParentOf(child.id));
  const auto require = [&](std::span<const Vector> values) -> Status {
    STARBIT_ASSIGN_OR_RETURN(const auto absent,
                             FindAbsentKeys(check, parent, key.parent_key, values));
    if (absent.empty()) return OkStatus();
    return ConstraintViolation(
        StrCat("the foreign key ", DescribeKey(child.schema, key.columns, values, absent[0]),
               " of table ", child.schema.SqlName(), " is not in table ", parent.schema.SqlName()));
  };
  for (size_t part = first_part; part < child.parts.size(); ++part) {
    STARBIT_RETURN_IF_ERROR(
        ForEachKeySlice(check, child, child.parts[part], {}, key.columns, require));
  }
  return OkStatus();
}

Status RequireNoOrphans(const KeyCheck& check, const Manifest& manifest, const Table& parent,
                        const RemovedRows& removed) {
  for (const Reference reference : ReferencesTo(manifest, parent.id)) {
    if (!reference.key->is_enforced || reference.child->parts.empty()) continue;
    const std::vector<ColumnId>& key = reference.key->parent_key;
    const auto require = [&](std::span<const Vector> values) -> Status {
      STARBIT_ASSIGN_OR_RETURN(const auto absent, FindAbsentKeys(check, parent, key, values));
      if (absent.empty()) return OkStatus();
      std::vector<Vector> lost;
      for (const Vector& column : values) lost.push_back(column.Take(absent).Flatten());
      return RequireNoChildren(check, reference, parent, KeySet(lost));
    };
    for (const auto& [part, rows] : removed)
      STARBIT_RETURN_IF_ERROR(ForEachKeySlice(check, parent, part, rows, key, require));
  }
  return OkStatus();
}

}  // namespace starbit
