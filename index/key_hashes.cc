#include "index/key_hashes.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "compute/hash/hash.h"
#include "index/costs.h"

namespace starbit {
namespace {

constexpr uint64_t kHashBytesPerRow = 5;

struct ScansSoFar {
  static size_t bytes() { return 0; }

  std::unique_ptr<std::atomic<double>> count = std::make_unique<std::atomic<double>>(0);
};

ObjectCache::Key CacheKeyOf(const Table& table, const KeyHashes::Search& search) {
  uint64_t parts = 0;
  for (const Part* part : search.parts) parts = MixBits(parts) + part->file.name.id;
  // A part that lacks a column reads its default, and after a rollback its id may come again.
  ByteWriter columns;
  for (const ColumnId column : search.columns) {
    columns.Varint(column);
    columns.WriteValue(table.schema.column(column).default_value);
  }
  return {parts, Checksum(columns.bytes())};
}

void AppendHashes(std::span<const Vector> keys, std::vector<uint32_t>& hashes) {
  const Buffer wide(keys[0].size() * sizeof(uint64_t));
  HashRows(keys, 0, keys[0].size(), 0, wide.as<uint64_t>());
  for (const uint64_t hash : std::span(wide.as<uint64_t>(), keys[0].size())) {
    hashes.push_back(static_cast<uint32_t>(hash >> 32));
  }
}

}  // namespace

StatusOr<std::shared_ptr<const KeyHashes>> KeyHashes::For(const Snapshot& snapshot,
                                                          const Table& table, const Search& search,
                                                          const WorkContext& work) {
  uint32_t rows = 0;
  for (const Part* part : search.parts) rows += part->rows;
  const double scanned_rows = search.scanned_share * rows +
                              cost::kRowsPerOpenedPart * static_cast<double>(search.parts.size());
  const auto has_own_form = [&](const Vector& key, ColumnId column) {
    return key.type().representation() == table.schema.column(column).type.representation();
  };
  if (!std::ranges::equal(search.keys, search.columns, has_own_form) ||
      scanned_rows < cost::kLeastRowsToHash ||
      scanned_rows < cost::kRowsPerProbedKey * static_cast<double>(search.keys[0].size())) {
    return nullptr;
  }

  ObjectCache& cache = snapshot.directory().objects;
  const ObjectCache::Key key = CacheKeyOf(table, search);
  if (auto cached = cache.Find<KeyHashes>(key)) return cached;
  STARBIT_ASSIGN_OR_RETURN(const auto scans, cache.Get<ScansSoFar>(key, [] {
    return StatusOr<ScansSoFar>(ScansSoFar());
  }));
  MemoryReservation memory(work.memory, "the hashes of a key");
  if ((*scans->count += search.scanned_share) <= cost::kScansBeforeHashing ||
      table.stored_rows() * kHashBytesPerRow > cache.limit_bytes() / 2 ||
      !memory.Resize(rows * (kHashBytesPerRow + sizeof(uint32_t)) + 2 * kChunkBytes).ok()) {
    return nullptr;
  }
  *scans->count = 0;  // In case they are evicted.
  return cache.Get<KeyHashes>(key, [&] { return Make(snapshot, table, search, rows, work); });
}

StatusOr<KeyHashes> KeyHashes::Make(const Snapshot& snapshot, const Table& table,
                                    const Search& search, uint32_t rows, const WorkContext& work) {
  std::vector<uint32_t> hashes;
  hashes.reserve(rows);
  std::vector<bool> has_null(rows);
  std::vector<Vector> keys(search.columns.size());
  for (const Part* part : search.parts) {
    STARBIT_ASSIGN_OR_RETURN(const auto readers,
                             snapshot.OpenColumns(table, *part, search.columns));
    for (const RowSlice slice : CutIntoSlices(readers, {kChunkBytes})) {
      for (size_t i = 0; i < keys.size(); ++i) {
        STARBIT_ASSIGN_OR_RETURN(keys[i], readers[i]->ReadSlice(slice, work.cancellation));
        for (size_t row = 0; readers[i]->directory().nulls > 0 && row < slice.size(); ++row) {
          if (keys[i].IsNull(row)) has_null[hashes.size() + row] = true;
        }
      }
      AppendHashes(keys, hashes);
    }
  }

  // A counting sort into buckets of four to eight rows.
  KeyHashes made;
  made.bucket_shift_ = 32 - std::max(static_cast<int>(std::bit_width(rows)) - 3, 1);
  made.starts_.resize(made.BucketOf(UINT32_MAX) + 2);
  for (uint32_t row = 0; row < rows; ++row)
    made.starts_[made.BucketOf(hashes[row])] += has_null[row] ? 0 : 1;
  std::partial_sum(made.starts_.begin(), made.starts_.end(), made.starts_.begin());
  made.entries_.resize(made.starts_.back());
  for (uint32_t row = 0; row < rows; ++row) {
    if (row % kMorselRows == 0) STARBIT_RETURN_IF_ERROR(work.cancellation.Check());
    if (has_null[row]) continue;
    made.entries_[--made.starts_[made.BucketOf(hashes[row])]] = row << 8 | (hashes[row] & 0xff);
  }
  return made;
}

std::vector<uint32_t> KeyHashes::Candidates(std::span<const Vector> keys) const {
  std::vector<uint32_t> hashes;
  AppendHashes(keys, hashes);
  std::vector<uint32_t> rows;
  for (const uint32_t hash : hashes) {
    for (uint32_t i = starts_[BucketOf(hash)]; i < starts_[BucketOf(hash) + 1]; ++i) {
      if (((entries_[i] ^ hash) & 0xff) == 0) rows.push_back(entries_[i] >> 8);
    }
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

}  // namespace starbit
