#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "query/bind/bind_context.h"

namespace starbit {

// A column as a query sees it. A column of bare NULLs is that constant, so that it still has no
// type.
struct NamedValue {
  std::string_view name;
  ExprPtr value;
};

struct CommonTable;

// What a query can name beside its own tables.
struct Surroundings {
  ExprBinder* outer = nullptr;  // Binds the clause that holds it, if it is a subquery.
  const CommonTable* common_tables = nullptr;  // The innermost. It leads to the others.
};

// The columns that the expressions of one query can name, in the order of `*`.
class Scope {
 public:
  explicit Scope(BindContext& context, Surroundings surroundings = {})
      : context_(&context), surroundings_(surroundings) {}

  const Surroundings& surroundings() const { return surroundings_; }

  // A column joins `scan` and the plan only when it is first used.
  void AddScan(std::string_view alias, const TableSchema& table, ScanNode& scan);
  void AddColumn(std::string_view alias, NamedValue column);
  // One that only `alias.name` finds.
  void AddQualifiedColumn(std::string_view alias, NamedValue column);
  // One that `*` leaves out.
  void AddHiddenColumn(NamedValue column);
  // Lets `schema.table` stand for the table of all columns so far.
  void NameSchema(std::string_view schema_name);
  // Makes every scan give all its columns now, so that copies of the scope share them.
  void UseAll();
  // As in PostgreSQL, where the alias of a table function also names its only column.
  void NameLastColumnAlso(std::string_view name) { entries_.back().other_name = name; }
  void Append(Scope other);
  size_t size() const { return entries_.size(); }
  // Forgets all but the first `size` columns.
  void Truncate(size_t size) { entries_.resize(size); }

  // Gives the first columns new names.
  Status Rename(std::span<const ast::Name> names);

  // For USING: the bare `name` now means `value`, at the column's place. If `value` is null, it
  // means nothing. The column can still be named with its table. Requires: `name` resolves.
  void Redefine(std::string_view name, ExprPtr value);

  bool Has(std::string_view qualifier, std::string_view name) const;
  bool HasTable(std::string_view alias) const;
  // The alias of the only scan of that table, or else empty.
  std::string_view AliasOf(std::string_view table) const;
  // The names of `*`.
  std::vector<std::string_view> Names() const;

  // `qualifier` is empty, an alias, or as in ClickHouse the name of a table that has an alias.
  StatusOr<NamedValue> Resolve(std::string_view qualifier, const ast::Name& name);

  ExprPtr ColumnAt(size_t position) { return Use(entries_[position], false).value; }
  // Appends the columns of `*` or `table.*`.
  Status Expand(const ast::Expr& star, std::vector<NamedValue>& columns);

 private:
  struct Entry {
    bool IsVisibleAs(std::string_view qualifier) const {
      return qualifier.empty() ? !needs_qualifier : IsOf(qualifier);
    }
    bool IsOf(std::string_view qualifier) const {
      return SameName(table, qualifier) ||
             (!schema.empty() && qualifier.size() == schema.size() + 1 + table.size() &&
              SameName(qualifier, StrCat(schema, ".", table)));
    }
    bool Matches(std::string_view qualifier, std::string_view wanted) const {
      const auto is_wanted = [&](std::string_view own) {
        return own.size() == wanted.size() && SameName(own, wanted);
      };
      return (is_wanted(name) || is_wanted(other_name)) && IsVisibleAs(qualifier);
    }

    std::string_view table;
    std::string_view name;
    ExprPtr value;  // Null until a scan's column is used.
    ScanNode* scan = nullptr;
    const ColumnSchema* stored = nullptr;
    bool needs_qualifier = false;
    std::string_view other_name;
    std::string_view schema;
    bool is_hidden = false;
  };

  std::string_view Dealias(std::string_view qualifier) const;
  NamedValue Use(Entry& entry, bool qualified);
  Status CheckTable(std::string_view qualifier, uint32_t offset) const;
  Status NoSuchColumn(std::string_view qualifier, const ast::Name& name) const;

  BindContext* context_;
  Surroundings surroundings_;
  std::vector<Entry> entries_;
};

}  // namespace starbit
