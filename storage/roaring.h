#pragma once

// Sets of rows in the portable roaring format. CRoaring writes them; they are read in place.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/vector.h"
#include "compute/kernels/bitset.h"

namespace starbit {

// The unit of parallel work, and the rows of one roaring container.
inline constexpr uint32_t kMorselRows = 65536;

constexpr uint32_t MorselsOf(uint32_t rows) { return (rows + kMorselRows - 1) / kMorselRows; }

// The bitmap of `rows` and, unless it is empty, those of the bitmap `base`.
std::string MakeBitmap(RowSpan rows, std::string_view base = {});

// Whether `bytes` is a well-formed bitmap of exactly `count` rows, all below `row_limit`.
bool IsValidBitmap(std::string_view bytes, uint32_t count, uint32_t row_limit);

// Reads a bitmap that IsValidBitmap has accepted.
class BitmapView {
 public:
  // The rows of one morsel.
  struct Container {
    enum class Kind : uint8_t { kArray, kBitset, kRuns };

    // Sets their bits.
    void AddTo(uint64_t* words, size_t word_count) const;
    // Writes them, counting from `first`. `rows` is padded.
    void ListTo(uint32_t first, uint32_t* rows) const;
    // How many runs it is stored as. A row in an array or a bitset counts as one.
    uint32_t runs() const;

    Kind kind = Kind::kArray;
    uint32_t count = 0;
    const char* data = nullptr;
  };

  explicit BitmapView(const char* bytes);

  // Of no rows if the bitmap has none there.
  Container Find(uint32_t morsel) const;

  // Sets the bit of each morsel that has rows.
  void MarkMorsels(uint64_t* words) const;

  void AppendRows(std::vector<uint32_t>& rows) const;

 private:
  friend bool IsValidBitmap(std::string_view bytes, uint32_t count, uint32_t row_limit);

  uint32_t MorselAt(uint32_t position) const;
  Container Describe(uint32_t position) const;
  Container At(uint32_t position) const;

  const char* bytes_;
  uint32_t containers_;
  // Places in `bytes_`, or 0 for a table that the bitmap lacks.
  size_t run_flags_ = 0;
  size_t keys_;
  size_t offsets_ = 0;
  size_t first_container_;
};

}  // namespace starbit
