#include "compute/hash/hash.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "compute/hash/key_equality.h"
#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

template <typename Word>
uint64_t Load(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

// These reduce a value to one word. `salt` decides which wider values share a word.
uint64_t ToWord(int64_t value, uint64_t /*salt*/) { return value; }

uint64_t ToWord(double value, uint64_t /*salt*/) {
  return std::isnan(value) ? ~uint64_t{0} : std::bit_cast<uint64_t>(value + 0.0);  // -0 + 0 is 0.
}

uint64_t ToWord(Int128 value, uint64_t salt) {
  return MixBits(static_cast<uint64_t>(value) ^ salt) + static_cast<uint64_t>(value >> 64);
}

[[gnu::always_inline]] inline uint64_t ToWord(std::string_view text, uint64_t salt) {
  const char* bytes = text.data();
  const size_t size = text.size();
  if (size > 16) return XXH3_64bits_withSeed(bytes, size, salt);
  uint64_t head = 0;
  uint64_t tail = 0;
  if (size >= 4) {
    // Four overlapping loads cover every length from 4 to 16 without a branch.
    const size_t step = size / 8 * 4;
    head = Load<uint32_t>(bytes) << 32 | Load<uint32_t>(bytes + step);
    tail = Load<uint32_t>(bytes + size - 4) << 32 | Load<uint32_t>(bytes + size - 4 - step);
  } else if (size > 0) {
    head = Load<uint8_t>(bytes) << 16 | Load<uint8_t>(bytes + size / 2) << 8 |
           Load<uint8_t>(bytes + size - 1);
  }
  return MixBits(head ^ salt) + tail + size * (salt | 1);
}

// Calls `visit(i, word)` for the row `first` + i.
template <typename Visitor>
void ForEachWord(const Vector& key, size_t first, size_t count, uint64_t salt, Visitor visit) {
  const int ignored_bits = IgnoredKeyBits(key.type());
  VisitRows(key, [=]<typename T>(const T* values, const uint8_t* nulls, auto at) {
    const auto word_of = [=](size_t entry) __attribute__((always_inline)) {
      if constexpr (std::is_same_v<T, Int128>) return ToWord(values[entry] >> ignored_bits, salt);
      return ToWord(values[entry], salt);
    };
    if (nulls == nullptr) {
      for (size_t i = 0; i < count; ++i) visit(i, word_of(at(first + i)));
      return;
    }
    for (size_t i = 0; i < count; ++i) {
      const size_t entry = at(first + i);
      visit(i, nulls[entry] != 0 ? salt : word_of(entry));
    }
  });
}

}  // namespace

void HashRows(std::span<const Vector> keys, size_t first, size_t count, uint64_t seed,
              uint64_t* hashes) {
  const uint64_t salt = MixBits(~seed);
  std::fill_n(hashes, count, seed);
  for (const Vector& key : keys) {
    if (key.is_dictionary() && key.dictionary()->size() <= count / 2) {
      const Vector& entries = *key.dictionary();
      const Buffer buffer(entries.size() * sizeof(uint64_t));
      auto* words = buffer.as<uint64_t>();
      ForEachWord(entries, 0, entries.size(), salt,
                  [=](size_t i, uint64_t word) { words[i] = word; });
      const uint32_t* codes = key.codes() + first;
      for (size_t i = 0; i < count; ++i) hashes[i] = MixBits(hashes[i] ^ words[codes[i]]);
    } else {
      ForEachWord(key, first, count, salt,
                  [=](size_t i, uint64_t word) { hashes[i] = MixBits(hashes[i] ^ word); });
    }
  }
}

}  // namespace starbit
