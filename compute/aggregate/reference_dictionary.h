#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "compute/hash/key_table.h"

namespace starbit {

// A dictionary that holds each value once, so that equal codes mean equal values and no others do.
// It gives its codes to the rows of any vector.
class ReferenceDictionary {
 public:
  // Of the values of `dictionary`. Null if it is too large, or the work is cancelled.
  static std::unique_ptr<ReferenceDictionary> Of(const std::shared_ptr<const Vector>& dictionary,
                                                 const WorkContext& work);

  const std::shared_ptr<const Vector>& entries() const { return entries_; }

  // Returns the code of each row, or kNoRow where there is none. They lie in `values` or in
  // `scratch`. Calls with different workers may overlap.
  const uint32_t* CodesOf(size_t worker, const Vector& values, uint32_t* scratch);

  // Whether every row of `values` is sure to have a code.
  bool HasAllOf(const Vector& values) const {
    return values.is_dictionary() &&
           (values.dictionary() == entries_ || values.dictionary() == original_.dictionary);
  }

  explicit ReferenceDictionary(const WorkContext& work)
      : memory_(work.memory, "an aggregation"), last_seen_(work.threads) {}

 private:
  struct OtherDictionary {
    std::shared_ptr<const Vector> dictionary;
    size_t rows = 0;              // That have come with it.
    std::vector<uint32_t> codes;  // For its entries, once enough rows have come to pay for that.
  };

  const KeyTable& Index();

  std::shared_ptr<const Vector> entries_;
  OtherDictionary original_;  // The one that this was made from, if it repeats values.
  MemoryReservation memory_;
  std::once_flag indexed_;
  std::optional<KeyTable> index_;
  std::vector<OtherDictionary> last_seen_;  // By worker.
};

}  // namespace starbit
