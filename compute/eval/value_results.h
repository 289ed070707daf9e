#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/memory_budget.h"
#include "base/vector.h"
#include "compute/eval/truths.h"

// An expression of one column is computed once for each value that the column can have, and rows
// then look their results up. Those values are the entries of the column's dictionary, or the
// integers within its bounds. No row may use some of them, so a failure is never reported from
// here: it sends the rows back to being evaluated one by one.

namespace starbit {

// What an expression gives for each of some values. Neither is set if it fails for one.
struct EntryResults {
  std::shared_ptr<const Vector> values;
  std::optional<Truths> truths;  // In place of the values of a BOOLEAN.
};

// Rows, as codes into the results for their values.
struct CodedRows {
  std::shared_ptr<const EntryResults> results;
  Vector codes;  // Only its codes mean anything.
};

// Keeps an expression's results for the last few dictionaries and ranges. Thread-safe.
class ValueResults {
 public:
  // Gives the expression's values for a flat vector of the column's, or nullopt if it fails.
  using Compute = absl::FunctionRef<std::optional<Vector>(const Vector& entries)>;

  // The expression is the same within each `grain` of an integer column, counted from zero. If that
  // is 0, or there is no budget to charge, only small dictionaries are served.
  ValueResults(int64_t grain, MemoryBudget* memory);

  // Nullopt until enough rows have come to pay for the results, and if there can be none.
  std::optional<CodedRows> Find(const Vector& rows, Compute compute);

 private:
  struct Known {
    std::shared_ptr<const Vector> dictionary;
    IntRange range = {};  // Without a dictionary: the entries are these grains, and then NULL.
    size_t rows = 0;      // That have come, and paid for nothing yet.
    std::vector<Vector> pieces = {};  // The results so far.
    size_t computed = 0;
    size_t charged_bytes = 0;
    std::shared_ptr<const EntryResults> results = {};
  };

  Known* OfDictionary(const std::shared_ptr<const Vector>& dictionary);
  Known* OfRange(const Vector& rows);
  Known& Add(Known known);
  // Computes as many entries as the rows so far have paid for.
  void Advance(Known& known, Type type, Compute compute);
  Vector CodesInRange(const Vector& rows, IntRange range) const;

  const int64_t grain_;
  std::mutex mutex_;
  std::optional<MemoryReservation> memory_;
  std::vector<Known> known_;  // The latest last.
};

}  // namespace starbit
