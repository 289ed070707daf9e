#include "table/constraints.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <optional>
#include <string>

#include "compute/eval/evaluator.h"
#include "compute/expr/expr_builder.h"
#include "compute/kernels/bitset.h"
#include "compute/text/text.h"
#include "compute/text/utf8.h"
#include "index/key_search.h"
#include "joinindex/table_diff.h"
#include "starbit/status.h"

namespace starbit {
namespace {

std::string DescribeRow(std::span<const Vector> columns, size_t row) {
  constexpr size_t kMostShownCharacters = 200;
  std::string text;
  for (const Vector& column : columns) {
    const std::string value = ToSqlLiteral(column.Get(row));
    const size_t shown = PrefixBytes(value, kMostShownCharacters);
    text +=
        StrCat(text.empty() ? "" : ", ", value.substr(0, shown), shown < value.size() ? "..." : "");
  }
  return StrCat("(", text, ")");
}

Status DuplicateKey(const TableSchema& schema, std::span<const ColumnId> key,
                    std::span<const Vector> values, size_t row) {
  const bool is_primary =
      std::equal(key.begin(), key.end(), schema.primary_key.begin(), schema.primary_key.end());
  return ConstraintViolation(StrCat("duplicate ", is_primary ? "primary" : "unique", " key ",
                                    DescribeKey(schema, key, values, row), " in table ",
                                    schema.SqlName()));
}

// The keys of the live rows of consecutive slices of parts.
struct KeyBatch {
  struct Slice {
    size_t part;
    RowSlice rows;
  };

