#include "formats/text/separator_map.h"

#include <array>

#include "compute/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/text/separator_map.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace starbit::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Adds `count` words for the bytes at `text` to `map`, from the word `first` on.
void MapWords(const char* text, Dialect dialect, size_t first, size_t count, SeparatorMap& map) {
  const hn::CappedTag<int8_t, SeparatorMap::kWordBits> tag;
  const auto delimiter = hn::Set(tag, static_cast<int8_t>(dialect.delimiter));
  const auto newline = hn::Set(tag, static_cast<int8_t>(dialect.newline));
  const auto* bytes = reinterpret_cast<const int8_t*>(text);
  uint64_t* const words = map.words.data() + first;
  auto all_bits = hn::Zero(tag);
  size_t newline_count = 0;
  for (size_t i = 0; i < count; ++i, bytes += SeparatorMap::kWordBits) {
    uint64_t word = 0;
    for (size_t lane = 0; lane < SeparatorMap::kWordBits; lane += hn::Lanes(tag)) {
      const auto loaded = hn::LoadU(tag, bytes + lane);
      const auto is_newline = hn::Eq(loaded, newline);
      uint64_t bits = 0;
      hn::StoreMaskBits(tag, hn::Or(is_newline, hn::Eq(loaded, delimiter)),
                        reinterpret_cast<uint8_t*>(&bits));
      word |= bits << lane;
      newline_count += hn::CountTrue(tag, is_newline);
      all_bits = hn::Or(all_bits, loaded);
    }
    words[i] = word;
  }
  map.newline_count += newline_count;
  map.is_ascii &= hn::AllFalse(tag, hn::Lt(all_bits, hn::Zero(tag)));
}

}  // namespace starbit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace starbit {

HWY_EXPORT(MapWords);

SeparatorMap MapSeparators(std::string_view text, Dialect dialect) {
  const size_t full_words = text.size() / SeparatorMap::kWordBits;
  SeparatorMap map{.words = std::vector<uint64_t>(full_words + 1)};
  HWY_DYNAMIC_DISPATCH(MapWords)(text.data(), dialect, 0, full_words, map);
  std::array<char, SeparatorMap::kWordBits> tail{};
  text.copy(tail.data(), tail.size(), full_words * SeparatorMap::kWordBits);
  HWY_DYNAMIC_DISPATCH(MapWords)(tail.data(), dialect, full_words, 1, map);
  return map;
}

}  // namespace starbit
#endif
