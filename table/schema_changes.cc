#include "table/schema_changes.h"

#include <algorithm>
#include <span>

#include <absl/functional/function_ref.h>

#include "joinindex/build_indexes.h"
#include "table/constraints.h"

namespace starbit {
namespace {

bool Holds(std::span<const ColumnId> columns, ColumnId column) {
  return std::find(columns.begin(), columns.end(), column) != columns.end();
}

void RemoveIndex(Edit& edit, TableId table, IndexId index) {
  Table& indexed = edit.Rearrange(table);
  std::erase_if(indexed.indexes, [&](const Index& other) { return other.schema.id == index; });
  std::erase_if(indexed.aggregates, [&](const AggregateIndex& other) { return other.id == index; });
  for (size_t i = 0; i < indexed.parts.size(); ++i) indexed.parts.Mutable(i).DropIndex(index);
  std::vector<ClusterKey> keys = indexed.schema.cluster_by;
  std::erase_if(keys, [&](const ClusterKey& key) { return key.index == index; });
  SetClustering(edit, table, std::move(keys));
}

// Drops the indexes for which the tests are true, and the aggregate indexes that group by those, or
// names them if there is no CASCADE.
Status DropDependents(
    Edit& edit, const std::string& subject, bool cascade,
    absl::FunctionRef<bool(const Table&, const IndexSchema&)> depends,
    absl::FunctionRef<bool(const Table&, const AggregateIndex&)> aggregate_depends) {
  std::string names;
  for (const Table& table : edit.before.manifest().tables) {
    const auto drop = [&](const auto& index) {
      names += StrCat(names.empty() ? "" : ", ", QuoteName(index.name));
      if (cascade) RemoveIndex(edit, table.id, index.id);
    };
    for (const Index& index : table.indexes) {
      if (depends(table, index.schema)) drop(index.schema);
    }
    const auto goes = [&](const ClusterKey& key) {
      return key.expr == nullptr && depends(table, table.index(key.index).schema);
    };
    for (const AggregateIndex& index : table.aggregates) {
      if (aggregate_depends(table, index) || std::ranges::any_of(index.keys, goes)) drop(index);
    }
  }
  if (cascade || names.empty()) return OkStatus();
  return FailedPrecondition("cannot drop ", subject, ": it is needed by index ", names,
                            Remedy("drop the index first, or add CASCADE"));
}

constexpr auto kNoIndex = [](const Table& /*table*/, const auto& /*index*/) { return false; };

// Why the column must stay, or null.
const char* ReasonToKeep(const TableSchema& schema, ColumnId column) {
  if (schema.columns.size() == 1) return "it is the table's only column";
  if (Holds(schema.primary_key, column)) return "it is in the primary key";
  if (Holds(schema.sort_key, column)) return "it is in the table's ORDER BY";
  if (schema.partition_by != nullptr && Holds(ColumnsOf(*schema.partition_by), column)) {
    return "it is in the table's PARTITION BY";
  }
  for (const ClusterKey& key : schema.cluster_by) {
    if (key.expr != nullptr && Holds(ColumnsOf(*key.expr), column))
      return "it is in the table's CLUSTER BY";
  }
  for (const std::vector<ColumnId>& key : schema.unique_keys) {
    if (Holds(key, column)) return "it is in a UNIQUE key";
  }
  return nullptr;
}

bool ReadsColumn(const Table& owner, const IndexSchema& index, TableId table, ColumnId column) {
  if (owner.id == table && Holds(index.OwnColumns(), column)) return true;
  for (size_t hop = 0; hop < index.path.size(); ++hop) {
    if (index.path[hop].dimension == table && Holds(index.ColumnsNeededAt(hop), column))
      return true;
  }
  return false;
}

}  // namespace

TableId CreateTable(Edit& edit, TableSchema schema) {
  const TableId id = edit.after.next_id++;
  const auto columns = static_cast<ColumnId>(schema.columns.size());
  edit.after.tables.Append({.id = id, .schema = std::move(schema), .next_column_id = columns});
  edit.Modify(id);
  return id;
}

void RenameTable(Edit& edit, TableId table, std::string name) {
  edit.Modify(table).schema.name = std::move(name);
}

Status DropTable(Edit& edit, TableId table, bool cascade) {
  const std::string subject = StrCat("table ", QuoteName(edit.Modify(table).schema.name));
  STARBIT_RETURN_IF_ERROR(DropDependents(
      edit, subject, cascade,
      [&](const Table& owner, const IndexSchema& index) {
        return owner.id != table && index.PassesThrough(table);
      },
      kNoIndex));
  edit.after.tables.EraseIf([&](const Table& other) { return other.id == table; });
  return OkStatus();
}

void CreateView(Edit& edit, View view) {
  DropView(edit, view.name);
  edit.after.views.Append(std::move(view));
}

void DropView(Edit& edit, std::string_view name) {
  edit.changed = true;
  edit.after.views.EraseIf([&](const View& view) { return SameName(view.name, name); });
}

Status CreateIndex(Edit& edit, TableId table, IndexSchema index) {
  index.id = edit.after.next_id++;
  Table& indexed = edit.Rearrange(table);
  const Index& added = indexed.indexes.emplace_back(Index{std::move(index)});
  return BuildIndexesOfAllParts(edit.before, indexed, {&added, 1}, edit.files, edit.work);
}

Status CreateIndex(Edit& edit, TableId table, AggregateIndex index) {
  index.id = edit.after.next_id++;
  Table& indexed = edit.Rearrange(table);
  indexed.aggregates.push_back(std::move(index));
  return BuildIndexesOfAllParts(edit.before, indexed, {}, edit.files, edit.work);
}

Status DropIndex(Edit& edit, TableId table, IndexId index, bool cascade) {
  for (const auto& [id, name] : edit.before.manifest().table(table).IndexNames()) {
    if (id != index) continue;
    STARBIT_RETURN_IF_ERROR(
        DropDependents(edit, StrCat("index ", QuoteName(name)), cascade, kNoIndex,
                       [&](const Table& /*owner*/, const AggregateIndex& other) {
                         return other.GroupsBy(index);
                       }));
  }
  RemoveIndex(edit, table, index);
  return OkStatus();
}

void SetClustering(Edit& edit, TableId table, std::vector<ClusterKey> keys) {
  if (keys == edit.after.table(table).schema.cluster_by) return;
  Table& clustered = edit.Rearrange(table);
  clustered.schema.cluster_by = std::move(keys);
  clustered.ordering = edit.after.version;
}

Status AddPrimaryKey(Edit& edit, TableId table, const std::vector<ColumnId>& key) {
  Table& keyed = edit.Modify(table);
  TableSchema& schema = keyed.schema;
  schema.primary_key = key;
  if (schema.sort_key.empty()) {
    schema.sort_key = key;
    keyed.ordering = edit.after.version;
  }
  for (const ColumnId id : key) {
    ColumnSchema& column = schema.columns[schema.PositionOf(id)];
    column.not_null = true;
    for (const Part& part : keyed.parts) {
      STARBIT_ASSIGN_OR_RETURN(const auto reader, edit.before.OpenColumn(keyed, part, id));
      if (reader->directory().nulls == 0) continue;
      for (const RowSlice slice : CutIntoSlices({&reader, 1}, {kChunkBytes})) {
        STARBIT_ASSIGN_OR_RETURN(const Vector live, edit.before.ReadLive(keyed, part, id, slice,
                                                                         edit.work.cancellation));
        const Vector values = live.Flatten();
        if (values.nulls() == nullptr ||
            std::count(values.nulls(), values.nulls() + values.size(), 1) == 0)
          continue;
        return ConstraintViolation(StrCat("cannot add the primary key: column ",
                                          QuoteName(column.name), " of table ",
                                          QuoteName(schema.name), " holds NULL"));
      }
    }
  }
  return CheckUnique({edit.before, edit.work}, keyed, 0, key);
}

Status AddUniqueKey(Edit& edit, TableId table, const std::vector<ColumnId>& key) {
  Table& keyed = edit.Modify(table);
  keyed.schema.unique_keys.push_back(key);
  return CheckUnique({edit.before, edit.work}, keyed, 0, key);
}

Status AddColumn(Edit& edit, TableId table, ColumnSchema column) {
  Table& altered = edit.Modify(table);
  if (!altered.parts.empty()) {
    STARBIT_RETURN_IF_ERROR(
        WithContext(CheckRows({.name = altered.schema.name, .columns = {column}},
                              {.columns = {Vector::Repeat(column.Default(), 1)}, .rows = 1}),
                    "the table's rows need another DEFAULT"));
  }
  column.id = altered.next_column_id++;
  altered.schema.columns.push_back(std::move(column));
  return OkStatus();
}

void RenameColumn(Edit& edit, TableId table, ColumnId column, std::string name) {
  TableSchema& schema = edit.Modify(table).schema;
  schema.columns[schema.PositionOf(column)].name = std::move(name);
}

Status DropColumn(Edit& edit, TableId table, ColumnId column, bool cascade) {
  TableSchema& schema = edit.Modify(table).schema;
  const std::string subject = StrCat("column ", QuoteName(schema.column(column).name), " of table ",
                                     QuoteName(schema.name));
  const bool is_key = Holds(schema.primary_key, column);
  STARBIT_RETURN_IF_ERROR(DropDependents(
      edit, subject, cascade,
      [&](const Table& owner, const IndexSchema& index) {
        return ReadsColumn(owner, index, table, column) || (is_key && index.PassesThrough(table));
      },
      [&](const Table& owner, const AggregateIndex& index) {
        return owner.id == table && index.Reads(column);
      }));
  if (const char* reason = ReasonToKeep(schema, column)) {
    return FailedPrecondition("cannot drop ", subject, ": ", reason);
  }
  std::erase_if(schema.columns, [&](const ColumnSchema& other) { return other.id == column; });
  return OkStatus();
}

}  // namespace starbit
