#include "compute/sort/sort_fields.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <utility>

#include "compute/hash/key_table.h"
#include "compute/sort/radix_sort.h"
#include "compute/vectors/dictionary.h"
#include "compute/vectors/row_access.h"

namespace starbit {
namespace {

template <typename Function>
Vector MakeWords(size_t size, Function word_of) {
  Vector words(TypeId::kBigInt, size);
  auto* data = words.mutable_data<int64_t>();
  for (size_t row = 0; row < size; ++row) data[row] = static_cast<int64_t>(word_of(row));
  return words;
}

// `words` are ordered as signed integers.
void AppendField(Vector words, bool descending, std::vector<SortField>& fields) {
  int64_t min = std::numeric_limits<int64_t>::max();
  int64_t max = std::numeric_limits<int64_t>::min();
  for (const int64_t word : std::span(words.data<int64_t>(), words.size())) {
    min = std::min(min, word);
    max = std::max(max, word);
  }
  if (min == max) return;
  const uint64_t extent = static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
  fields.push_back({.words = std::move(words),
                    .flip = descending ? ~uint64_t{0} : 0,
                    .base = static_cast<uint64_t>(descending ? ~max : min),
                    .bits = static_cast<int>(std::bit_width(extent))});
}

// The length of the prefix that `texts` share, given that they agree in `known` bytes.
template <typename Texts>
size_t SharedPrefix(std::span<const uint64_t> words, Texts text_of, size_t known) {
  std::string_view shared = text_of(words[0]);
  for (const uint64_t word : words) {
    const std::string_view text = text_of(word);
    shared = shared.substr(0, text.size());
    if (shared.size() <= known) return known;
    if (text.substr(known).starts_with(shared.substr(known))) continue;
    const auto ends = std::mismatch(shared.begin() + known, shared.end(), text.begin() + known);
    shared = shared.substr(0, ends.first - shared.begin());
  }
  return shared.size();
}

// Numbers the strings in ascending order, equal ones alike. Sorts by four bytes at a time, and
// then each group of ties by the bytes that follow.
std::vector<uint32_t> RankStrings(std::span<const std::string_view> strings) {
  constexpr size_t kComparedStrings = 12;
  struct Group {
    size_t first;
    size_t count;
    size_t depth;  // The strings agree in this many bytes, if short ones are padded with zeros.
  };
  std::vector<uint64_t> words(strings.size());  // Four bytes of a string, then its position.
  std::vector<uint64_t> scratch(strings.size());
  std::iota(words.begin(), words.end(), 0);
  const auto text_of = [&](uint64_t word) { return strings[static_cast<uint32_t>(word)]; };
  for (std::vector<Group> pending = {{0, strings.size(), 0}}; !pending.empty();) {
    const Group group = pending.back();
    pending.pop_back();
    const std::span members = std::span(words).subspan(group.first, group.count);
    bool any_bytes = false;
    for (uint64_t& word : members) {
      const std::string_view text = text_of(word);
      uint64_t bytes = 0;
      for (size_t at = group.depth; at < group.depth + 4; ++at) {
        bytes = bytes << 8 | (at < text.size() ? static_cast<uint8_t>(text[at]) : 0);
      }
      any_bytes |= text.size() > group.depth;
      word = bytes << 32 | static_cast<uint32_t>(word);
    }
    if (!any_bytes || members.size() <= kComparedStrings) {
      std::sort(members.begin(), members.end(), [&](uint64_t a, uint64_t b) {
        return (a ^ b) >> 32 != 0 ? a < b : text_of(a) < text_of(b);
      });
      continue;
    }
    uint64_t varying = 0;
    for (const uint64_t word : members) varying |= word ^ members[0];
    if (varying >> 32 == 0) {
      pending.push_back(
          {group.first, group.count, SharedPrefix(members, text_of, group.depth + 4)});
      continue;
    }
    RadixSort(members, scratch.data(), 32, std::max(32, static_cast<int>(std::bit_width(varying))));
    for (size_t start = 0, end = 1; start < members.size(); start = end++) {
      while (end < members.size() && (members[end] ^ members[start]) >> 32 == 0) ++end;
      if (end - start > 1) pending.push_back({group.first + start, end - start, group.depth + 4});
    }
  }
  std::vector<uint32_t> ranks(strings.size());
  uint32_t rank = 0;
  for (size_t i = 1; i < words.size(); ++i) {
    rank += text_of(words[i]) != text_of(words[i - 1]) ? 1 : 0;
    ranks[static_cast<uint32_t>(words[i])] = rank;
  }
  return ranks;
}

// Ranks only the distinct strings, or only the dictionary entries that occur.
Vector StringRanks(const Vector& key) {
  // A hash table would copy them.
  if (!key.is_dictionary() && key.nulls() == nullptr && key.bytes() > kLongTextBytes * key.size()) {
    const auto ranks = RankStrings({key.data<std::string_view>(), key.size()});
    return MakeWords(key.size(), [&](size_t row) { return ranks[row]; });
  }
  const Vector identities =
      key.is_dictionary() ? MakeWords(key.size(), [&](size_t row) { return key.codes()[row]; })
                          : key;
  KeyTable table({identities.type()});
  std::vector<uint32_t> ids(key.size());
  table.Insert({&identities, 1}, ids.data());
  Vector distinct = table.Keys(0, table.size())[0];
  if (key.is_dictionary()) {
    const auto* codes = distinct.data<int64_t>();
    distinct = key.dictionary()->Take(std::vector<uint32_t>(codes, codes + distinct.size()));
  }
  const auto ranks = RankStrings({distinct.data<std::string_view>(), distinct.size()});
  return MakeWords(key.size(), [&](size_t row) { return ranks[ids[row]]; });
}

// One or two vectors of signed words that order the rows which are not NULL.
std::vector<Vector> OrderedWords(const Vector& key) {
  const Representation representation = key.type().representation();
  if (representation == Representation::kString) return {StringRanks(key)};
  const Vector flat = key.Flatten();
  const size_t size = flat.size();
  if (representation == Representation::kInt64) return {flat};
  if (representation == Representation::kDouble) {
    return {MakeWords(size, [&](size_t row) { return SortableBits(flat.data<double>()[row]); })};
  }
  const auto* values = flat.data<Int128>();
  if (std::all_of(values, values + size, [](Int128 v) { return v == static_cast<int64_t>(v); })) {
    return {MakeWords(size, [&](size_t row) { return values[row]; })};
  }
  return {MakeWords(size, [&](size_t row) { return values[row] >> 64; }),
          MakeWords(size, [&](size_t row) { return values[row] ^ Int128 { 1 } << 63; })};
}

}  // namespace

int64_t SortableBits(double value) {
  if (std::isnan(value)) return std::numeric_limits<int64_t>::max();
  const auto bits = std::bit_cast<int64_t>(value + 0.0);  // -0 + 0 is 0.
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

void AppendSortFields(const Vector& key, SortDirection direction, std::vector<SortField>& fields) {
  std::vector<Vector> pieces = OrderedWords(key);
  if (EntriesOf(key).nulls() != nullptr) {
    const Vector nulls = MakeWords(key.size(), [&](size_t row) { return key.IsNull(row); });
    AppendField(nulls, direction.nulls_first, fields);
    const auto* is_null = nulls.data<int64_t>();
    const size_t sample = std::find(is_null, is_null + key.size() - 1, 0) - is_null;
    // All NULLs must tie, on a value that does not widen the range.
    for (Vector& piece : pieces) {
      const auto* words = piece.data<int64_t>();
      piece = MakeWords(key.size(), [&](size_t row) { return words[is_null[row] ? sample : row]; });
    }
  }
  for (Vector& piece : pieces) AppendField(std::move(piece), direction.descending, fields);
}

}  // namespace starbit
