#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "index/index_form.h"
#include "index/postings.h"
#include "storage/snapshot.h"

namespace starbit {

// The rows of some entries of an index: where they are, and what it takes to get them.
struct IndexMatch {
  std::vector<uint32_t> bitmaps;    // Positions among the index's bitmaps.
  std::vector<EntryRange> listed;   // Stretches of its short lists.
  std::vector<EntryRange> entries;  // Only of an index with outlines.
  bool inverted = false;            // The wanted rows are all the others, which are cheaper to get.
  uint64_t rows = 0;                // The wanted ones.
  uint64_t bitmap_bytes = 0;
  double bitmap_nanos = 0;  // The estimated time to read the bitmaps for the whole part.
  double listed_nanos = 0;
};

// One bitmap index or join index of one part. Thread-safe.
class IndexReader {
 public:
  static StatusOr<std::shared_ptr<const IndexReader>> Open(const Snapshot& snapshot,
                                                           const Part& part, IndexId index);

  uint32_t value_count() const { return values_.directory().rows; }
  StatusOr<Vector> ReadValues() const { return values_.ReadRange(0, value_count()); }

  // If so, its bitmaps have a bit for each word of rows.
  bool has_outlines() const { return HasOutlines(form_); }
  // The entry of each row. Null if it has only bitmaps.
  const ColumnReaderPtr& codes() const { return codes_; }
  // Even the codes of a malformed block are below this.
  uint32_t code_limit() const { return 2 * entry_count(); }

  // The rows whose value is in `wanted`. No row without a dimension row is.
  StatusOr<IndexMatch> Find(const ValueSet& wanted) const;

  // The rows without a dimension row.
  StatusOr<IndexMatch> FindUnmatched() const;

  // All rows, so the positions of its bitmaps are 0, 1 and so on.
  StatusOr<IndexMatch> FindAll() const;
  uint32_t EntryOfBitmap(uint32_t position) const { return bitmaps_[position].entry; }

  // A row for each entry: its value, which is NULL for the last two, and its number of rows.
  StatusOr<Chunk> ReadSizes() const;

  // The rows of `match.listed`, entry by entry.
  StatusOr<std::vector<uint32_t>> ReadListed(const IndexMatch& match) const;

  BlockCache& cache() const { return values_.cache(); }
  // Writes the address of each of `bitmaps` to `addresses`.
  Status FetchBitmaps(const BlockCache::Guard& guard, std::span<const uint32_t> bitmaps,
                      const char** addresses) const;

  // The whole index, read from disk. It fails if its codes and its bitmaps disagree.
  StatusOr<Postings> ReadAll() const;

  size_t bytes() const;

 private:
  struct Bitmap {
    uint32_t entry;
    uint32_t rows;
    BlockRef block;
    uint32_t bits = 0;  // In an outline, its words.
  };

  IndexReader(Section section, uint32_t part_rows, Vector page_firsts, ColumnReader values,
              ColumnReader starts, ColumnReader listed);

  static StatusOr<IndexReader> Read(const Section& section, const Part& part, bool has_codes,
                                    BlockCache& cache);
  Status ReadCodes(const Part& part, ByteReader& in);

  uint32_t entry_count() const { return value_count() + Postings::kSpecialEntries; }
  // Turns the words of an outline at the end of `rows` into the rows that have the entry.
  static void FillOutline(const Vector& codes, uint32_t entry, size_t first,
                          std::vector<uint32_t>& rows);

  StatusOr<std::vector<EntryRange>> FindEntriesOf(const ValueSet& wanted) const;
  StatusOr<IndexMatch> Match(std::span<const EntryRange> entries) const;
  Status Validate(const Bitmap& bitmap, std::string_view bytes) const;

  Section section_;
  uint32_t part_rows_;
  Vector page_firsts_;  // The first value of each granule of `values_`.
  ColumnReader values_;
  Vector only_page_;     // All of `values_`, if they fit one granule.
  ColumnReader starts_;  // Where each entry's short list begins, and where the last one ends.
  ColumnReader listed_;
  std::vector<Bitmap> bitmaps_;  // By entry.
  std::shared_ptr<BlockCache::Slots> slots_;
  IndexForm form_ = IndexForm::kBitmaps;
  ColumnReaderPtr codes_;
};

}  // namespace starbit