  std::vector<Slice> slices;
  uint64_t bytes = 0;
  std::vector<Vector> values;
  std::vector<uint32_t> slots;
  std::unique_ptr<const KeySet> keys;
};

// Large parts are cut to fit the memory limit. Small ones are joined, or each would be compared
// with each.
StatusOr<std::vector<KeyBatch>> CutIntoBatches(const Snapshot& snapshot, const Table& table,
                                               size_t first_part, std::span<const ColumnId> key,
                                               const WorkContext& work) {
  constexpr uint64_t kMostJoinedBytes = uint64_t{64} << 20;
  // A key is in a vector and in a hash table.
  const SliceSize size{work.memory.RoomForSlices(), 2, 64};
  std::vector<KeyBatch> batches;
  for (size_t part = first_part; part < table.parts.size(); ++part) {
    STARBIT_ASSIGN_OR_RETURN(const auto readers,
                             snapshot.OpenColumns(table, table.parts[part], key));
    uint64_t row_bytes = size.extra_row_bytes;
    for (const ColumnReaderPtr& reader : readers)
      row_bytes += size.copies * reader->directory().RowBytes();
    for (const RowSlice rows : CutIntoSlices(readers, size)) {
      const uint64_t bytes = rows.size() * row_bytes;
      if (batches.empty() ||
          batches.back().bytes + bytes > std::min(size.bytes, kMostJoinedBytes)) {
        batches.emplace_back();
      }
      batches.back().slices.push_back({part, rows});
      batches.back().bytes += bytes;
    }
  }
  return batches;
}

// Hashes the keys of the parts from `first_part` on, and visits them in parallel.
Status ForEachKeyBatch(const Snapshot& snapshot, const Table& table, size_t first_part,
                       std::span<const ColumnId> key, const WorkContext& work,
                       absl::FunctionRef<Status(const KeyBatch&)> visit) {
  STARBIT_ASSIGN_OR_RETURN(auto batches, CutIntoBatches(snapshot, table, first_part, key, work));
  uint64_t most_bytes = 0;
  for (const KeyBatch& batch : batches) most_bytes = std::max(most_bytes, batch.bytes);
  return work.ParallelForWithin(
      batches.size(), most_bytes, [&](size_t task, WorkContext::Share&) -> Status {
        KeyBatch batch = std::move(batches[task]);
        for (const ColumnId column : key) {
          std::vector<Vector> pieces;
          for (const auto& [part, rows] : batch.slices) {
            STARBIT_ASSIGN_OR_RETURN(
                pieces.emplace_back(),
                snapshot.ReadLive(table, table.parts[part], column, rows, work.cancellation));
          }
          batch.values.push_back(pieces.size() == 1 ? pieces[0]
                                                    : Concatenate(pieces[0].type(), pieces));
        }
        STARBIT_ASSIGN_OR_RETURN(batch.keys,
                                 KeySet::Hashed(batch.values, batch.slots, work.cancellation));
        return visit(batch);
      });
}

using VisitRows = absl::FunctionRef<Status(size_t part, RowSpan rows)>;

// Visits, in parallel, each part's live rows that come before the batch and have one of its keys.
Status FindEarlierRows(const KeyCheck& check, const Table& table, std::span<const ColumnId> key,
                       const KeyBatch& batch, VisitRows visit) {
  const auto& [snapshot, work, may_hash] = check;
  const auto [first_part, first_rows] = batch.slices[0];
  if (first_rows.begin > 0) {
    STARBIT_ASSIGN_OR_RETURN(
        const std::vector<uint32_t> rows,
        FindRowsWithKeys(snapshot, table, table.parts[first_part], key, *batch.keys,
                         {.end = first_rows.begin}, work.cancellation));
    if (!rows.empty()) STARBIT_RETURN_IF_ERROR(visit(first_part, rows));
  }
  return FindUniqueKeys(snapshot, table, {first_part, key, *batch.keys, may_hash}, work, visit);
}

// Visits the rows of each slice whose key comes again later in the batch.
Status FindRepeatedRows(const Snapshot& snapshot, const Table& table, const KeyBatch& batch,
                        VisitRows visit) {
  if (batch.slices.size() == 1) return OkStatus();
  std::vector<uint32_t> last(size_t{batch.keys->lookup().missing()} + 1);
  for (uint32_t i = 0; i < batch.slots.size(); ++i) last[batch.slots[i]] = i;
  for (uint32_t i = 0; const auto& [part, slice] : batch.slices) {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> live,
                             snapshot.LiveRows(table.parts[part], slice));
    std::vector<uint32_t> repeated;
    for (const uint32_t row : live) {
      if (last[batch.slots[i]] != i) repeated.push_back(row);
      ++i;
    }
    if (!repeated.empty()) STARBIT_RETURN_IF_ERROR(visit(part, repeated));
  }
  return OkStatus();
}

std::optional<size_t> FindRepeat(const KeyBatch& batch) {
  const uint32_t missing = batch.keys->lookup().missing();
  std::vector<uint64_t> seen(WordsFor(size_t{missing} + 1));
  for (size_t row = 0; row < batch.slots.size(); ++row) {
    const uint32_t slot = batch.slots[row];
    if (slot == missing) continue;
    if (TestBit(seen.data(), slot)) return row;
    SetBit(seen.data(), slot);
  }
  return std::nullopt;
}

std::vector<ColumnId> IdsOfColumns(const TableSchema& schema) {
  std::vector<ColumnId> ids;
  for (const ColumnSchema& column : schema.columns) ids.push_back(column.id);
  return ids;
}

Status CheckConditions(const TableSchema& schema, const Chunk& rows) {
  if (schema.checks.empty()) return OkStatus();
  const std::vector<ColumnId> layout = IdsOfColumns(schema);
  std::vector<uint32_t> failing(rows.rows);
  for (const auto& [name, condition] : schema.checks) {
    STARBIT_ASSIGN_OR_RETURN(const size_t count,
                             Evaluator(MakeNot(condition), layout).Select(rows, failing.data()));
    if (count == 0) continue;
    return ConstraintViolation(StrCat("the row ", DescribeRow(rows.columns, failing[0]),
                                      " of table ", schema.SqlName(), " fails ",
                                      name.empty() ? "" : QuoteName(name) + ", ", "CHECK (",
                                      schema.Format(*condition), ")"));
  }
  return OkStatus();
}

}  // namespace

std::string DescribeKey(const TableSchema& schema, std::span<const ColumnId> key,
                        std::span<const Vector> values, size_t row) {
  std::string names;
  for (const ColumnId column : key)
    names += StrCat(names.empty() ? "" : ", ", QuoteName(schema.column(column).name));
  return StrCat("(", names, ") = ", DescribeRow(values, row));
}

