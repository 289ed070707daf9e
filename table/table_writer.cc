#include "table/table_writer.h"

#include <algorithm>
#include <numeric>

#include "compute/kernels/bitset.h"
#include "joinindex/build_indexes.h"
#include "joinindex/change_log.h"
#include "table/merge_policy.h"
#include "table/part_writer.h"

namespace starbit {

TableWriter::TableWriter(Edit& edit, TableId table, OnDuplicateKey on_duplicate)
    : edit_(edit),
      before_(edit.after.table(table)),
      on_duplicate_(before_.schema.primary_key.empty() ? OnDuplicateKey::kFail : on_duplicate),
      buffer_(before_.schema),
      buffer_memory_(edit.work.memory, "the rows being written") {}

Status TableWriter::Append(const Chunk& rows) {
  STARBIT_RETURN_IF_ERROR(CheckRows(before_.schema, rows));
  const size_t max_rows = edit_.before.directory().options.max_part_rows;
  const uint64_t max_bytes = MaxPartBytes(edit_.work.memory);
  const uint64_t scratch_bytes = ScratchBytesPerRow(before_.schema);
  for (size_t done = 0; done < rows.rows;) {
    Chunk piece = rows.Slice(done, std::min(rows.rows - done, max_rows - buffer_.rows()));
    done += piece.rows;
    const bool fits =
        buffer_memory_.Grow(piece.bytes() + piece.columns.size() * sizeof(Vector)).ok();
    buffer_.Add(std::move(piece));
    const uint64_t peak_bytes = buffer_memory_.bytes() + buffer_.rows() * scratch_bytes;
    if (!fits || buffer_.rows() == max_rows || buffer_memory_.bytes() >= max_bytes ||
        peak_bytes >= edit_.work.memory.limit_bytes() / 4 * 3) {
      STARBIT_RETURN_IF_ERROR(Flush());
    }
  }
  return OkStatus();
}

Status TableWriter::Flush() {
  if (buffer_.rows() == 0) return OkStatus();
  const WorkContext& work = edit_.work;
  if (on_duplicate_ == OnDuplicateKey::kReplace) {
    STARBIT_RETURN_IF_ERROR(buffer_.KeepLastOfEachKey(work.cancellation));
  }
  const size_t first_part = new_parts_.size();
  STARBIT_RETURN_IF_ERROR(
      buffer_.TakePartitions(work, [&](const Value& partition, const RowBuffer& rows) -> Status {
        const auto source = [&](const ColumnSchema& column) -> StatusOr<std::vector<Vector>> {
          return rows.Pieces(column.id);
        };
        STARBIT_ASSIGN_OR_RETURN(
            WrittenPart written,
            WritePart(edit_.before, before_, rows.rows(), rows.Shape(), source, edit_.files, work));
        written.part.partition = partition;
        edit_.rows_written += rows.rows();
        new_parts_.push_back(std::move(written.part));
        return OkStatus();
      }));
  STARBIT_RETURN_IF_ERROR(buffer_memory_.Resize(0));
  // A table that is its own dimension is indexed as it was, and the log makes up the difference.
  return BuildIndexes(edit_.before, before_, std::span(new_parts_).subspan(first_part),
                      before_.indexes, edit_.files, work);
}

bool TableWriter::Delete(const Vector& locators) {
  const Vector flat = locators.Flatten();
  bool are_new = true;
  auto part = deleted_bits_.end();
  for (const uint64_t locator : std::span(flat.data<uint64_t>(), flat.size())) {
    if (part == deleted_bits_.end() || part->first != locator >> 32) {
      part = deleted_bits_.try_emplace(locator >> 32).first;
    }
    std::vector<uint64_t>& bits = part->second;
    if (bits.empty()) bits.resize(WordsFor(before_.parts[locator >> 32].rows));
    are_new &= !TestBit(bits.data(), static_cast<uint32_t>(locator));
    SetBit(bits.data(), static_cast<uint32_t>(locator));
    removes_rows_ = true;
  }
  return are_new;
}

uint64_t TableWriter::DeleteAll() {
  dropped_.resize(before_.parts.size());
  std::iota(dropped_.begin(), dropped_.end(), 0);
  removes_rows_ |= !dropped_.empty();
  return before_.live_rows();
}

void TableWriter::StartAnew() {
  DeleteAll();
  removes_rows_ = true;
}

uint64_t TableWriter::DeletePartition(const Value& partition) {
  uint64_t rows = 0;
  for (size_t i = 0; i < before_.parts.size(); ++i) {
    if (CompareValues(before_.parts[i].partition, partition) != 0) continue;
    dropped_.push_back(i);
    removes_rows_ = true;
    rows += before_.parts[i].live_rows();
  }
  return rows;
}

Status TableWriter::DeletePartitionsOfNewRows() {
  STARBIT_RETURN_IF_ERROR(Flush());
  const auto precedes = [](const Value& a, const Value& b) { return CompareValues(a, b) < 0; };
  std::vector<Value> partitions;
  for (const Part& part : new_parts_) partitions.push_back(part.partition);
  std::ranges::sort(partitions, precedes);
  for (size_t i = 0; i < before_.parts.size(); ++i) {
    if (std::ranges::binary_search(partitions, before_.parts[i].partition, precedes))
      dropped_.push_back(i);
  }
  removes_rows_ |= !dropped_.empty();
  return OkStatus();
}

Status TableWriter::ApplyDeletions(Table& table) {
  for (const size_t i : dropped_) {
    deleted_bits_.erase(i);
    if (removed_) removed_->push_back({table.parts[i], {}});
    table.parts.Mutable(i).deleted_rows = table.parts[i].rows;
  }
  for (const auto& [i, bits] : deleted_bits_) {
    STARBIT_RETURN_IF_ERROR(edit_.work.cancellation.Check());
    const Buffer rows(CountBits(bits.data(), bits.size()) * sizeof(uint32_t));
    const size_t count = BitsToRows(bits.data(), bits.size(), 0, rows.as<uint32_t>());
    if (removed_)
      removed_->push_back({table.parts[i], {rows.as<uint32_t>(), rows.as<uint32_t>() + count}});
    STARBIT_RETURN_IF_ERROR(DeleteRows(edit_.before, table.parts.Mutable(i),
                                       {rows.as<uint32_t>(), count}, edit_.files));
  }
  if (removes_rows_) DropEmptyParts(table);
  return OkStatus();
}

Status TableWriter::DeleteReplacedRows(Table& table, size_t& first_new_part) {
  STARBIT_ASSIGN_OR_RETURN(const auto replaced,
                           FindReplacedRows(key_check(), table, first_new_part));
  size_t emptied = 0;
  for (const auto& [i, rows] : replaced) {
    replaced_rows_ |= i < first_new_part;
    if (removed_ && i < first_new_part) removed_->emplace_back(table.parts[i], rows);
    STARBIT_RETURN_IF_ERROR(DeleteRows(edit_.before, table.parts.Mutable(i), rows, edit_.files));
    if (i < first_new_part && table.parts[i].live_rows() == 0) ++emptied;
  }
  first_new_part -= emptied;
  if (!replaced.empty()) DropEmptyParts(table);
  return OkStatus();
}

Status TableWriter::Finish() {
  STARBIT_RETURN_IF_ERROR(Flush());
  if (new_parts_.empty() && !removes_rows_) return OkStatus();
  if (new_parts_.empty() || !dropped_.empty()) {
    edit_.removed_from.insert(before_.id);
  }
  if ((removes_rows_ || on_duplicate_ == OnDuplicateKey::kReplace) &&
      !ReferencesTo(edit_.after, before_.id).empty()) {
    removed_.emplace();
  }
  Table& table = edit_.Modify(before_.id);
  STARBIT_RETURN_IF_ERROR(ApplyDeletions(table));

  size_t first_new_part = table.parts.size();
  table.parts.Insert(first_new_part, new_parts_);
  if (on_duplicate_ == OnDuplicateKey::kReplace)
    STARBIT_RETURN_IF_ERROR(DeleteReplacedRows(table, first_new_part));
  STARBIT_RETURN_IF_ERROR(CheckKeys(table, first_new_part));
  return LogChanges(edit_.before, edit_.after, table.id, edit_.files, edit_.work);
}

Status TableWriter::CheckKeys(const Table& table, size_t first_new_part) const {
  const TableSchema& schema = table.schema;
  if (on_duplicate_ == OnDuplicateKey::kFail && !schema.primary_key.empty())
    STARBIT_RETURN_IF_ERROR(CheckUnique(key_check(), table, first_new_part, schema.primary_key));
  for (const std::vector<ColumnId>& key : schema.unique_keys)
    STARBIT_RETURN_IF_ERROR(CheckUnique(key_check(), table, first_new_part, key));
  for (const ForeignKey& key : schema.foreign_keys)
    STARBIT_RETURN_IF_ERROR(
        RequireParents(key_check(), edit_.after, {&table, &key}, first_new_part));
  return removed_ ? RequireNoOrphans(key_check(), edit_.after, table, *removed_) : OkStatus();
}

}  // namespace starbit
