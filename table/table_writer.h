#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "table/constraints.h"
#include "table/edit.h"
#include "table/foreign_keys.h"
#include "table/row_buffer.h"

namespace starbit {

// Changes the rows of one table within one statement, in bounded memory. Removals refer to the rows
// as they were before the statement, and keys are checked at the end, so calls may come in any
// order. Nothing is whole until Finish has succeeded.
class TableWriter {
 public:
  enum class OnDuplicateKey : uint8_t { kFail, kReplace };

  TableWriter(Edit& edit, TableId table, OnDuplicateKey on_duplicate = OnDuplicateKey::kFail);

  // `rows` has all of the table's columns, in order and of exactly their types.
  Status Append(const Chunk& rows);

  // A locator is a part's position times 2^32 plus a live row. Returns false if any row has been
  // given twice.
  bool Delete(const Vector& locators);
  // These return the number of rows that go.
  uint64_t DeleteAll();
  uint64_t DeletePartition(const Value& partition);
  // After the last Append: removes the stored rows of the partitions that have new ones.
  Status DeletePartitionsOfNewRows();
  // DeleteAll for a table with a new definition, which its join indexes follow even if it is empty.
  void StartAnew();

  // Writes what is left, checks the keys, and logs the change for the join indexes that need it.
  Status Finish();
  // After that, whether a new row has taken the place of a stored one with its key.
  bool has_replaced_rows() const { return replaced_rows_; }

 private:
  KeyCheck key_check() const { return {edit_.before, edit_.work, edit_.may_hash_keys}; }
  Status Flush();
  Status ApplyDeletions(Table& table);
  Status DeleteReplacedRows(Table& table, size_t& first_new_part);
  Status CheckKeys(const Table& table, size_t first_new_part) const;

  Edit& edit_;
  const Table before_;  // A copy, since the statement itself may have made the table.
  const OnDuplicateKey on_duplicate_;
  RowBuffer buffer_;
  MemoryReservation buffer_memory_;
  std::vector<Part> new_parts_;
  // By the position of a part of `before_`.
  std::map<size_t, std::vector<uint64_t>> deleted_bits_;
  std::vector<size_t> dropped_;
  std::optional<RemovedRows> removed_;  // Only if a foreign key refers to the table.
  bool removes_rows_ = false;
  bool replaced_rows_ = false;
};

}  // namespace starbit
