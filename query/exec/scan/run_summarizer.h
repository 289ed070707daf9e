#pragma once

// Fuses unpacking, arithmetic and aggregation, for an aggregate directly above a scan.
//
// Where the columns that the groups depend on keep their values over runs of rows, a run's selected
// rows all belong to one group. Its measures are then summed straight from the packed granules,
// and the aggregate gets one partial group for the run instead of its rows. Without keys, a run is
// a granule. The choice is made for each morsel: one that is sparse, or has short runs, NULLs or
// wide values, goes the ordinary way.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "compute/expr/polynomial.h"
#include "compute/kernels/packed_sums.h"
#include "index/row_set.h"
#include "query/exec/operator.h"
#include "storage/column_reader.h"

namespace starbit {

// Thread-safe. Columns are named by their positions among those that the scan reads.
class RunSummarizer {
 public:
  // The runs of one part that have been summed.
  struct Runs {
    std::vector<uint32_t> first_rows;
    std::vector<int64_t> counts;
    std::vector<std::vector<int64_t>> products;
    std::vector<std::vector<IntRange>> bounds;
  };

  struct Column {
    size_t position;
    IntRange bounds;
  };
  // Nullopt for a column of the plan that is not read as plain integers.
  using FindColumn = absl::FunctionRef<std::optional<Column>(ColumnId)>;

  // Null unless every call is a count, sum, average, minimum or maximum that the kernels can take.
  static std::unique_ptr<RunSummarizer> Make(std::span<const AggregateCall> calls,
                                             std::vector<size_t> keys, FindColumn find);

  // Whether some morsels of a part with these columns are likely to be summed.
  bool Suits(std::span<const ColumnReaderPtr> columns) const;

  // Adds the runs of a morsel's selected rows, or returns false and adds nothing.
  StatusOr<bool> Add(std::span<const ColumnReaderPtr> columns, const MorselBits& selected,
                     Runs& runs) const;

  // The states of all calls, as Accumulator::Export gives them.
  std::vector<Vector> StatesOf(const Runs& runs) const;

 private:
  // The factors' columns are positions, and the one of the greatest magnitude is last.
  struct Product {
    std::vector<Polynomial::Factor> factors;
    ProductWidth width;
  };
  struct Measure {
    struct Term {
      int64_t coefficient;
      std::optional<size_t> product;  // None stands for 1.
    };

    AggregateKind kind;
    Type argument;
    std::vector<Term> terms;
    size_t bounded = 0;  // For a minimum or maximum, its place in `bounded_`.
  };

  bool AddMeasure(const AggregateCall& call, FindColumn find);
  std::optional<size_t> AddProduct(std::span<const Polynomial::Factor> factors, FindColumn find);
  bool TakesGranule(std::span<const ColumnReaderPtr> columns, uint32_t granule) const;
  void AddGranule(std::span<const ColumnReaderPtr> columns, uint32_t granule,
                  std::span<const char* const> blocks, const uint64_t* marks, Runs& runs) const;
  static Vector SumsOf(const Measure& measure, const Runs& runs);

  std::vector<size_t> keys_;
  std::vector<size_t> measured_;  // All columns that the calls read.
  std::vector<Product> products_;
  std::vector<size_t> bounded_;
  std::vector<Measure> measures_;
};

}  // namespace starbit
