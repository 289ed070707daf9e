#pragma once

// Readers take no locks on data. Files never change once they are written, and a manifest lists
// those that make up one version, so a manifest is a consistent view for as long as its files
// exist. A snapshot is a manifest with the pin that keeps them. Whatever reads a part must hold
// one.

#include <memory>
#include <span>
#include <vector>

#include "storage/column_reader.h"
#include "storage/commit_log.h"
#include "storage/deletions.h"
#include "storage/directory.h"
#include "storage/manifest.h"

namespace starbit {

// One version of a database, which no write or merge can change. Its files stay on disk until the
// last copy is destroyed. Thread-safe and cheap to copy.
class Snapshot {
 public:
  Snapshot(std::shared_ptr<Directory> directory, std::shared_ptr<const Manifest> manifest, Hold pin)
      : directory_(std::move(directory)), manifest_(std::move(manifest)), pin_(std::move(pin)) {}

  // A later state, not yet committed, whose new files carry this snapshot's pinned version.
  Snapshot With(Manifest manifest) const {
    return {directory_, std::make_shared<const Manifest>(std::move(manifest)), pin_};
  }

  // Likewise for this manifest with more in it. This snapshot counts as in use while that is.
  Snapshot ExtendedTo(Manifest manifest) const {
    const auto both = std::make_shared<std::pair<Manifest, std::shared_ptr<const Manifest>>>(
        std::move(manifest), manifest_);
    return {directory_, {both, &both->first}, pin_};
  }

  // The same version, read afresh from disk.
  Snapshot WithFreshCaches() const {
    return {std::make_shared<Directory>(directory_->path, directory_->options, directory_->bucket),
            manifest_, pin_};
  }

  const Manifest& manifest() const { return *manifest_; }
  // Expires with the last copy of this snapshot.
  std::weak_ptr<const Manifest> WatchManifest() const { return manifest_; }
  Directory& directory() const { return *directory_; }

  StatusOr<std::shared_ptr<const SectionFile>> OpenFile(const FileRef& file) const;
  StatusOr<Section> OpenSection(const FileRef& file, uint32_t key) const;

  // Likewise for that of an index, or for a column's below. Who opens one part's is about to open
  // the others', so a remote store gets theirs at the same time.
  StatusOr<Section> OpenIndexSection(const Part& part, IndexId index) const;

  StatusOr<ColumnReaderPtr> OpenColumn(const Table& table, const Part& part, ColumnId column) const;
  StatusOr<std::vector<ColumnReaderPtr>> OpenColumns(const Table& table, const Part& part,
                                                     std::span<const ColumnId> columns) const;

  // Null if the part has no deleted rows.
  StatusOr<std::shared_ptr<const Deletions>> OpenDeletions(const Part& part) const;

  // The part's rows that are deleted, and those that are not, ascending.
  StatusOr<std::vector<uint32_t>> DeletedRows(const Part& part) const;
  StatusOr<std::vector<uint32_t>> LiveRows(const Part& part, RowSlice slice) const;
  StatusOr<std::vector<uint32_t>> LiveRows(const Part& part) const {
    return LiveRows(part, {0, part.rows});
  }

  // The values of the live rows of a slice, read past the block cache.
  StatusOr<Vector> ReadLive(const Table& table, const Part& part, ColumnId column, RowSlice slice,
                            const Cancellation& cancellation) const;

  // The values of some rows, which ascend. A long stretch is read past the block cache.
  StatusOr<Vector> ReadRows(const Table& table, const Part& part, ColumnId column, RowSpan rows,
                            const Cancellation& cancellation) const;

  // What a row of these columns takes as flat vectors, on average over the table.
  StatusOr<uint64_t> RowBytes(const Table& table, std::span<const ColumnId> columns) const;

 private:
  std::shared_ptr<Directory> directory_;
  std::shared_ptr<const Manifest> manifest_;
  Hold pin_;
};

}  // namespace starbit
