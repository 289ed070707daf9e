#include "joinindex/table_diff.h"

#include <algorithm>
#include <array>
#include <iterator>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "index/key_lookup.h"

namespace starbit {
namespace {

// Flags each row of `now` that differs from the row of `earlier` that `pairs` gives it.
void FlagDifferences(const Vector& earlier, const Vector& now, RowSpan pairs,
                     std::vector<uint8_t>& differs) {
  VisitRepresentation(now.type(), [&]<typename T>(T) {
    for (size_t row = 0; row < pairs.size(); ++row) {
      const uint32_t old = pairs[row];
      if (old == kNoRow) continue;
      differs[row] |= earlier.IsNull(old) || now.IsNull(row)
                          ? earlier.IsNull(old) != now.IsNull(row)
                          : CompareScalars(earlier.data<T>()[old], now.data<T>()[row]) != 0;
    }
  });
}

}  // namespace

StatusOr<std::vector<Vector>> ReadColumns(const Snapshot& snapshot, const Table& table,
                                          const RowsByPart& rows, std::span<const ColumnId> columns,
                                          const Cancellation& cancellation) {
  std::vector<Vector> result;
  for (const ColumnId column : columns) {
    std::vector<Vector> pieces;
    for (const auto& [part, part_rows] : rows) {
      STARBIT_ASSIGN_OR_RETURN(pieces.emplace_back(),
                               snapshot.ReadRows(table, *part, column, part_rows, cancellation));
    }
    result.push_back(Concatenate(table.schema.column(column).type, pieces));
  }
  return result;
}

StatusOr<std::vector<uint32_t>> NewlyDeletedRows(const Snapshot& snapshot, const Part& earlier,
                                                 const Part& now) {
  std::vector<uint32_t> rows;
  if (earlier.deleted_rows == now.deleted_rows) return rows;
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> before, snapshot.DeletedRows(earlier));
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> after, snapshot.DeletedRows(now));
  std::set_difference(after.begin(), after.end(), before.begin(), before.end(),
                      std::back_inserter(rows));
  return rows;
}

uint64_t TableDiff::CountRows(const Table& before, const Table& after) {
  absl::flat_hash_set<uint64_t> earlier;
  for (const Part& part : before.parts) earlier.insert(part.file.name.id);
  uint64_t kept = 0;
  for (const Part& part : after.parts)
    kept += earlier.contains(part.file.name.id) ? part.live_rows() : 0;
  return before.live_rows() + after.live_rows() - 2 * kept;
}

StatusOr<TableDiff> TableDiff::Compute(const Snapshot& before, const Snapshot& after, TableId table,
                                       const Cancellation& cancellation) {
  TableDiff diff(after, after.manifest().table(table), cancellation);
  absl::flat_hash_map<uint64_t, const Part*> unseen;
  for (const Part& part : diff.table_->parts) unseen[part.file.name.id] = &part;
  for (const Part& part : before.manifest().table(table).parts) {
    const auto kept = unseen.extract(part.file.name.id);
    STARBIT_ASSIGN_OR_RETURN(
        std::vector<uint32_t> rows,
        kept.empty() ? before.LiveRows(part) : NewlyDeletedRows(after, part, *kept.mapped()));
    if (!rows.empty()) diff.removed_.emplace_back(&part, std::move(rows));
  }
  for (const Part& part : diff.table_->parts) {
    if (!unseen.contains(part.file.name.id)) continue;
    STARBIT_ASSIGN_OR_RETURN(std::vector<uint32_t> rows, after.LiveRows(part));
    diff.added_.emplace_back(&part, std::move(rows));
  }
  STARBIT_RETURN_IF_ERROR(diff.PairByKey());
  return diff;
}

Status TableDiff::PairByKey() {
  const std::vector<ColumnId>& key = table_->schema.primary_key;
  STARBIT_ASSIGN_OR_RETURN(removed_keys_, Read(removed_, key));
  STARBIT_ASSIGN_OR_RETURN(added_keys_, Read(added_, key));
  std::vector<uint32_t> slots(removed_keys_[0].size());
  STARBIT_ASSIGN_OR_RETURN(const KeyLookup lookup,
                           KeyLookup::Of(removed_keys_, slots.data(), *cancellation_));
  std::vector<uint32_t> row_of_slot(size_t{lookup.missing()} + 1, kNoRow);
  for (uint32_t row = 0; row < slots.size(); ++row) row_of_slot[slots[row]] = row;

  replaced_.resize(added_keys_[0].size());
  STARBIT_RETURN_IF_ERROR(lookup.Find(added_keys_, replaced_.data(), *cancellation_));
  for (uint32_t& slot : replaced_) slot = std::exchange(row_of_slot[slot], kNoRow);
  for (uint32_t row = 0; row < slots.size(); ++row) {
    if (row_of_slot[slots[row]] != kNoRow) vanished_.push_back(row);
  }
  return OkStatus();
}

StatusOr<std::vector<Vector>> TableDiff::KeysWithChangesIn(
    std::span<const ColumnId> columns) const {
  std::vector<uint8_t> differs(replaced_.size());
  if (vanished_.size() < removed_keys_[0].size()) {
    STARBIT_ASSIGN_OR_RETURN(const auto earlier, Read(removed_, columns));
    STARBIT_ASSIGN_OR_RETURN(const auto now, Read(added_, columns));
    for (size_t i = 0; i < columns.size(); ++i) {
      STARBIT_RETURN_IF_ERROR(cancellation_->Check());
      FlagDifferences(earlier[i], now[i], replaced_, differs);
    }
  }
  std::vector<uint32_t> changed;
  for (uint32_t row = 0; row < replaced_.size(); ++row) {
    if (replaced_[row] == kNoRow || differs[row] != 0) changed.push_back(row);
  }
  std::vector<Vector> keys;
  for (size_t i = 0; i < added_keys_.size(); ++i) {
    const std::array pieces = {added_keys_[i].Take(changed), removed_keys_[i].Take(vanished_)};
    keys.push_back(Concatenate(added_keys_[i].type(), pieces));
  }
  return keys;
}

}  // namespace starbit
