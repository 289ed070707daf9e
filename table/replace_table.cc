#include "table/replace_table.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "table/batch_ids.h"
#include "table/catalog_changes.h"
#include "table/foreign_keys.h"
#include "table/schema_changes.h"

namespace starbit {
namespace {

using ColumnMap = std::map<ColumnId, ColumnId>;

// Returns false, and leaves them of no use, if the map lacks one.
bool MapColumns(const ColumnMap& map, std::span<ColumnId> columns) {
  return std::ranges::all_of(columns, [&](ColumnId& column) {
    const auto found = map.find(column);
    if (found != map.end()) column = found->second;
    return found != map.end();
  });
}

void RenumberColumns(const ColumnMap& map, TableSchema& schema) {
  const auto renumber = [&](ExprPtr& expr) {
    if (expr == nullptr) return;
    expr = ReplaceNodes(expr, [&](const ExprPtr& node) {
      return node->kind == ExprKind::kColumn ? MakeColumn(map.at(node->column), node->type)
                                             : nullptr;
    });
  };
  for (ColumnSchema& column : schema.columns) column.id = map.at(column.id);
  MapColumns(map, schema.primary_key);
  MapColumns(map, schema.sort_key);
  for (std::vector<ColumnId>& key : schema.unique_keys) MapColumns(map, key);
  for (ForeignKey& key : schema.foreign_keys) {
    MapColumns(map, key.columns);
    if (key.parent == 0) MapColumns(map, key.parent_key);
  }
  renumber(schema.partition_by);
  for (ClusterKey& key : schema.cluster_by) renumber(key.expr);
  for (CheckConstraint& check : schema.checks) renumber(check.condition);
}

bool IsDimension(const Manifest& manifest, TableId table) {
  return std::ranges::any_of(manifest.tables, [&](const Table& fact) {
    return std::ranges::any_of(
        fact.indexes, [&](const Index& index) { return index.schema.PassesThrough(table); });
  });
}

class TableReplacer {
 public:
  TableReplacer(Edit& edit, TableId table, bool is_new_table)
      : edit_(edit), old_(edit.before.manifest().table(table)), is_new_table_(is_new_table) {}

  Status Run(TableSchema schema) {
    Table& table = edit_.Modify(old_.id);
    table.schema = std::move(schema);
    GiveColumnIds(table);
    if (IsDimension(edit_.before.manifest(), old_.id)) KeepKey(old_.schema.primary_key);
    for (const Reference reference : ReferencesTo(edit_.before.manifest(), old_.id))
      STARBIT_RETURN_IF_ERROR(KeepReference(reference));
    for (const Table& owner : edit_.before.manifest().tables) {
      for (const Index& index : owner.indexes) {
        if (owner.id == old_.id || index.schema.PassesThrough(old_.id))
          STARBIT_RETURN_IF_ERROR(KeepIndex(owner, index.schema));
      }
    }
    for (const AggregateIndex& index : old_.aggregates) STARBIT_RETURN_IF_ERROR(KeepCells(index));
    if (is_new_table_) ForgetBatchIds(edit_, old_.id);
    DropUnusedSequences(edit_, old_.id);
    return OkStatus();
  }

 private:
  TableSchema& schema() { return edit_.after.MutableTable(old_.id).schema; }

  void GiveColumnIds(Table& table) {
    ColumnMap ids;
    for (ColumnSchema& column : table.schema.columns) {
      const std::optional<size_t> position = old_.schema.FindColumn(column.name);
      const ColumnSchema* namesake = position ? &old_.schema.columns[*position] : nullptr;
      const bool stays = namesake != nullptr && namesake->type == column.type;
      ids[column.id] = stays ? namesake->id : table.next_column_id++;
      if (namesake != nullptr) successors_[namesake->id] = ids[column.id];
      // The old parts are read once more, to find what has changed.
      column.backfill = stays ? namesake->Backfill() : Value();
    }
    RenumberColumns(ids, table.schema);
  }

  bool IsUnchanged(ColumnId column) const {
    const auto found = successors_.find(column);
    return found != successors_.end() && found->second == column;
  }

  void KeepKey(std::vector<ColumnId> key) {
    TableSchema& now = schema();
    const bool is_primary = key == old_.schema.primary_key;
    const auto can_be_key = [&](ColumnId column) { return CanBeKey(now.column(column).type); };
    if (!MapColumns(successors_, key) || !std::ranges::all_of(key, can_be_key)) return;
    if (is_primary && now.primary_key.empty()) {
      for (const ColumnId column : key) now.columns[now.PositionOf(column)].not_null = true;
      if (now.sort_key.empty()) now.sort_key = key;
      now.primary_key = std::move(key);
    } else if (!now.HasKey(key)) {
      now.unique_keys.push_back(std::move(key));
    }
  }

  Status KeepReference(Reference reference) {
    const auto& [child, key] = reference;
    if (child->id == old_.id) return OkStatus();
    if (std::ranges::all_of(key->parent_key,
                            [&](ColumnId column) { return IsUnchanged(column); })) {
      KeepKey(key->parent_key);
      return OkStatus();
    }
    return FailedPrecondition("a foreign key of table ", child->schema.SqlName(),
                              " refers to a key that the new ", old_.schema.SqlName(),
                              " lacks, or has with another type",
                              Remedy("keep that key, or first drop the foreign key"));
  }

