#pragma once

// What the system tables and information_schema are made with.

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "query/catalog/catalog.h"

namespace starbit::listing {

inline constexpr Type kText = TypeId::kVarchar;
inline constexpr Type kCount = TypeId::kBigInt;

inline Value Count(uint64_t count) { return Value::BigInt(static_cast<int64_t>(count)); }

// NULL if it is empty.
inline Value Text(std::string_view text) {
  return text.empty() ? Value::Null(kText) : Value::Varchar(text);
}

inline Value SchemaName(std::string_view schema_name) {
  return Text(schema_name.empty() ? "main" : schema_name);
}

class Rows {
 public:
  explicit Rows(std::vector<Field> fields) : fields_(std::move(fields)), cells_(fields_.size()) {}

  void Add(std::initializer_list<Value> row) {
    STARBIT_ASSERT(row.size() == cells_.size());
    auto column = cells_.begin();
    for (const Value& value : row) (column++)->push_back(value);
  }

  SystemTable Finish() && {
    Chunk rows{.rows = cells_[0].size()};
    for (size_t i = 0; i < fields_.size(); ++i) {
      rows.columns.push_back(Vector::Of(fields_[i].type, cells_[i]));
    }
    return {std::move(fields_), std::move(rows)};
  }

 private:
  std::vector<Field> fields_;
  std::vector<std::vector<Value>> cells_;
};

}  // namespace starbit::listing
