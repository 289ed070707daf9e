#pragma once

// An index has a bitmap of the rows of each value. A join index may also have *codes*: a column
// with the number of each row's entry. Where rows are clustered by a coarser attribute, a value
// lies scattered within few stretches of rows. Its bitmap then costs two bytes a row and its codes
// far less, so the index keeps the codes and only an *outline* of each bitmap: a bit for each word
// of 64 rows in which the value occurs. A lookup tests the codes of those words. A value that
// is too rare to occur in every word of its stretches gets a *loose* outline, without short gaps.

#include <cstdint>
#include <vector>

#include "index/postings.h"

namespace starbit {

// The numbers are stored in database files.
enum class IndexForm : uint8_t {
  kBitmaps,
  kBitmapsAndCodes,
  kOutlinesAndCodes,
  kLooseOutlinesAndCodes,
};

inline bool HasOutlines(IndexForm form) { return form >= IndexForm::kOutlinesAndCodes; }

enum class CodesWanted : uint8_t { kNever, kIfRuns, kAlways };

inline constexpr uint32_t kMostCodedEntries = 65536;

// By the estimated sizes.
IndexForm ChooseForm(const Postings& postings, CodesWanted wanted);

// The words of the outline of ascending rows. Requires: HasOutlines(form).
std::vector<uint32_t> OutlineOf(RowSpan rows, IndexForm form);

}  // namespace starbit
