#pragma once

// Every constant by which a scan chooses how to find its rows. Times are nanoseconds on one core,
// and only their ratios matter. No value here changes an answer.

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace starbit::cost {

// Starting to scan a part, which also settles ties on tiny tables in favor of a declared index.
inline constexpr double kScan = 2000;

// Testing packed values when most rows are tested, by the row.
inline constexpr double kRowInRun = 0.02;
inline constexpr double kRowInRange = 0.03;
inline constexpr double kRowInRangePerBit = 0.01;
inline constexpr double kRowInFurtherRange = 0.02;
inline constexpr double kRowInBitset = 0.45;
inline constexpr double kRowInManyRanges = 5;
// Testing the packed value of a row from a list, in any of these ways.
inline constexpr double kListedRow = 4;
// Decoding a row's values and evaluating one comparison of them.
inline constexpr double kDecodedRow = 8;
// Evaluating a predicate for one value that a column may have.
inline constexpr double kTriedValue = 8;

// Scanning a dimension for its matching keys.
inline constexpr double kDimensionRow = 1;
inline constexpr double kFoundKey = 4;

// Turning an index's entries into the bitsets of morsels.
inline constexpr double kShortListRow = 6;
inline constexpr double kArrayByte = 0.4;
inline constexpr double kBitsetByte = 0.04;
inline constexpr double kContainer = 30;
inline constexpr double kOutlinedRow = 0.1;    // Testing its code.
inline constexpr double kCombinedRow = 0.003;  // Clearing a bitset and combining it with another.

// Looking keys up in an index on them.
inline constexpr double kSearchedKey = 200;
inline constexpr double kRowOfKey = 2;

// Reading the attribute of a selected row, through its key, and counting it.
inline constexpr double kCountedRow = 3;

// A cell of an aggregate index: testing it, and merging it into its group.
inline constexpr double kTestedCell = 2;
inline constexpr double kMergedCell = 12;
// So many cells take less time than finding out how many rows a filter leaves.
inline constexpr size_t kFewCells = 32768;

// The share of rows that a condition is taken to keep if nothing tells.
inline constexpr double kUnknownSelectivity = 0.5;
// The join that offered keys tests every row again, so they must drop a good share of the rows.
inline constexpr double kMaxOfferSelectivity = 0.6;

// A dimension is worth scanning for the sake of key ranges if the fact is this much larger.
inline constexpr uint64_t kFactRowsPerRangeKey = 256;
// A predicate is tried on a column's values for the sake of pruning, before it is known how many
// rows would reach it, if they are few or the rows are this many more.
inline constexpr double kFewTriedValues = 1024;
inline constexpr double kRowsPerTriedValue = 64;
// Up to this many values of an attribute are tried against a predicate, to look them up.
inline constexpr size_t kMaxTriedAttributeValues = 65536;
// Up to this many keys, or ranges of values, are searched for one by one.
inline constexpr size_t kFewKeys = 1024;
// Searching a dictionary for a key costs as much as testing so many of its entries.
inline constexpr size_t kEntriesPerSearchedKey = 64;
// The keys of a dimension's matching rows are hashed if the rows are this rare, and otherwise taken
// by their slots.
inline constexpr uint64_t kRowsPerHashedKey = 1024;
// Rows sparser than this are listed. Roaring draws the same line.
inline constexpr uint32_t kRowsPerListedRow = 16;
// Runs this long are not listed, however few.
inline constexpr uint32_t kUnlistedRunRows = 32;
// Bitmaps this small are read while a scan is planned, to rule out morsels.
inline constexpr uint32_t kRowsPerPlannedByte = 64;
// A predicate with more comparisons than this is evaluated as a whole.
inline constexpr size_t kMaxTerms = 64;

// A unique key is hashed after so many whole scans for it, if a search would scan this many rows,
// and this many for each key. Searching a part at all counts as a number of rows.
inline constexpr double kScansBeforeHashing = 2;
inline constexpr double kLeastRowsToHash = 16384;
inline constexpr double kRowsPerProbedKey = 128;
inline constexpr double kRowsPerOpenedPart = 2048;

// Finding `keys` keys in an index of `values` values over `rows` rows.
inline double OfKeyLookup(size_t keys, uint32_t values, uint32_t rows) {
  const double found_rows =
      static_cast<double>(std::min<size_t>(keys, values)) * rows / std::max(values, 1U);
  return static_cast<double>(keys) * kSearchedKey + found_rows * kRowOfKey;
}

}  // namespace starbit::cost
