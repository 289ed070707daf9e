#pragma once

#include <cstdint>

#include "index/postings.h"
#include "storage/section.h"

namespace starbit {

// Lays out one index of one part. A long list of rows becomes a roaring bitmap. Short ones, for
// which roaring's headers would outweigh the rows, are stored end to end as one packed column.
StatusOr<SectionData> WriteIndex(const Postings& postings, const Part& part);

}  // namespace starbit
