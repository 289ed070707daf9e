#pragma once

#include "query/bind/catalog.h"
#include "storage/snapshot.h"

namespace starbit {

// The catalog of a snapshot, which must outlive it.
class SnapshotCatalog final : public Catalog {
 public:
  explicit SnapshotCatalog(const Snapshot& snapshot) : snapshot_(snapshot) {}

  const Manifest& manifest() const override { return snapshot_.manifest(); }
  StatusOr<SystemTable> ReadSystemTable(std::string_view name) const override;
  std::optional<ColumnStatistics> Statistics(TableId table, ColumnId column) const override;
  uint64_t ImageBytes(TableId table, std::optional<ColumnId> column) const override;

 private:
  const Snapshot& snapshot_;
};

}  // namespace starbit
