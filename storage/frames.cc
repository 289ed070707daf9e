#include "storage/frames.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/buffer.h"
#include "compute/kernels/lists.h"
#include "compute/kernels/packed.h"

namespace starbit {
namespace {

constexpr size_t kFrameRows = 64;
// Four ordinals fit one unaligned load.
constexpr int kMostWidth = 14;
// A frame's header has its width in so many bits, and above them its minimum.
constexpr int kWidthBits = 4;

// Moves four packed values apart, within one word.
class Widener {
 public:
  Widener(int from, int to)
      : from_(from),
        to_(to),
        pair_mask_((uint64_t{1} << 2 * from) - 1),
        even_mask_(((uint64_t{1} << from) - 1) * (1 + (uint64_t{1} << 2 * to))) {}

  uint64_t operator()(uint64_t four) const {
    const uint64_t pairs = (four & pair_mask_) | (four >> 2 * from_ & pair_mask_) << 2 * to_;
    return (pairs & even_mask_) | (pairs >> from_ & even_mask_) << to_;
  }

 private:
  int from_;
  int to_;
  uint64_t pair_mask_;
  uint64_t even_mask_;
};

}  // namespace

bool WriteFrames(std::span<const int64_t> ordinals, const Granule& granule, ByteWriter& out) {
  if (granule.width > kMostWidth || ordinals.size() % kFrameRows != 0) return false;
  const size_t frames = ordinals.size() / kFrameRows;
  const auto frame_at = [&](size_t i) { return ordinals.subspan(i * kFrameRows, kFrameRows); };
  std::array<int64_t, kMaxGranuleRows / kFrameRows> headers;
  const size_t header_bytes = PackedBytes(frames, granule.width + kWidthBits);
  size_t bytes = header_bytes;
  for (size_t i = 0; i < frames; ++i) {
    const IntRange bounds = BoundsOf(frame_at(i));
    const int width = PackedWidth(bounds.extent());
    headers[i] = (bounds.low - granule.bounds.low) << kWidthBits | width;
    bytes += PackedBytes(kFrameRows, width);
  }
  if (10 * bytes > 9 * PackedBytes(ordinals.size(), granule.width)) return false;

  const Buffer memory(bytes);
  Pack({headers.data(), frames}, 0, granule.width + kWidthBits, memory.as<char>());
  char* next = memory.as<char>() + header_bytes;
  for (size_t i = 0; i < frames; ++i) {
    const auto width = static_cast<int>(headers[i] % (1 << kWidthBits));
    Pack(frame_at(i), granule.bounds.low + (headers[i] >> kWidthBits), width, next);
    next += PackedBytes(kFrameRows, width);
  }
  out.Raw({memory.as<char>(), bytes});
  return true;
}

void ExpandFrames(const Granule& granule, uint32_t rows, ByteReader& in, char* expanded) {
  const int to = granule.width;
  in.Expect(to > 0 && to <= kMostWidth && rows % kFrameRows == 0);
  if (!in.ok()) return;
  const size_t frames = rows / kFrameRows;
  const Packed headers{in.Raw(PackedBytes(frames, to + kWidthBits)).data(), to + kWidthBits, 0};
  const uint64_t ones = (1 + (uint64_t{1} << to)) * (1 + (uint64_t{1} << 2 * to));
  for (size_t i = 0; i < frames && in.ok(); ++i) {
    const auto from = static_cast<int>(headers.Offset(i) % (1 << kWidthBits));
    in.Expect(from <= to);
    const char* packed = in.Raw(PackedBytes(kFrameRows, from)).data();
    if (!in.ok()) return;
    const uint64_t minima = (headers.Offset(i) >> kWidthBits) * ones;
    const Widener widen(from, to);
    // Eight values take as many bytes as one takes bits.
    for (size_t row = 0; row < kFrameRows; row += 8, packed += from, expanded += to) {
      const uint64_t low = widen(LoadUnaligned<uint64_t>(packed)) + minima;
      const uint64_t high =
          widen(LoadUnaligned<uint64_t>(packed + from / 2) >> (from % 2 * 4)) + minima;
      const std::array<uint64_t, 2> eight = {low | high << 4 * to, high >> (64 - 4 * to)};
      std::memcpy(expanded, eight.data(), sizeof(eight));
    }
  }
}

}  // namespace starbit
