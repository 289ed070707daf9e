#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/vector.h"
#include "storage/manifest.h"

namespace starbit {

struct SystemTable {
  std::vector<Field> fields;
  Chunk rows;
};

struct ColumnStatistics {
  double distinct_values = 0;  // An estimate, without NULL.
  double null_fraction = 0;
  Value min;  // Bounds on the values; NULL if there are none or they are unknown.
  Value max;
  // A sure upper bound on the distinct values, without NULL.
  std::optional<uint64_t> most_values = {};
};

// What the binder and the optimizer may know about one snapshot. Every name resolves through it.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Null if there is none. Names are matched in any letter case.
  virtual const Table* FindTable(std::string_view name, std::string_view schema_name) const = 0;
  virtual const View* FindView(std::string_view name, std::string_view schema_name) const = 0;
  const Sequence* FindSequence(std::string_view name, std::string_view schema_name) const;
  const NamedSchema* FindSchema(std::string_view name) const;
  // The table that has an index or a unique key of this name.
  const Table* FindTableOfIndex(std::string_view index_name, std::string_view schema_name) const;

  virtual std::vector<const Table*> Tables() const = 0;
  virtual std::vector<const View*> Views() const = 0;
  virtual std::vector<const Sequence*> Sequences() const = 0;
  virtual std::vector<const NamedSchema*> Schemas() const = 0;
  virtual std::string DatabaseName() const { return "memory"; }

  virtual const Sequence* FindSequence(SequenceId id) const = 0;
  virtual const Table* FindTable(TableId id) const = 0;
  // Requires: the table exists.
  const Table& table(TableId id) const { return *FindTable(id); }

  // The table system.<name>. NotFound names those that there are.
  virtual StatusOr<SystemTable> ReadSystemTable(std::string_view name) const = 0;

  // Cached after the first call. Nullopt if they cannot be read; the scan then reports why.
  virtual std::optional<ColumnStatistics> Statistics(TableId table, ColumnId column) const = 0;

  // As EstimateImageBytes in joinindex/image_size.h, or 0 if that is not known.
  virtual uint64_t ImageBytes(TableId /*table*/, std::optional<ColumnId> /*column*/) const {
    return 0;
  }
};

}  // namespace starbit
