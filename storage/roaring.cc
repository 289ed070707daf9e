#include "storage/roaring.h"

#include <array>
#include <memory>
#include <new>

#include <roaring/roaring.h>

#include "base/bytes.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

// From the specification at https://github.com/RoaringBitmap/RoaringFormatSpec.
constexpr uint32_t kCookieWithoutRuns = 12346;
constexpr uint16_t kCookieWithRuns = 12347;
constexpr uint32_t kMinContainersWithOffsets = 4;
constexpr uint32_t kMaxArrayRows = 4096;
constexpr size_t kMorselWords = kMorselRows / 64;

using Container = BitmapView::Container;

uint32_t Load16(const char* bytes, size_t position) {
  return LoadUnaligned<uint16_t>(bytes + 2 * position);
}

size_t SizeOf(const Container& container) {
  if (container.kind == Container::Kind::kRuns) return 2 + 4 * Load16(container.data, 0);
  return container.kind == Container::Kind::kArray ? 2 * container.count : 8 * kMorselWords;
}

// Whether its rows ascend, are as many as it says, and are below `limit`.
bool IsValid(const Container& container, uint32_t limit) {
  const char* data = container.data;
  if (container.kind == Container::Kind::kArray) {
    bool ascends = true;
    for (size_t i = 1; i < container.count; ++i) ascends &= Load16(data, i - 1) < Load16(data, i);
    return ascends && Load16(data, container.count - 1) < limit;
  }
  if (container.kind == Container::Kind::kBitset) {
    for (uint32_t row = limit; row < kMorselRows; ++row) {
      if (TestBit(data, row)) return false;
    }
    return CountBits(data, kMorselWords) == container.count;
  }
  uint32_t end = 0;
  uint32_t count = 0;
  for (size_t run = 0; run < Load16(data, 0); ++run) {
    const uint32_t first = Load16(data, 1 + 2 * run);
    if (first < end) return false;
    end = first + Load16(data, 2 + 2 * run) + 1;
    count += end - first;
  }
  return end <= limit && count == container.count;
}

}  // namespace

std::string MakeBitmap(RowSpan rows, std::string_view base) {
  const auto free_bitmap = [](roaring_bitmap_t* bitmap) { roaring_bitmap_free(bitmap); };
  const std::unique_ptr<roaring_bitmap_t, decltype(free_bitmap)> bitmap(
      base.empty() ? roaring_bitmap_create()
                   : roaring_bitmap_portable_deserialize_safe(base.data(), base.size()));
  if (bitmap == nullptr) throw std::bad_alloc();
  roaring_bitmap_add_many(bitmap.get(), rows.size(), rows.data());
  roaring_bitmap_run_optimize(bitmap.get());
  std::string bytes(roaring_bitmap_portable_size_in_bytes(bitmap.get()), '\0');
  roaring_bitmap_portable_serialize(bitmap.get(), bytes.data());
  return bytes;
}

bool IsValidBitmap(std::string_view bytes, uint32_t count, uint32_t row_limit) {
  if (bytes.size() < 8) return false;
  if (Load16(bytes.data(), 0) != kCookieWithRuns &&
      LoadUnaligned<uint32_t>(bytes.data()) != kCookieWithoutRuns) {
    return false;
  }
  const BitmapView view(bytes.data());
  size_t at = view.first_container_;
  if (at > bytes.size()) return false;
  uint64_t rows = 0;
  for (uint32_t i = 0; i < view.containers_; ++i) {
    Container container = view.Describe(i);
    container.data = bytes.data() + at;
    const uint32_t first_row = view.MorselAt(i) * kMorselRows;
    if ((i > 0 && view.MorselAt(i) <= view.MorselAt(i - 1)) || first_row >= row_limit ||
        at + 2 > bytes.size() || at + SizeOf(container) > bytes.size() ||
        (view.offsets_ != 0 && LoadUnaligned<uint32_t>(&bytes[view.offsets_ + 4UL * i]) != at) ||
        !IsValid(container, std::min(row_limit - first_row, kMorselRows))) {
      return false;
    }
    at += SizeOf(container);
    rows += container.count;
  }
  return at == bytes.size() && rows == count;
}