Status CheckStoredRows(const Snapshot& snapshot, const Table& table, const TableSchema& rules,
                       const WorkContext& work) {
  if (rules.columns.empty()) return OkStatus();
  const std::vector<ColumnId> columns = IdsOfColumns(rules);
  return work.ParallelFor(table.parts.size(), [&](size_t position, size_t /*worker*/) -> Status {
    const Part& part = table.parts[position];
    STARBIT_ASSIGN_OR_RETURN(const auto readers, snapshot.OpenColumns(table, part, columns));
    for (const RowSlice slice : CutIntoSlices(readers, {kChunkBytes})) {
      Chunk rows;
      for (const ColumnId column : columns) {
        STARBIT_ASSIGN_OR_RETURN(rows.columns.emplace_back(),
                                 snapshot.ReadLive(table, part, column, slice, work.cancellation));
      }
      rows.rows = rows.columns[0].size();
      STARBIT_RETURN_IF_ERROR(CheckRows(rules, rows));
    }
    return OkStatus();
  });
}

Status CheckRows(const TableSchema& schema, const Chunk& rows) {
  for (size_t i = 0; i < schema.columns.size(); ++i) {
    const ColumnSchema& column = schema.columns[i];
    if (!column.not_null && column.max_characters == 0) continue;
    const Vector values = rows.columns[i].Flatten();
    const auto where = [&] {
      return StrCat("column ", QuoteName(column.name), " of table ", schema.SqlName());
    };
    for (size_t row = 0; column.not_null && values.nulls() != nullptr && row < rows.rows; ++row) {
      if (!values.IsNull(row)) continue;
      return ConstraintViolation(StrCat("NULL in ", where(), ", which is NOT NULL; the row is ",
                                        DescribeRow(rows.columns, row)));
    }
    for (size_t row = 0; column.max_characters > 0 && row < rows.rows; ++row) {
      const std::string_view text = values.data<std::string_view>()[row];
      if (text.size() <= column.max_characters || values.IsNull(row) ||
          CountCharacters(text) <= column.max_characters) {
        continue;
      }
      return ConstraintViolation(StrCat(QuoteString(text), " is too long for ", where(),
                                        ", which is VARCHAR(", column.max_characters, ")"));
    }
  }
  return CheckConditions(schema, rows);
}

StatusOr<std::map<size_t, std::vector<uint32_t>>> FindReplacedRows(const KeyCheck& check,
                                                                   const Table& table,
                                                                   size_t first_part) {
  const Snapshot& snapshot = check.snapshot;
  const WorkContext& work = check.work;
  const std::vector<ColumnId>& key = table.schema.primary_key;
  std::map<size_t, std::vector<uint32_t>> replaced;
  std::mutex mutex;
  const auto add = [&](size_t part, RowSpan rows) {
    const std::lock_guard lock(mutex);
    std::vector<uint32_t> both;
    both.reserve(replaced[part].size() + rows.size());
    std::ranges::set_union(replaced[part], rows, std::back_inserter(both));
    replaced[part] = std::move(both);
    return OkStatus();
  };
  STARBIT_RETURN_IF_ERROR(ForEachKeyBatch(
      snapshot, table, std::max<size_t>(first_part, 1), key, work, [&](const KeyBatch& batch) {
        STARBIT_RETURN_IF_ERROR(FindRepeatedRows(snapshot, table, batch, add));
        return FindEarlierRows(check, table, key, batch, add);
      }));
  return replaced;
}

Status CheckUnique(const KeyCheck& check, const Table& table, size_t first_part,
                   std::span<const ColumnId> key) {
  const Snapshot& snapshot = check.snapshot;
  const WorkContext& work = check.work;
  return ForEachKeyBatch(snapshot, table, first_part, key, work, [&](const KeyBatch& batch) {
    if (const auto row = FindRepeat(batch))
      return DuplicateKey(table.schema, key, batch.values, *row);
    return FindEarlierRows(check, table, key, batch, [&](size_t part, RowSpan rows) -> Status {
      STARBIT_ASSIGN_OR_RETURN(
          const auto values,
          ReadColumns(snapshot, table, {{&table.parts[part], {rows[0]}}}, key, work.cancellation));
      return DuplicateKey(table.schema, key, values, 0);
    });
  });
}

Status ConstraintViolation(const std::string& message) {
  return WithKind(InvalidArgument(message), ErrorKind::kConstraint);
}

}  // namespace starbit
