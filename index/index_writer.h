#pragma once

#include <vector>

#include "compute/vectors/vector_builder.h"
#include "index/index_form.h"
#include "index/postings.h"
#include "storage/column_writer.h"

namespace starbit {

// Lays out one index of one part, entry by entry, and holds little more than a page of it. A long
// list of rows becomes a roaring bitmap. Short ones, for which roaring's headers would outweigh the
// rows, are stored end to end as one packed column.
class IndexWriter {
 public:
  // `value_bytes` is what an average value takes in a flat vector.
  IndexWriter(const Part& part, Type type, size_t value_bytes, SectionData& section,
              const WorkContext& work);

  // These two take the values and the entries' rows in the order of Postings, each at its own pace.
  Status AddValues(const Vector& values);
  Status AddEntry(RowSpan rows);

  Status Finish();

  // All of the above, which alone give only bitmaps.
  Status Write(const Postings& postings, IndexForm form);

 private:
  Status FlushLists();
  Status WriteCodes(const Postings& postings);

  SectionData& section_;
  const WorkContext& work_;
  const size_t min_bitmap_rows_;
  const uint32_t page_rows_;
  const uint32_t granule_rows_;
  IndexForm form_ = IndexForm::kBitmaps;
  ColumnWriter values_;
  ColumnWriter starts_;
  ColumnWriter listed_;
  VectorBuilder page_firsts_;
  size_t value_count_ = 0;
  size_t entries_ = 0;
  uint32_t listed_count_ = 0;
  std::vector<uint32_t> new_starts_;
  std::vector<uint32_t> new_listed_;
  ByteWriter bitmaps_;
  ByteWriter outline_sizes_;
  size_t bitmap_count_ = 0;
};

}  // namespace starbit
