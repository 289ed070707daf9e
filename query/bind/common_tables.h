#pragma once

#include <forward_list>
#include <optional>
#include <span>
#include <vector>

#include "query/bind/bind_query.h"

namespace starbit {

// A query of a WITH. It is bound once, as a shared plan, unless it reads columns of an outer query
// or is NOT MATERIALIZED: then each use binds it anew.
struct CommonTable {
  CommonTable(const ast::CommonTable& table, Surroundings around, const BindContext& context)
      : definition(table), surroundings(around), owner(&context) {}

  Status Define(BindContext& context);
  // One use, with columns of its own.
  StatusOr<Relation> Read(BindContext& context, uint32_t offset) const;

  const ast::CommonTable& definition;
  const Surroundings surroundings;
  const BindContext* const owner;  // Whose plan has the shared one.
  // Within a recursive definition, the name stands for the working table, or as yet for nothing.
  bool is_working_table = false;
  mutable bool is_read = false;
  std::optional<uint32_t> shared;
  std::vector<NamedValue> columns;  // Of the shared plan.
};

// The queries of one WITH.
class WithClause {
 public:
  // Returns `around` with these queries added. It is valid while this object lives.
  StatusOr<Surroundings> Bind(BindContext& context, std::span<const ast::CommonTable> definitions,
                              Surroundings around = {});

 private:
  std::forward_list<CommonTable> tables_;
};

// Puts each shared plan that is read only once in the place of its scan, where filters can reach
// it, and drops those that are not read. Requires: a shared plan reads only earlier ones.
void InlineSharedPlansReadOnce(Plan& plan);

}  // namespace starbit
