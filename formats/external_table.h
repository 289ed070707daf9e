#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/read_context.h"
#include "formats/value_bounds.h"
#include "storage/schema.h"

namespace starbit {

// Rows outside the database, which a query reads where they are. They lie in sources, such as
// files, and are read a piece at a time. Thread-safe. It cannot be sent to another process.
class ExternalTable {
 public:
  struct Piece {
    size_t source;
    std::optional<size_t> group = {};      // Of its rows. Unset for all of them.
    std::vector<ValueBounds> bounds = {};  // Those that it was tested by, if it has any.
  };
  using BoundsTest = absl::FunctionRef<bool(std::span<const ValueBounds>)>;

  virtual ~ExternalTable() = default;

  virtual const std::vector<Field>& fields() const = 0;
  // Those that it was opened with.
  virtual const LoadOptions& options() const = 0;
  // What opening it had to assume.
  virtual std::span<const std::string> warnings() const { return {}; }

  virtual double estimated_rows() const = 0;
  // Whether Read may use all threads, so that the pieces should be read one after another.
  virtual bool reads_in_parallel() const { return false; }
  virtual size_t source_count() const = 0;

  // Those that may have a row which passes a test, which gets the bounds of the fields at
  // `positions`.
  virtual StatusOr<std::vector<Piece>> PiecesOf(size_t source, std::span<const size_t> positions,
                                                BoundsTest may_pass,
                                                const WorkContext& work) const = 0;

  // Gives rows of `columns`, which stand for the fields at `positions` and have their types.
  virtual Status Read(const Piece& piece, std::span<const size_t> positions,
                      std::span<const ColumnSchema> columns, ReadContext& context,
                      ConsumeRows consume) const = 0;
};

}  // namespace starbit
