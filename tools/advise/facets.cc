#include "tools/advise/facets.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "tools/support/fetch.h"
#include "tools/support/program.h"

namespace starbit::tools::advise {
namespace {

constexpr size_t kMaxFacetRows = 1 << 17;
constexpr uint32_t kMaxKeyValues = 4096;
constexpr std::array kGrains = {"year", "quarter", "month", "week", "day"};

bool IsTime(const ColumnProfile& column) {
  return column.type.id == TypeId::kDate || column.type.id == TypeId::kTimestamp;
}

// For each key, the values of `columns` in the row that it refers to.
Hashes FollowJoin(const Relationship& join, Hashes keys, const Columns& columns) {
  std::unordered_map<Hash, size_t> row_of;
  for (size_t row = 0; row < join.dimension->sample_rows(); ++row) {
    row_of.emplace(join.dimension->SampleAt(join.key, row), row);
  }
  for (Hash& key : keys) {
    const auto found = row_of.find(key);
    key = found == row_of.end() ? kNullHash : join.dimension->SampleAt(columns, found->second);
  }
  return keys;
}

class FacetReader {
 public:
  FacetReader(Connection& connection, const TableProfile& fact,
              std::span<const Relationship> relationships, std::span<const QueryShape> queries)
      : connection_(connection),
        fact_(fact),
        relationships_(relationships),
        queries_(queries),
        join_indexes_(ListJoinIndexes(fact, relationships, queries)),
        facets_{&fact} {}

  absl::StatusOr<Facets> Read() && {
    STARBIT_TRY(FindColumnsInOrder());
    STARBIT_TRY(AddOrder());
    for (const Relationship& join : relationships_) {
      if (join.fact == &fact_ && !IsInOrder(join.foreign_key[0])) AddDimension(join);
    }
    STARBIT_TRY(AddOwnColumns());
    return std::move(facets_);
  }

 private:
  bool IsInOrder(size_t column) const { return std::ranges::count(facets_.in_order, column) > 0; }

  // Later attributes belong to it.
  void StartFacet(std::vector<double> facts) {
    const double total = std::max(1.0, std::accumulate(facts.begin(), facts.end(), 0.0));
    for (double& share : facts) share /= total;
    facets_.shares.push_back(std::move(facts));
  }

  Attribute& Add(size_t root, const Hashes& values) {
    Attribute& attribute = facets_.attributes.emplace_back();
    attribute.facet = facets_.shares.size() - 1;
    attribute.root = root;
    std::unordered_map<Hash, uint32_t> code_of;
    for (const Hash value : values) {
      attribute.codes.push_back(code_of.try_emplace(value, code_of.size()).first->second);
    }
    attribute.values = static_cast<uint32_t>(code_of.size());
    attribute.can_be_key = attribute.values >= 2 && attribute.values <= kMaxKeyValues;
    return attribute;
  }

  // `keys` has the foreign key of each row of the facet.
  void AddReachedThrough(const Relationship& join, const Hashes& keys) {
    for (const IndexCandidate& index : join_indexes_) {
      if (index.path[0] != &join) continue;
      const bool is_likely_key =
          index.values <= kMaxKeyValues && !index.owner().columns[index.column].type.is_floating();
      if (!is_likely_key && index.queries == 0 && !index.exists()) continue;
      Hashes values = keys;
      for (size_t hop = 0; hop < index.path.size(); ++hop) {
        const bool is_last = hop + 1 == index.path.size();
        values = FollowJoin(*index.path[hop], std::move(values),
                            is_last ? Columns{index.column} : index.path[hop + 1]->foreign_key);
      }
      Attribute& attribute = Add(join.foreign_key[0], values);
      attribute.index = index;
      attribute.can_be_key = attribute.can_be_key && is_likely_key;
      attribute.is_in_hierarchy = index.is_in_hierarchy;
    }
  }

  void AddDimension(const Relationship& join) {
    const size_t step = 1 + join.facts_of_row.size() / kMaxFacetRows;
    Hashes keys;
    std::vector<double> facts;
    for (size_t row = 0; row < join.facts_of_row.size(); ++row) {
      const Hash key = join.dimension->SampleAt(join.key, row);
      if (join.facts_of_row[row] == 0 || key % step != 0) continue;
      keys.push_back(key);
      facts.push_back(static_cast<double>(join.facts_of_row[row]));
    }
    if (keys.empty()) return;
    if (const uint64_t unmatched = join.null_rows + join.orphan_rows; unmatched > 0) {
      const double matched = std::accumulate(facts.begin(), facts.end(), 0.0);
      keys.push_back(kNullHash);
      facts.push_back(matched * static_cast<double>(unmatched) /
                      static_cast<double>(join.matched_rows));
    }
    StartFacet(std::move(facts));
    AddReachedThrough(join, keys);
    Add(join.foreign_key[0], keys).can_be_key = false;
  }

