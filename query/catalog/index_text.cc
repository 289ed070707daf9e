#include "query/catalog/index_text.h"

#include <utility>

#include "joinindex/cell_layout.h"

namespace starbit {

std::string CreateJoinIndexSql(const Catalog& catalog, const TableSchema& fact,
                               const IndexSchema& index) {
  const TableSchema* last = &fact;
  std::string alias = "t0";
  std::string from = StrCat(fact.SqlName(), " AS ", alias);
  for (size_t hop = 0; hop < index.path.size(); ++hop) {
    const TableSchema& next = catalog.table(index.path[hop].dimension).schema;
    const std::string before = std::exchange(alias, StrCat("t", hop + 1));
    from += StrCat(" JOIN ", next.SqlName(), " AS ", alias);
    for (size_t i = 0; i < next.primary_key.size(); ++i) {
      from += StrCat(i == 0 ? " ON " : " AND ", before, ".",
                     QuoteName(last->column(index.path[hop].foreign_key[i]).name), " = ", alias,
                     ".", QuoteName(next.column(next.primary_key[i]).name));
    }
    last = &next;
  }
  return StrCat("CREATE JOIN INDEX ", QuoteName(index.name), " ON ", fact.SqlName(), " (", alias,
                ".", QuoteName(last->column(index.column).name), ") FROM ", from);
}

std::string KeysText(const Table& table, const AggregateIndex& index) {
  std::string text;
  for (const auto& [join_index, expr] : index.keys) {
    text += StrCat(text.empty() ? "" : ", ", expr != nullptr
                                                 ? table.schema.Format(*expr)
                                                 : QuoteName(table.index(join_index).schema.name));
  }
  return text;
}

std::string MeasuresText(const Table& table, const AggregateIndex& index) {
  std::string text = "count(*)";
  for (const auto& [kind, argument] : index.measures)
    text +=
        StrCat(", ", AggregateName(AggregateOf(kind)), "(", table.schema.Format(*argument), ")");
  return text;
}

}  // namespace starbit
