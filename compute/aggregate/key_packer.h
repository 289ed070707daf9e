#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "compute/aggregate/reference_dictionary.h"

namespace starbit {

// Packs several keys into few 64-bit words, as dictionary codes and as offsets within a range of
// integers, so that grouping neither hashes nor copies their values. Other keys pass unchanged.
// Whether a row fits depends on its values alone, not on how they are encoded.
class KeyPacker {
 public:
  // A packing for rows like `sample`. Null if none would pay.
  static std::unique_ptr<KeyPacker> For(std::span<const Vector> sample, const WorkContext& work);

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
    // Without a dictionary, a value's code is its distance from this, and that of NULL is mask().
    uint64_t base = 0;
  };

  // Returns whether that saves anything.
  bool PlaceFields();
  void WidenRanges(size_t word, int spare_bits);
  static void PackCodes(size_t worker, const Field& field, const Vector& key, uint64_t* words,
                        std::vector<uint8_t>& misfits);
  static void PackOffsets(const Field& field, const Vector& key, uint64_t* words,
                          std::vector<uint8_t>& misfits);

  std::vector<Field> fields_;
  size_t word_count_ = 0;
  std::vector<Type> types_;
};

}  // namespace starbit
