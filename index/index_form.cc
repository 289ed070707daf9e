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
constexpr uint32_t kLongestFilledGapWords = 32;

// Of ascending numbers.
struct BitmapShape {
  explicit BitmapShape(RowSpan numbers) : bits(numbers.size()), runs(std::min(bits, 1U)) {
    for (size_t i = 1; i < numbers.size(); ++i) runs += numbers[i] - numbers[i - 1] > 1 ? 1 : 0;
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
    const BitmapShape bitmap(postings.RowsOf(entry, entry + 1));
    runs += bitmap.runs;
    bitmap_bytes += bitmap.Bytes(rows);
    if (wanted == CodesWanted::kIfRuns && runs * kLongRunRows > rows) return IndexForm::kBitmaps;
  }
  if (runs * kLongRunRows <= rows) return IndexForm::kBitmapsAndCodes;

  // Bitmaps of under a bit a row are too small to be worth replacing.
  if (bitmap_bytes < rows / 8) return IndexForm::kBitmapsAndCodes;
  for (const IndexForm form : {IndexForm::kOutlinesAndCodes, IndexForm::kLooseOutlinesAndCodes}) {
    uint64_t bytes = 0;
    double share = 0;  // For the value of an average row.
    for (uint32_t entry = 0; entry < postings.entries() && share <= kMostOutlinedShare; ++entry) {
      const RowSpan own = postings.RowsOf(entry, entry + 1);
      const BitmapShape outline(OutlineOf(own, form));
      bytes += outline.Bytes(rows / 64);
      share +=
          64.0 * outline.bits * static_cast<double>(own.size()) / static_cast<double>(rows * rows);
    }
    if (share > kMostOutlinedShare) break;
    if (bytes * kLeastOutlineSaving <= bitmap_bytes) return form;
  }
  return IndexForm::kBitmapsAndCodes;
}

std::vector<uint32_t> OutlineOf(RowSpan rows, IndexForm form) {
  const uint32_t reach =
      1 + (form == IndexForm::kLooseOutlinesAndCodes ? kLongestFilledGapWords : 0);
  std::vector<uint32_t> words;
  for (const uint32_t row : rows) {
    if (words.empty() || row / 64 - words.back() > reach) words.push_back(row / 64);
    while (words.back() < row / 64) words.push_back(words.back() + 1);
  }
  return words;
}

}  // namespace starbit
