#pragma once

// The access path through an aggregate index. For each part that it answers, the aggregate above
// the scan gets the cells that meet the scan's conditions, as partial groups. The scan reads the
// rows of the other parts as ever.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/exec/scan/attribute_gatherer.h"
#include "query/exec/scan/cell_states.h"

namespace starbit {

// Thread-safe after Plan.
class CellScan {
 public:
  // Keeps the references. `offer` is null if no aggregate has made one. With `only_looks`, it
  // serves only for Describe.
  static StatusOr<std::unique_ptr<CellScan>> Plan(const ScanInput& input, const SummaryOffer* offer,
                                                  bool only_looks);

  // A flag for each part of the table whose rows need not be read. Empty if there is none.
  std::span<const uint8_t> answered() const { return answered_; }
  bool answers_all() const;

  size_t tasks() const { return tasks_.size(); }
  Status Run(size_t task, size_t worker) const;

  // For EXPLAIN: a line for each aggregate index of the table.
  std::vector<std::string> Describe() const;

 private:
  enum class Outcome : uint8_t {
    kAnswered,
    kNoCells,
    kRowsAreCheaper,
    kUncorrected,
    kDivided,
    kFilterFailed
  };

  struct Selection {
    Outcome outcome = Outcome::kAnswered;
    std::shared_ptr<const Cells> cells;
    std::vector<uint32_t> chosen;  // Empty for all.
    Chunk rows;                    // Their `columns_`.
  };

  CellScan(const ScanInput& input, const SummaryOffer* offer);

  void ChooseIndex();
  Status ChooseParts();
  Status LoadDimensions();
  Status Select(const Part& part, bool only_looks, Selection& selection) const;
  void KeepMatched(const Cells& cells, std::vector<uint32_t>& chosen) const;
  Chunk ColumnsOf(const Cells& cells, RowSpan chosen) const;

  const ScanInput& input_;
  const SummaryOffer* offer_;
  std::vector<std::string> reasons_;  // Beside the table's aggregate indexes.
  std::optional<CellQuery> query_;
  std::optional<CellFinder> finder_;
  std::vector<size_t> needed_;     // Among the layout's aggregates.
  std::vector<ColumnId> columns_;  // Of the plan: the query's own, and then the looked-up ones.
  std::optional<Evaluator> filter_;
  std::vector<CellStates> states_;
  std::optional<AttributeGatherer> gatherer_;
  std::vector<std::shared_ptr<const KeySet>> matching_;  // Beside the looked-up dimensions.
  std::vector<Selection> selections_;                    // By part.
  std::vector<uint8_t> answered_;
  std::vector<const Selection*> tasks_;
  MemoryReservation memory_;
};

}  // namespace starbit
