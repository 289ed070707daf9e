#include "table/schema_changes.h"

#include <algorithm>
#include <span>
#include <utility>

#include <absl/functional/function_ref.h>

#include "joinindex/build_indexes.h"
#include "table/catalog_changes.h"
#include "table/constraints.h"
#include "table/foreign_keys.h"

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
      if (edit.after.FindTable(table.id) == nullptr) return;
      if (!cascade && !index.is_inherited) {
        names += StrCat(names.empty() ? "" : ", ", QuoteName(index.name));
        return;
      }
      if (!cascade)
        edit.warnings.push_back(StrCat("index ", QuoteName(index.name), " goes with ", subject));
      RemoveIndex(edit, table.id, index.id);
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
  if (names.empty()) return OkStatus();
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

Status DropReferences(Edit& edit, TableId parent, const std::string& subject, bool cascade) {
  for (const auto& [child, key] : ReferencesTo(edit.before.manifest(), parent)) {
    if (child->id == parent || edit.after.FindTable(child->id) == nullptr) continue;
    if (!cascade) {
      return FailedPrecondition("cannot drop ", subject, ": a foreign key of table ",
                                child->schema.SqlName(), " refers to it",
                                Remedy("drop that first, or add CASCADE"));
    }
    std::erase(edit.Modify(child->id).schema.foreign_keys, *key);
  }
  return OkStatus();
}

// A swap of names leaves the indexes with the table that is on its way out.
void WarnOfSwap(Edit& edit, const Table& heir) {
  const TableSchema& taker = heir.schema;
  for (const Table& old : edit.after.tables) {
    if (!SameName(old.former_name, taker.name) || old.id == heir.id ||
        !SameName(old.schema.schema_name, taker.schema_name)) {
      continue;
    }
    std::string names;
    for (const Table& owner : edit.after.tables) {
      const auto add = [&](std::string_view name) {
        names += StrCat(names.empty() ? "" : ", ", QuoteName(name));
      };
      for (const auto& [index, log] : owner.indexes) {
        if (owner.id == old.id || index.PassesThrough(old.id)) add(index.name);
      }
      for (const AggregateIndex& index : owner.aggregates) {
        if (owner.id == old.id) add(index.name);
      }
    }
    if (names.empty()) continue;
    edit.warnings.push_back(StrCat("index ", names, " stays with the old ", taker.SqlName(),
                                   ", which is now ", old.schema.SqlName(),
                                   "; CREATE OR REPLACE TABLE and INSERT OVERWRITE keep indexes"));
  }
}

// The columns and checks that the stored rows of a table defined as `old` may not meet.
TableSchema NewRules(const TableSchema& old, const TableSchema& schema) {
  TableSchema rules = {.name = schema.name, .schema_name = schema.schema_name};
  std::vector<ColumnId> read;
  for (const CheckConstraint& check : schema.checks) {
    if (std::ranges::count(old.checks, check.condition, &CheckConstraint::condition) > 0) continue;
    rules.checks.push_back(check);
    const std::vector<ColumnId> columns = ColumnsOf(*check.condition);
    read.insert(read.end(), columns.begin(), columns.end());
  }
  for (const ColumnSchema& column : schema.columns) {
    const ColumnSchema& was = old.column(column.id);
    if (Holds(read, column.id) || (column.not_null && !was.not_null) ||
        column.max_characters != was.max_characters) {
      rules.columns.push_back(column);
    }
  }
  return rules;
}

}  // namespace

TableId CreateTable(Edit& edit, TableSchema schema) {
  const TableId id = edit.after.next_id++;
  const auto columns = static_cast<ColumnId>(schema.columns.size());
  edit.after.tables.Append({.id = id, .schema = std::move(schema), .next_column_id = columns});
  WarnOfSwap(edit, edit.Modify(id));
  return id;
}

void RenameTable(Edit& edit, TableId table, std::string name) {
  Table& renamed = edit.Modify(table);
  renamed.former_name = std::exchange(renamed.schema.name, std::move(name));
  WarnOfSwap(edit, renamed);
}

Status DropTable(Edit& edit, TableId table, bool cascade) {
  const std::string subject = StrCat("table ", edit.Modify(table).schema.SqlName());
  STARBIT_RETURN_IF_ERROR(DropReferences(edit, table, subject, cascade));
  STARBIT_RETURN_IF_ERROR(DropDependents(
      edit, subject, cascade,
      [&](const Table& owner, const IndexSchema& index) {
        return owner.id != table && index.PassesThrough(table);
      },
      kNoIndex));
  edit.after.tables.EraseIf([&](const Table& other) { return other.id == table; });
  DropUnusedSequences(edit, table);
  return OkStatus();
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

Status ChangeDefinition(Edit& edit, TableId table, TableSchema schema) {
  const TableSchema& old = edit.before.manifest().table(table).schema;
  Table& changed = edit.Modify(table);
  if (schema.sort_key.empty() && !schema.primary_key.empty()) {
    schema.sort_key = schema.primary_key;
    changed.ordering = edit.after.version;
  }
  changed.schema = std::move(schema);
  const TableSchema& now = changed.schema;
  for (const auto& [child, key] : ReferencesTo(edit.after, table)) {
    if (now.HasKey(key->parent_key)) continue;
    return FailedPrecondition("cannot drop the key: a foreign key of table ",
                              child->schema.SqlName(), " refers to it");
  }
  STARBIT_RETURN_IF_ERROR(CheckStoredRows(edit.before, changed, NewRules(old, now), edit.work));
  const KeyCheck check = {edit.before, edit.work};
  for (const Constraint& constraint : now.Constraints()) {
    if (constraint.kind > Constraint::Kind::kUnique || old.HasKey(constraint.columns)) continue;
    STARBIT_RETURN_IF_ERROR(CheckUnique(check, changed, 0, constraint.columns));
  }
  for (const ForeignKey& key : now.foreign_keys) {
    if (std::ranges::count(old.foreign_keys, key) > 0) continue;
    STARBIT_RETURN_IF_ERROR(RequireParents(check, edit.after, {&changed, &key}));
  }
  DropUnusedSequences(edit, table);
  return OkStatus();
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
  std::erase_if(schema.checks, [&](const CheckConstraint& check) {
    return Holds(ColumnsOf(*check.condition), column);
  });
  std::erase_if(schema.foreign_keys,
                [&](const ForeignKey& key) { return Holds(key.columns, column); });
  DropUnusedSequences(edit, table);
  return OkStatus();
}

}  // namespace starbit