  // The index over the new table's columns, if it still applies.
  std::optional<IndexSchema> Carried(TableId owner, IndexSchema index) {
    std::vector<ColumnId> key = old_.schema.primary_key;
    const bool keeps_key = MapColumns(successors_, key) && key == schema().primary_key;
    TableId near = owner;
    for (JoinHop& hop : index.path) {
      if ((near == old_.id && !MapColumns(successors_, hop.foreign_key)) ||
          (hop.dimension == old_.id && !keeps_key)) {
        return std::nullopt;
      }
      const TableSchema& from = edit_.after.table(std::exchange(near, hop.dimension)).schema;
      const TableSchema& to = edit_.after.table(hop.dimension).schema;
      const auto meets = [&](ColumnId foreign, ColumnId own) {
        return AreKeyCompatible(from.column(foreign).type, to.column(own).type);
      };
      if (!std::ranges::equal(hop.foreign_key, to.primary_key, meets)) return std::nullopt;
    }
    if (near == old_.id && !MapColumns(successors_, {&index.column, 1})) return std::nullopt;
    if (!CanBeKey(edit_.after.table(near).schema.column(index.column).type)) return std::nullopt;
    return index;
  }

  Status KeepIndex(const Table& owner, const IndexSchema& index) {
    const bool is_own = owner.id == old_.id;
    std::optional<IndexSchema> carried = Carried(owner.id, index);
    const bool changes =
        carried && (carried->path != index.path || carried->column != index.column ||
                    schema().primary_key != old_.schema.primary_key);
    // New parts are indexed by their dimensions as they were before the statement.
    if (changes && is_own && index.PassesThrough(old_.id)) carried.reset();
    if (!carried && !is_own && !index.is_inherited) {
      return FailedPrecondition("index ", QuoteName(index.name),
                                " needs a key or a column that the new ", old_.schema.SqlName(),
                                " lacks",
                                Remedy("keep it, or first run DROP INDEX ", QuoteName(index.name)));
    }
    for (const AggregateIndex& cells : owner.aggregates) {
      if (cells.GroupsBy(index.id) && (!carried || carried->column != index.column))
        STARBIT_RETURN_IF_ERROR(GiveUp(owner.id, cells.id, cells.name));
    }
    if (!carried) return GiveUp(owner.id, index.id, index.name);
    if (!is_own && !changes) return OkStatus();
    carried->is_inherited |= is_own && is_new_table_;
    for (Index& kept : edit_.Rearrange(owner.id).indexes) {
      if (kept.schema.id == index.id) kept = {*carried};
    }
    return OkStatus();
  }

  Status KeepCells(const AggregateIndex& index) {
    for (const ColumnSchema& column : old_.schema.columns) {
      if (index.Reads(column.id) && !IsUnchanged(column.id))
        return GiveUp(old_.id, index.id, index.name);
    }
    for (AggregateIndex& kept : edit_.after.MutableTable(old_.id).aggregates)
      kept.is_inherited |= is_new_table_;
    return OkStatus();
  }

  Status GiveUp(TableId owner, IndexId index, std::string_view name) {
    std::string warning = StrCat("index ", QuoteName(name), " does not apply to the new ",
                                 old_.schema.SqlName(), ", and is dropped");
    if (std::ranges::count(edit_.warnings, warning) == 0)
      edit_.warnings.push_back(std::move(warning));
    return DropIndex(edit_, owner, index, /*cascade=*/true);
  }

  Edit& edit_;
  const Table& old_;
  const bool is_new_table_;
  ColumnMap successors_;  // For each old column, the new one of its name.
};

}  // namespace

bool HasDependents(const Manifest& manifest, TableId table) {
  return !manifest.table(table).IndexNames().empty() || IsDimension(manifest, table) ||
         !ReferencesTo(manifest, table).empty();
}

Status ReplaceDefinition(Edit& edit, TableId table, TableSchema schema, bool is_new_table) {
  return TableReplacer(edit, table, is_new_table).Run(std::move(schema));
}

void WarnOfLostConstraints(Edit& edit, TableId replaced, TableId successor) {
  const TableSchema& old = edit.before.manifest().table(replaced).schema;
  const TableSchema& now = edit.after.table(successor).schema;
  const auto has_same_name = [&](ColumnId a, ColumnId b) {
    return SameName(old.column(a).name, now.column(b).name);
  };
  for (const Constraint& lost : old.Constraints()) {
    const bool is_foreign = lost.kind == Constraint::Kind::kForeignKey;
    const bool is_named = lost.kind == Constraint::Kind::kUnique &&
                          std::ranges::count(old.unique_key_names, lost.name) > 0;
    const auto takes_its_place = [&](const Constraint& own) {
      return own.kind == lost.kind && std::ranges::equal(lost.columns, own.columns, has_same_name);
    };
    if ((is_foreign || is_named) && std::ranges::none_of(now.Constraints(), takes_its_place)) {
      edit.warnings.push_back(StrCat("the new ", now.SqlName(), " does not have the ",
                                     is_foreign ? "foreign" : "unique", " key ",
                                     QuoteName(lost.name)));
    }
  }
}

}  // namespace starbit
