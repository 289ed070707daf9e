#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "compute/aggregate/integer_coder.h"
#include "compute/aggregate/reference_dictionary.h"

namespace starbit {

// Packs several keys into few 64-bit words, as dictionary codes and as offsets within a range of
// integers, so that grouping neither hashes nor copies their values. Other keys pass unchanged.
// Whether a row fits depends on its values alone, not on how they are encoded.
class KeyPacker {
 public:
  // A packing for rows like `sample`. Null if none would pay. If all keys come with bounds or a
  // dictionary, one of up to `most_slots` always does. The `leading` key gets the highest bits.
  static std::unique_ptr<KeyPacker> For(std::span<const Vector> sample, const WorkContext& work,
                                        uint64_t most_slots = 0,
                                        std::optional<size_t> leading = std::nullopt);

  // If set, there is one packed key, which is narrow and below this.
  std::optional<uint32_t> slots() const { return slots_; }

  Type TypeOf(size_t key) const { return fields_[key].type; }
  // Of the packed keys.
  const std::vector<Type>& types() const { return types_; }

  // Replaces the leading key columns of `rows`. If any row does not fit, `misfits` gets a byte for
  // each that is 1 where it does not. Calls with different workers may overlap.
  Chunk Pack(size_t worker, const Chunk& rows, std::vector<uint8_t>& misfits);

  // The reverse. Thread-safe.
  Chunk Unpack(const Chunk& rows) const;

 private:
  struct Field {
    uint64_t mask() const { return ~uint64_t{0} >> (64 - bits); }

    Type type;
    size_t column = 0;  // Among the packed keys.
    int bits = 0;       // None if the key passes unchanged.
    int shift = 0;
    std::unique_ptr<ReferenceDictionary> dictionary;
    IntegerCoder range;       // With a dictionary, only its `count` applies: the greatest code.
    bool is_sampled = false;  // Its range is a guess, which takes what bits are left.
  };

  // Returns whether that saves anything.
  bool PlaceFields(std::optional<size_t> leading);
  void WidenRanges(size_t word, int spare_bits);
  // The codes of a field of under 32 bits, which lie in `key` or in `scratch`.
  static const uint32_t* CodesOf(size_t worker, const Field& field, const Vector& key,
                                 uint32_t* scratch, std::vector<uint8_t>& misfits);
  static void PackOffsets(const Field& field, const Vector& key, uint64_t* words,
                          std::vector<uint8_t>& misfits);

  std::vector<Field> fields_;
  size_t word_count_ = 0;
  std::optional<uint32_t> slots_;
  std::vector<Type> types_;
};

}  // namespace starbit