  // Whether the first rows span a small share of the time that all do.
  absl::StatusOr<bool> RisesWithRows(size_t time) {
    constexpr double kMaxShare = 0.25;
    const std::string column = fact_.QuotedNames({time});
    const std::string span = absl::StrFormat(
        "SELECT COALESCE(datediff('minute', MIN(%1$s), MAX(%1$s)), 0) FROM ", column);
    const std::string table = SqlIdentifier(fact_.name);
    const absl::StatusOr<Rows> all = FetchRows(connection_, span + table);
    STARBIT_TRY(all.status());
    const absl::StatusOr<Rows> first = FetchRows(
        connection_, absl::StrFormat("%s(SELECT %s FROM %s LIMIT 8192) t", span, column, table));
    STARBIT_TRY(first.status());
    return std::stod((*first)[0][0]) < kMaxShare * std::stod((*all)[0][0]);
  }

  absl::Status FindColumnsInOrder() {
    Columns& in_order = facets_.in_order;
    if (!fact_.sort_key.empty()) in_order.push_back(fact_.sort_key[0]);
    for (size_t i = 0; i < fact_.columns.size(); ++i) {
      if (!IsTime(fact_.columns[i]) || IsInOrder(i)) continue;
      const absl::StatusOr<bool> rises = RisesWithRows(i);
      STARBIT_TRY(rises.status());
      if (*rises) in_order.push_back(i);
    }
    for (const Relationship& join : relationships_) {
      // The first rows of a clustered table have few keys of any dimension that it is clustered by.
      if (join.fact != &fact_ || IsInOrder(join.foreign_key[0]) || !fact_.cluster_by.empty())
        continue;
      if (IsClustered(fact_, join.foreign_key, join.foreign_key_values))
        in_order.push_back(join.foreign_key[0]);
    }
    return absl::OkStatus();
  }

  // Whether a column that is in order has so few values that all can be listed.
  bool IsListable(size_t column) const {
    const ColumnProfile& profile = fact_.columns[column];
    return IsTime(profile) ||
           profile.sample_values * fact_.rows / fact_.sample_rows() <= kMaxFacetRows;
  }

  const Relationship* JoinOn(size_t column) const {
    const auto found = std::ranges::find_if(relationships_, [&](const Relationship& join) {
      return join.fact == &fact_ && join.foreign_key == Columns{column};
    });
    return found == relationships_.end() ? nullptr : &*found;
  }

  absl::Status AddOrder() {
    if (facets_.in_order.empty()) return absl::OkStatus();
    const auto listable =
        std::ranges::find_if(facets_.in_order, [&](size_t column) { return IsListable(column); });
    facets_.order = facets_.attributes.size();
    if (listable != facets_.in_order.end()) return AddPeriods(*listable);
    // Equal ranges stand for the values of a serial number.
    Hashes ranges(kMaxFacetRows);
    std::iota(ranges.begin(), ranges.end(), 1);
    StartFacet(std::vector<double>(ranges.size(), 1));
    Add(facets_.in_order[0], ranges);
    return absl::OkStatus();
  }

  // The facet has a row for each value of the column, or each hour of it, in ascending order.
  absl::Status AddPeriods(size_t column) {
    const Relationship* calendar = JoinOn(column);
    const bool is_timestamp = fact_.columns[column].type.id == TypeId::kTimestamp;
    const bool by_hour = is_timestamp && calendar == nullptr;
    const size_t grains = is_timestamp                    ? kGrains.size()
                          : IsTime(fact_.columns[column]) ? kGrains.size() - 1
                                                          : 0;
    std::string sql = "SELECT n, v";
    for (size_t i = 0; i < grains; ++i)
      absl::StrAppend(&sql, ", date_trunc('", kGrains[i], "', v)");
    const std::string name = fact_.QuotedNames({column});
    absl::StrAppend(&sql, " FROM (SELECT ", by_hour ? "date_trunc('hour', " + name + ")" : name,
                    " AS v, COUNT(*) AS n FROM ", SqlIdentifier(fact_.name),
                    " GROUP BY 1) t ORDER BY v");
    std::vector<double> facts;
    std::vector<Hashes> levels(1 + grains);
    STARBIT_TRY(ForEachBatch(connection_, sql, [&](const Batch& batch) {
      for (const int64_t count : batch.column(0).int64s())
        facts.push_back(static_cast<double>(count));
      for (size_t i = 0; i < levels.size(); ++i) {
        const Column level = batch.column(1 + i);
        for (size_t row = 0; row < level.size(); ++row) levels[i].push_back(HashValue(level, row));
      }
    }));
    StartFacet(std::move(facts));
    Add(column, levels[0]).grain = by_hour ? "hour" : "";
    for (size_t i = 0; i < grains; ++i) Add(column, levels[1 + i]).grain = kGrains[i];
    if (grains > 0) facets_.day = is_timestamp ? facets_.attributes.size() - 1 : facets_.order;
    if (calendar != nullptr) AddReachedThrough(*calendar, levels[0]);
    for (Attribute& attribute : std::span(facets_.attributes).subspan(*facets_.order)) {
      // Days that the calendar lacks share the code of NULL, wherever they are.
      const std::vector<uint32_t>& codes = attribute.codes;
      size_t returns = 0;
      for (size_t row = 1; row < codes.size(); ++row)
        returns += codes[row] < codes[row - 1] ? 1 : 0;
      attribute.is_period = attribute.values >= 2 && returns <= (attribute.values > 4 ? 1 : 0);
      attribute.can_be_key = attribute.can_be_key && attribute.is_period;
    }
    return absl::OkStatus();
  }