void Container::AddTo(uint64_t* words, size_t word_count) const {
  if (kind == Kind::kArray) return SetBitsAt(words, data, count);
  if (kind == Kind::kBitset) return CombineBits(BitOp::kOr, words, data, word_count);
  const char* const end = data + SizeOf(*this);
  for (const char* run = data + 2; run < end; run += 4) {
    const uint32_t first = Load16(run, 0);
    const uint32_t extent = Load16(run, 1);
    if (extent >= 64) {
      SetBits(words, first, first + extent + 1);
      continue;
    }
    // A short run lies in one word or two, and which is too random for a branch.
    const uint64_t mask = (uint64_t{2} << extent) - 1;
    words[first / 64] |= mask << (first % 64);
    words[(first + extent) / 64] |= mask >> 1 >> (63 - first % 64);
  }
}

void Container::ListTo(uint32_t first, uint32_t* rows) const {
  if (kind == Kind::kArray) return ListPositions(data, count, first, rows);
  if (kind == Kind::kBitset) {
    std::array<uint64_t, kMorselWords> words;
    std::memcpy(words.data(), data, sizeof(words));
    BitsToRows(words.data(), words.size(), first, rows);
    return;
  }
  const char* const end = data + SizeOf(*this);
  for (const char* run = data + 2; run < end; run += 4) {
    const uint32_t row = first + Load16(run, 0);
    const uint32_t length = Load16(run, 1) + 1;
    for (uint32_t i = 0; i < 8; ++i) rows[i] = row + i;
    if (length > 8) ListRange(row, length, rows);
    rows += length;
  }
}

uint32_t Container::runs() const { return kind == Kind::kRuns ? Load16(data, 0) : count; }

BitmapView::BitmapView(const char* bytes) : bytes_(bytes) {
  const bool has_runs = Load16(bytes, 0) == kCookieWithRuns;
  containers_ = has_runs ? Load16(bytes, 1) + 1 : LoadUnaligned<uint32_t>(bytes + 4);
  if (has_runs) run_flags_ = 4;
  keys_ = has_runs ? run_flags_ + (containers_ + 7) / 8 : 8;
  first_container_ = keys_ + size_t{4} * containers_;
  if (!has_runs || containers_ >= kMinContainersWithOffsets) {
    offsets_ = first_container_;
    first_container_ += size_t{4} * containers_;
  }
}

uint32_t BitmapView::MorselAt(uint32_t position) const {
  return Load16(bytes_ + keys_, size_t{2} * position);
}

Container BitmapView::Describe(uint32_t position) const {
  const uint32_t count = Load16(bytes_ + keys_, size_t{2} * position + 1) + 1;
  if (run_flags_ != 0 && TestBit(bytes_ + run_flags_, position)) {
    return {Container::Kind::kRuns, count};
  }
  return {count <= kMaxArrayRows ? Container::Kind::kArray : Container::Kind::kBitset, count};
}

Container BitmapView::At(uint32_t position) const {
  Container container = Describe(position);
  if (offsets_ != 0) {
    container.data = bytes_ + LoadUnaligned<uint32_t>(bytes_ + offsets_ + size_t{4} * position);
  } else if (position == 0) {
    container.data = bytes_ + first_container_;
  } else {
    const Container before = At(position - 1);
    container.data = before.data + SizeOf(before);
  }
  return container;
}

Container BitmapView::Find(uint32_t morsel) const {
  // Most bitmaps have a container for every morsel.
  if (morsel < containers_ && MorselAt(morsel) == morsel) return At(morsel);
  uint32_t low = 0;
  for (uint32_t high = containers_; low < high;) {
    const uint32_t middle = (low + high) / 2;
    if (MorselAt(middle) < morsel) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < containers_ && MorselAt(low) == morsel ? At(low) : Container{};
}

void BitmapView::MarkMorsels(uint64_t* words) const {
  for (uint32_t i = 0; i < containers_; ++i) SetBit(words, MorselAt(i));
}

void BitmapView::AppendRows(std::vector<uint32_t>& rows) const {
  for (uint32_t i = 0; i < containers_; ++i) {
    const Container container = At(i);
    const size_t size = rows.size();
    rows.resize(size + container.count + kPaddingBytes / sizeof(uint32_t));
    container.ListTo(MorselAt(i) * kMorselRows, &rows[size]);
    rows.resize(size + container.count);
  }
}

}  // namespace starbit
