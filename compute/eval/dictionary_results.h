#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/vector.h"
#include "compute/eval/truths.h"

namespace starbit {

// What an expression of one column gives for each entry of a dictionary. Neither is set if it fails
// for some entry, which no row may use.
struct EntryResults {
  std::shared_ptr<const Vector> values;
  std::optional<Truths> truths;  // In place of the values of a BOOLEAN.
};

// Keeps an expression's results for the last few dictionaries. Thread-safe.
class DictionaryResults {
 public:
  // Notes that `rows` more rows have come with `dictionary`. Returns null until they are enough to
  // pay for `compute`.
  std::shared_ptr<const EntryResults> Find(const std::shared_ptr<const Vector>& dictionary,
                                           size_t rows, absl::FunctionRef<EntryResults()> compute);

 private:
  struct Known {
    std::shared_ptr<const Vector> dictionary;
    size_t rows = 0;
    std::shared_ptr<const EntryResults> results;
  };

  std::mutex mutex_;
  std::vector<Known> known_;  // The latest last.
};

}  // namespace starbit
