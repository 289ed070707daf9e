#pragma once

#include "query/catalog/manifest_catalog.h"
#include "storage/snapshot.h"

namespace starbit {

// The catalog of a snapshot, which must outlive it.
class SnapshotCatalog final : public ManifestCatalog {
 public:
  explicit SnapshotCatalog(const Snapshot& snapshot)
      : ManifestCatalog(snapshot.manifest()), snapshot_(snapshot) {}

  // The name of its directory, up to any dot.
  std::string DatabaseName() const override;
  StatusOr<SystemTable> ReadSystemTable(std::string_view name) const override;
  std::optional<ColumnStatistics> Statistics(TableId table, ColumnId column) const override;
  uint64_t ImageBytes(TableId table, std::optional<ColumnId> column) const override;

 private:
  const Snapshot& snapshot_;
};

}  // namespace starbit
