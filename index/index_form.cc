#include "index/index_form.h"

#include <algorithm>

namespace starbit {
namespace {

// Codes whose runs are this long take next to no space.
constexpr uint64_t kLongRunRows = 256;
// Outlines must be this much smaller than bitmaps, and must rule out all but this share of the
// rows.
constexpr uint64_t kLeastOutlineSaving = 4;
constexpr double kMostOutlinedShare = 0.25;

// Of ascending rows, each shifted right.
struct BitmapShape {
  BitmapShape(RowSpan rows, int shift) : bits(rows.empty() ? 0 : 1), runs(bits) {
    for (size_t i = 1; i < rows.size(); ++i) {
      const uint32_t gap = (rows[i] >> shift) - (rows[i - 1] >> shift);
      bits += gap > 0 ? 1 : 0;
      runs += gap > 1 ? 1 : 0;
    }
  }

  // As the smallest of roaring's containers.
  uint64_t Bytes(uint64_t all_bits) const {
    return std::min<uint64_t>({2ULL * bits, 4ULL * runs, all_bits / 8});
  }

  uint32_t bits;
  uint32_t runs;
};

}  // namespace

IndexForm ChooseForm(const Postings& postings, CodesWanted wanted) {
  if (wanted == CodesWanted::kNever || postings.entries() > kMostCodedEntries)
    return IndexForm::kBitmaps;
  const uint64_t rows = postings.starts.back();
  uint64_t runs = 0;
  uint64_t bitmap_bytes = 0;
  for (uint32_t entry = 0; entry < postings.entries(); ++entry) {
    const BitmapShape bitmap(postings.RowsOf(entry, entry + 1), 0);
    runs += bitmap.runs;
    bitmap_bytes += bitmap.Bytes(rows);
    if (wanted == CodesWanted::kIfRuns && runs * kLongRunRows > rows) return IndexForm::kBitmaps;
  }
  if (runs * kLongRunRows <= rows) return IndexForm::kBitmapsAndCodes;

  uint64_t outline_bytes = 0;
  double outlined_share = 0;  // For the value of an average row.
  for (uint32_t entry = 0; entry < postings.entries(); ++entry) {
    const BitmapShape outline(postings.RowsOf(entry, entry + 1), 6);
    outline_bytes += outline.Bytes(rows / 64);
    outlined_share += 64.0 * outline.bits / static_cast<double>(rows) *
                      static_cast<double>(postings.RowsOf(entry, entry + 1).size()) /
                      static_cast<double>(rows);
  }
  // Bitmaps of under a bit a row are too small to be worth replacing.
  const bool outlines = bitmap_bytes >= std::max(rows / 8, outline_bytes * kLeastOutlineSaving) &&
                        outlined_share <= kMostOutlinedShare;
  return outlines ? IndexForm::kOutlinesAndCodes : IndexForm::kBitmapsAndCodes;
}

}  // namespace starbit
