#pragma once

#include <vector>

#include "compute/sort/external_sort.h"
#include "index/index_writer.h"

namespace starbit {

// Does the job of Postings for an index whose distinct values do not fit in memory: the pairs of
// value and row go through an external sort, and from there to the writer. For one thread.
class ExternalPostings {
 public:
  explicit ExternalPostings(const WorkContext& work) : work_(work), sort_({{0}, {{}}}, work) {}

  // Takes the values of the next rows. `unmatched` is as for Postings::Build, and counts from the
  // first of them.
  Status Add(const Vector& values, RowSpan unmatched);

  // Adds all entries to `writer`, and finishes it.
  Status WriteTo(IndexWriter& writer);

 private:
  const WorkContext& work_;
  ExternalSort sort_;
  uint32_t rows_ = 0;
  std::vector<uint32_t> null_rows_;
  std::vector<uint32_t> unmatched_rows_;
};

}  // namespace starbit