  // Whether it is a level such as city or country. Numbers that nest are mostly measures.
  bool IsOwnLevel(const ColumnProfile& column) const {
    const auto is_label = [](const ColumnProfile& one) {
      return one.type.id == TypeId::kVarchar && one.sample_values <= kMaxKeyValues;
    };
    return is_label(column) && std::ranges::any_of(fact_.columns, [&](const ColumnProfile& other) {
             return is_label(other) && (RollsUp(column, other) || RollsUp(other, column));
           });
  }

  bool IsNamedByUser(size_t column) const {
    const std::string name = absl::AsciiStrToLower(fact_.columns[column].name);
    const auto is_filtered = [&](const QueryShape& query) {
      return std::ranges::any_of(query.usage.filtered, [&](QueryUsage::Column filtered) {
        return query.sources[filtered.source] == &fact_ && filtered.position == column;
      });
    };
    return std::ranges::any_of(queries_, is_filtered) ||
           IndexCandidate{&fact_, {}, column}.exists() ||
           std::ranges::count(fact_.cluster_by, KeyWords{name}) > 0 ||
           fact_.partition_by == KeyWords{name};
  }

  // The facet is a sample from all over the fact, as its first rows may be unlike the others.
  absl::Status AddOwnColumns() {
    Columns columns;
    for (size_t i = 0; i < fact_.columns.size(); ++i) {
      if (IsInOrder(i) || JoinOn(i) != nullptr) continue;
      if (IsNamedByUser(i) || IsOwnLevel(fact_.columns[i])) columns.push_back(i);
    }
    if (columns.empty()) return absl::OkStatus();
    const uint64_t step = 1 + fact_.rows / kMaxFacetRows;
    std::vector<Hashes> samples(columns.size());
    size_t next = 0;
    uint64_t random = 1;  // Even steps could fall in with a pattern of the rows.
    const std::string sql =
        absl::StrCat("SELECT ", fact_.QuotedNames(columns), " FROM ", SqlIdentifier(fact_.name));
    STARBIT_TRY(ForEachBatch(connection_, sql, [&](const Batch& batch) {
      const size_t rows = batch.column(0).size();
      for (; next < rows; next += 1 + (random = CombineHashes(random, 1)) % (2 * step)) {
        for (size_t i = 0; i < columns.size(); ++i)
          samples[i].push_back(HashValue(batch.column(i), next));
      }
      next -= rows;
    }));
    if (samples[0].empty()) return absl::OkStatus();
    StartFacet(std::vector<double>(samples[0].size(), 1));
    for (size_t i = 0; i < columns.size(); ++i) {
      const ColumnProfile& column = fact_.columns[columns[i]];
      Attribute& attribute = Add(columns[i], samples[i]);
      attribute.can_be_key = attribute.can_be_key && !column.type.is_floating();
      attribute.is_in_hierarchy = IsOwnLevel(column);
    }
    return absl::OkStatus();
  }

  Connection& connection_;
  const TableProfile& fact_;
  const std::span<const Relationship> relationships_;
  const std::span<const QueryShape> queries_;
  const std::vector<IndexCandidate> join_indexes_;
  Facets facets_;
};

}  // namespace

absl::StatusOr<Facets> ReadFacets(Connection& connection, const TableProfile& fact,
                                  std::span<const Relationship> relationships,
                                  std::span<const QueryShape> queries) {
  return FacetReader(connection, fact, relationships, queries).Read();
}

std::string KeySql(const TableProfile& fact, const Attribute& attribute) {
  std::string column = fact.QuotedNames({attribute.root});
  if (attribute.grain.empty()) return column;
  return absl::StrCat("date_trunc('", attribute.grain, "', ", column, ")");
}

}  // namespace starbit::tools::advise
