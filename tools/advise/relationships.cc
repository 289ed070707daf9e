#include "tools/advise/relationships.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include <absl/strings/str_format.h>

#include "starbit/text.h"
#include "tools/advise/keys.h"
#include "tools/advise/naming.h"
#include "tools/support/fetch.h"
#include "tools/support/program.h"

namespace starbit::tools::advise {
namespace {

// The share of the non-NULL facts that must find their key, by Evidence.
constexpr std::array<double, 4> kMinMatchedShare = {0, 0, 0.5, 0.9};

constexpr size_t kProbedRows = 1024;

// Integer keys are dense if they fill this share of their range. Any count or amount then matches
// them, so a foreign key must also span the range, and the range must be too long for chance.
constexpr double kDenseShare = 0.2;
constexpr double kMinSpannedShare = 0.9;
constexpr uint64_t kMinDenseKeys = 100;

using TableColumns = std::pair<const TableProfile*, Columns>;

class ProposalTester {
 public:
  explicit ProposalTester(Connection& connection) : connection_(connection) {}

  // Adds the proposal to `found` if it holds.
  absl::Status Test(const Proposal& proposal, std::vector<Relationship>& found) {
    const bool is_guess = proposal.evidence == Evidence::kValues;
    const bool is_overruled = proposal.evidence == Evidence::kNames &&
                              std::ranges::count(proposal.fact->foreign_keys, proposal.foreign_key,
                                                 &DeclaredReference::foreign_key) > 0;
    if (is_overruled || (is_guess && explained_.contains({proposal.fact, proposal.foreign_key}))) {
      return absl::OkStatus();
    }
    const absl::StatusOr<const Hashes*> keys = KeysOf(proposal);
    if (!keys.ok() || (*keys)->empty()) return keys.status();
    if (is_guess) {
      if (!SampleMatches(proposal, **keys)) return absl::OkStatus();
      const absl::StatusOr<bool> by_chance = MayMatchByChance(proposal);
      if (!by_chance.ok() || *by_chance) return by_chance.status();
    }

    Relationship relationship{proposal};
    STARBIT_TRY(CountMatches(**keys, relationship));
    const auto matched = static_cast<double>(relationship.matched_rows);
    if (matched > 0 && matched >= kMinMatchedShare[static_cast<size_t>(proposal.evidence)] *
                                      (matched + static_cast<double>(relationship.orphan_rows))) {
      if (!is_guess) explained_.emplace(proposal.fact, proposal.foreign_key);
      found.push_back(std::move(relationship));
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<const Hashes*> KeysOf(const Proposal& proposal) {
    const auto [entry, is_new] = keys_.try_emplace({proposal.dimension, proposal.key});
    if (!is_new) return &entry->second;
    absl::StatusOr<Hashes> keys = ReadKeyValues(connection_, *proposal.dimension, proposal.key);
    STARBIT_TRY(keys.status());
    return &(entry->second = *std::move(keys));
  }

  static bool SampleMatches(const Proposal& proposal, const Hashes& keys) {
    const Hashes& sample = proposal.fact->columns[proposal.foreign_key[0]].sample;
    double probed = 0;
    double matched = 0;
    for (size_t row = 0; row < sample.size(); row += 1 + sample.size() / kProbedRows) {
      probed += sample[row] != kNullHash ? 1 : 0;
      matched += std::binary_search(keys.begin(), keys.end(), sample[row]) ? 1 : 0;
    }
    return matched > probed / 2;
  }

  // How many integers lie from the column's least value to its greatest.
  absl::StatusOr<double> RangeOf(const TableProfile& table, const Columns& column) {
    const auto [entry, is_new] = ranges_.try_emplace({&table, column});
    if (!is_new) return entry->second;
    const absl::StatusOr<Rows> rows = FetchRows(
        connection_, absl::StrFormat("SELECT MIN(%1$s), MAX(%1$s) FROM %2$s",
                                     table.QuotedNames(column), SqlIdentifier(table.name)));
    STARBIT_TRY(rows.status());
    return entry->second = std::stod(rows->front()[1]) - std::stod(rows->front()[0]) + 1;
  }

  absl::StatusOr<bool> MayMatchByChance(const Proposal& proposal) {
    const ColumnProfile& column = proposal.fact->columns[proposal.foreign_key[0]];
    if (column.type.id == TypeId::kBoolean) return true;
    if (!column.type.is_integer()) return false;
    const absl::StatusOr<double> key_range = RangeOf(*proposal.dimension, proposal.key);
    STARBIT_TRY(key_range.status());
    const bool is_dense = static_cast<double>(proposal.dimension->rows) >= kDenseShare * *key_range;
    if (is_dense && proposal.dimension->rows < kMinDenseKeys && !IsNamedLikeKey(column))
      return true;
    if (is_dense && NameRulesOut(*proposal.fact, proposal.foreign_key[0], *proposal.dimension))
      return true;
    const absl::StatusOr<double> range = RangeOf(*proposal.fact, proposal.foreign_key);
    STARBIT_TRY(range.status());
    return *range == 1 || (is_dense && *range < kMinSpannedShare * *key_range);
  }

  absl::Status CountMatches(const Hashes& keys, Relationship& relationship) {
    const TableProfile& fact = *relationship.fact;
    const size_t width = relationship.key.size();
    const auto position_of = [&keys](Hash key) -> size_t {
      return std::lower_bound(keys.begin(), keys.end(), key) - keys.begin();
    };
    std::vector<uint64_t> facts_of_key(keys.size());
    const std::string sql =
        absl::StrFormat("SELECT %1$s, COUNT(*) FROM %2$s GROUP BY %1$s",
                        fact.QuotedNames(relationship.foreign_key), SqlIdentifier(fact.name));
    STARBIT_TRY(ForEachBatch(connection_, sql, [&](const Batch& batch) {
      relationship.foreign_key_values += batch.row_count();
      for (size_t row = 0; row < batch.row_count(); ++row) {
        const Hash key = HashRow(batch, row, width);
        const uint64_t facts = batch.column(width).int64s()[row];
        if (const size_t found = position_of(key); found < keys.size() && keys[found] == key) {
          relationship.matched_rows += facts;
          facts_of_key[found] = facts;
        } else {
          (key == kNullHash ? relationship.null_rows : relationship.orphan_rows) += facts;
        }
      }
    }));
    for (const Hash key : relationship.dimension->SampleOf(relationship.key)) {
      // A writer may have removed the row since it was sampled.
      relationship.facts_of_row.push_back(
          facts_of_key[std::min(position_of(key), keys.size() - 1)]);
    }
    return absl::OkStatus();
  }

  Connection& connection_;
  std::map<TableColumns, Hashes> keys_;
  std::map<TableColumns, double> ranges_;
  std::set<TableColumns>
      explained_;  // Foreign keys whose dimension is known from more than values.
};

// Values that fit several tables say nothing about any of them.
void DropRivalGuesses(std::vector<Relationship>& relationships) {
  std::map<TableColumns, std::set<const TableProfile*>> targets;
  for (const Relationship& one : relationships)
    targets[{one.fact, one.foreign_key}].insert(one.dimension);
  std::erase_if(relationships, [&](const Relationship& one) {
    return one.evidence == Evidence::kValues && targets[{one.fact, one.foreign_key}].size() > 1;
  });
}

// The best key of a dimension is the one with the strongest evidence, and then the most facts.
void KeepBestKeys(std::vector<Relationship>& relationships) {
  const auto is_better = [](const Relationship& a, const Relationship& b) {
    return std::pair(a.evidence, b.matched_rows) < std::pair(b.evidence, a.matched_rows);
  };
  std::stable_sort(relationships.begin(), relationships.end(), is_better);
  std::map<const TableProfile*, Columns> best;
  for (const Relationship& one : relationships) best.try_emplace(one.dimension, one.key);
  std::erase_if(relationships, [&](const auto& one) { return one.key != best[one.dimension]; });
}

}  // namespace

absl::StatusOr<std::vector<Relationship>> TestProposals(Connection& connection,
                                                        std::span<const Proposal> proposals) {
  ProposalTester tester(connection);
  std::vector<Relationship> found;
  for (const Proposal& proposal : proposals) STARBIT_TRY(tester.Test(proposal, found));
  KeepBestKeys(found);
  DropRivalGuesses(found);
  std::stable_sort(found.begin(), found.end(), [](const Relationship& a, const Relationship& b) {
    return std::tie(a.fact, a.foreign_key) < std::tie(b.fact, b.foreign_key);
  });
  return found;
}

std::string JoinSql(const Relationship& join, const std::string& near, const std::string& far) {
  std::string sql = absl::StrCat(" JOIN ", SqlIdentifier(join.dimension->name), " ", far);
  for (size_t i = 0; i < join.key.size(); ++i) {
    absl::StrAppend(&sql, i == 0 ? " ON " : " AND ", near, ".",
                    join.fact->QuotedNames({join.foreign_key[i]}), " = ", far, ".",
                    join.dimension->QuotedNames({join.key[i]}));
  }
  return sql;
}

}  // namespace starbit::tools::advise
