#include "compute/aggregate/key_packer.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "compute/aggregate/accumulator.h"
#include "compute/eval/lanes.h"
#include "compute/kernels/lists.h"

namespace starbit {
namespace {

// GroupCache serves up to so many combinations from an array, which is faster still.
constexpr double kMostCachedCombinations = 1 << 19;
// A range is at least 2^6 times that of the sample, and takes what else its word has left.
constexpr int kMarginBits = 6;
constexpr int kMostSampledBits = 48;
// The states of so many stay in the cache.
constexpr double kMostCombinationsInAnyOrder = 1 << 16;

IntRange RangeOfSample(const Vector& integers) {
  if (integers.bounds()) return *integers.bounds();
  const IntRange hull = RangeOfValues(integers);
  return hull.low <= hull.high ? hull : IntRange{0, 0};
}

bool IsFlatInteger(const Vector& key) {
  return !key.is_dictionary() && key.type().representation() == Representation::kInt64;
}

// One that seldom changes from row to row. If it leads, a chunk's slots lie close together.
std::optional<size_t> FindSteadyKey(std::span<const Vector> sample) {
  constexpr size_t kSteps = 16;
  const size_t step = sample[0].size() / kSteps;
  for (size_t key = 0; key < sample.size() && step > 1; ++key) {
    size_t changes = 0;
    for (size_t i = 1; i < kSteps; ++i)
      changes += sample[key].Get(i * step) == sample[key].Get((i - 1) * step) ? 0 : 1;
    if (changes <= kSteps / 4) return key;
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<KeyPacker> KeyPacker::For(std::span<const Vector> sample, const WorkContext& work,
                                          uint64_t most_slots, std::optional<size_t> leading) {
  std::vector<IntRange> ranges(sample.size());
  double combinations = 1;
  bool is_known = most_slots > 0;
  for (size_t i = 0; i < sample.size(); ++i) {
    is_known &= sample[i].is_dictionary() || sample[i].bounds().has_value();
    if (IsFlatInteger(sample[i])) {
      ranges[i] = RangeOfSample(sample[i]);
      combinations *= static_cast<double>(ranges[i].extent()) + 1;
    } else {
      combinations *= sample[i].is_dictionary()
                          ? static_cast<double>(sample[i].dictionary()->size())
                          : 2 * kMostCachedCombinations;
    }
  }
  if (sample.empty() || (!is_known && combinations <= kMostCachedCombinations)) return nullptr;

  auto packer = std::make_unique<KeyPacker>();
  for (size_t i = 0; i < sample.size(); ++i) {
    Field& field = packer->fields_.emplace_back();
    field.type = sample[i].type();
    const uint64_t extent = ranges[i].extent();
    if (IsFlatInteger(sample[i]) && std::bit_width(extent) <= kMostSampledBits) {
      field.is_sampled = !sample[i].bounds();
      field.range.base = static_cast<uint64_t>(ranges[i].low) + (field.is_sampled ? extent / 2 : 0);
      field.range.count = extent + 1;
      field.bits = static_cast<int>(std::bit_width(field.range.count)) +
                   (field.is_sampled ? kMarginBits : 0);
    } else if (sample[i].is_dictionary()) {
      field.dictionary = ReferenceDictionary::Of(sample[i].dictionary(), work);
      if (field.dictionary == nullptr) continue;
      field.range.count = field.dictionary->entries()->size() - 1;
      field.bits = static_cast<int>(std::bit_width(field.range.count | 1));
    }
  }
  const auto is_packed = [](const Field& field) { return field.bits > 0; };
  if (!leading && std::ranges::all_of(packer->fields_, is_packed) &&
      combinations > kMostCombinationsInAnyOrder)
    leading = FindSteadyKey(sample);
  const bool saves_work = packer->PlaceFields(leading);
  if (packer->slots_ && *packer->slots_ > most_slots) packer->slots_.reset();
  return saves_work || packer->slots_ ? std::move(packer) : nullptr;
}

bool KeyPacker::PlaceFields(std::optional<size_t> leading) {
  std::vector<int> spare_bits;
  for (Field& field : fields_) {
    if (field.bits == 0) continue;
    while (field.column < spare_bits.size() && spare_bits[field.column] < field.bits)
      ++field.column;
    if (field.column == spare_bits.size()) spare_bits.push_back(64);
    spare_bits[field.column] -= field.bits;
  }
  word_count_ = spare_bits.size();
  for (size_t word = 0; word < word_count_; ++word) WidenRanges(word, spare_bits[word]);

  types_.assign(word_count_, TypeId::kBigInt);
  for (Field& field : fields_) {
    if (field.bits > 0) continue;
    field.column = types_.size();
    types_.push_back(field.type);
  }

  // The codes that the highest field lacks make no slots, and the widest tends to lack the most.
  std::vector<size_t> order(fields_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](size_t i) { return std::pair(i == leading, fields_[i].bits); });
  std::vector<int> used_bits(word_count_);
  bool has_codes = false;
  for (const size_t i : order) {
    Field& field = fields_[i];
    if (field.bits == 0) continue;
    has_codes |= field.dictionary != nullptr;
    field.shift = std::exchange(used_bits[field.column], used_bits[field.column] + field.bits);
    if (!field.is_sampled) continue;
    field.range.base -= field.mask() / 2;
    field.range.count = field.mask();
  }
  if (types_.size() == 1 && word_count_ == 1 && used_bits[0] < 31) {
    const Field& highest = fields_[order.back()];
    slots_ = (highest.range.count + 1) << highest.shift;
  }
  return has_codes || types_.size() < fields_.size();
}

// The narrowest first, since a key that the rows are sorted by shows the least of its range.
void KeyPacker::WidenRanges(size_t word, int spare_bits) {
  for (; spare_bits > 0; --spare_bits) {
    Field* narrowest = nullptr;
    for (Field& field : fields_) {
      if (!field.is_sampled || field.column != word) continue;
      if (narrowest == nullptr || field.bits < narrowest->bits) narrowest = &field;
    }
    if (narrowest != nullptr) ++narrowest->bits;
  }
}

Chunk KeyPacker::Pack(size_t worker, const Chunk& rows, std::vector<uint8_t>& misfits) {
  Chunk packed{.rows = rows.rows};
  packed.columns.reserve(rows.columns.size());
  const Buffer scratch(rows.rows * sizeof(uint32_t));
  std::vector<bool> is_first(word_count_, true);
  while (packed.columns.size() < word_count_) {
    packed.columns.push_back(slots_ ? Vector::Narrow(TypeId::kBigInt, rows.rows, {0, *slots_ - 1})
                                    : Vector(TypeId::kBigInt, rows.rows));
  }
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    if (i >= fields_.size() || fields_[i].bits == 0) {
      packed.columns.push_back(rows.columns[i]);
      continue;
    }
    const Field& field = fields_[i];
    Vector& words = packed.columns[field.column];
    const bool first = is_first[field.column];
    is_first[field.column] = false;
    if (field.bits >= 32) {
      if (first) std::fill_n(words.mutable_data<uint64_t>(), rows.rows, 0);
      PackOffsets(field, rows.columns[i].Flatten(), words.mutable_data<uint64_t>(), misfits);
      continue;
    }
    const RowSpan codes(CodesOf(worker, field, rows.columns[i], scratch.as<uint32_t>(), misfits),
                        rows.rows);
    if (slots_) {
      PlaceField(codes, field.shift, first, words.mutable_data<uint32_t>());
    } else {
      PlaceField(codes, field.shift, first, words.mutable_data<uint64_t>());
    }
  }
  return packed;
}

const uint32_t* KeyPacker::CodesOf(size_t worker, const Field& field, const Vector& key,
                                   uint32_t* scratch, std::vector<uint8_t>& misfits) {
  const size_t rows = key.size();
  const auto note_misfits = [&](auto is_misfit) {
    for (size_t row = 0; row < rows; ++row) {
      if (!is_misfit(row)) continue;
      misfits.resize(rows);
      misfits[row] = 1;
    }
  };
  if (field.dictionary != nullptr) {
    const uint32_t* codes = field.dictionary->CodesOf(worker, key, scratch);
    if (!field.dictionary->HasAllOf(key))
      note_misfits([=](size_t row) { return codes[row] == kNoRow; });
    return codes;
  }
  const Vector values = DecodeNarrow(key);
  field.range.Encode(values, scratch);
  if (!field.range.IsSureToCover(values)) {
    note_misfits(
        [&](size_t row) { return scratch[row] == field.range.count && !values.IsNull(row); });
  }
  return scratch;
}

void KeyPacker::PackOffsets(const Field& field, const Vector& key, uint64_t* __restrict words,
                            std::vector<uint8_t>& misfits) {
  const size_t rows = key.size();
  const auto* values = key.data<uint64_t>();
  const uint8_t* nulls = key.nulls();
  const uint64_t count = field.range.count;
  const uint64_t base = field.range.base;
  const int shift = field.shift;
  bool any_misfit = false;
  for (size_t row = 0; row < rows; ++row) {
    const bool is_null = nulls != nullptr && nulls[row] != 0;
    const uint64_t offset = values[row] - base;
    words[row] |= (is_null ? count : offset) << shift;
    any_misfit |= !is_null && offset >= count;
  }
  if (!any_misfit) return;
  misfits.resize(rows);
  ForEachPresentRow(key, [&](size_t row) { misfits[row] |= values[row] - base >= count; });
}

Chunk KeyPacker::Unpack(const Chunk& rows) const {
  const size_t size = rows.rows;
  Chunk unpacked{.rows = size};
  for (const Field& field : fields_) {
    const Vector& packed = rows.columns[field.column];
    if (field.bits == 0) {
      unpacked.columns.push_back(packed);
      continue;
    }
    const uint64_t mask = field.mask();
    const auto code = [words = packed.data<uint64_t>(), shift = field.shift, mask](size_t row) {
      return words[row] >> shift & mask;
    };
    if (field.dictionary != nullptr) {
      uint32_t* codes =
          unpacked.columns.emplace_back(field.dictionary->entries(), size).mutable_codes();
      for (size_t row = 0; row < size; ++row) codes[row] = static_cast<uint32_t>(code(row));
      continue;
    }
    Vector& key = unpacked.columns.emplace_back(field.type, size);
    auto* values = key.mutable_data<uint64_t>();
    for (size_t row = 0; row < size; ++row) {
      values[row] = code(row) == field.range.count ? 0 : code(row) + field.range.base;
      if (code(row) == field.range.count) key.mutable_nulls()[row] = 1;
    }
    if (field.is_sampled) continue;
    key.set_bounds(IntRange{static_cast<int64_t>(field.range.base),
                            static_cast<int64_t>(field.range.base + field.range.count - 1)});
  }
  unpacked.columns.insert(unpacked.columns.end(), rows.columns.begin() + std::ssize(types_),
                          rows.columns.end());
  return unpacked;
}

}  // namespace starbit
