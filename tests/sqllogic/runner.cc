#include "tests/sqllogic/runner.h"

#include <algorithm>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <gtest/gtest.h>

#include "tests/replicas.h"

namespace starbit::sqllogic {
namespace {

std::string Show(const std::vector<Row>& rows, size_t limit) {
  std::string text;
  for (size_t i = 0; i < std::min(rows.size(), limit); ++i) {
    absl::StrAppend(&text, absl::StrJoin(rows[i], "\t"), "\n");
  }
  return rows.size() > limit ? text + "...\n" : text;
}

// A sum of integers is a DECIMAL without a fraction, and counts as an integer.
char LetterOf(Type type) {
  if (!type.is_numeric()) return 'T';
  return type.is_floating() || type.scale > 0 ? 'R' : 'I';
}

std::string ProblemOf(const absl::Status& status) { return status.ok() ? "" : status.ToString(); }

// Returns whether all is well.
bool Report(const Record& record, const std::string& problem) {
  if (problem.empty()) return true;
  ADD_FAILURE_AT(record.path.c_str(), record.line) << record.sql << "\n" << problem;
  return false;
}

}  // namespace

absl::Status Runner::Open() {
  connection_.reset();
  database_.reset();
  absl::StatusOr<Database> database = Database::Open(directory_.PathOf("db"), mode_.options);
  if (!database.ok()) return database.status();
  database_ = *std::move(database);
  connection_ = database_->Connect();
  return connection_->Execute(mode_.settings);
}

bool Runner::Run(const Record& record) {
  if (mode_.checks_plans && !record.plan_checks.empty()) Report(record, CheckPlan(record));
  switch (record.kind) {
    case Record::Kind::kStatement:
      return Report(record, ProblemOf(Fetch(record.sql).status()));
    case Record::Kind::kRestart:
      return Report(record, ProblemOf(Open()));
    case Record::Kind::kError:
      Report(record, CheckError(record));
      break;
    case Record::Kind::kQuery:
      Report(record, CheckRows(record));
      break;
    case Record::Kind::kPlan:
      break;
  }
  return true;
}

void Runner::ExpectSoundDatabase() const {
  const absl::StatusOr<std::vector<std::string>> problems = database_->Check();
  ASSERT_TRUE(problems.ok()) << problems.status();
  EXPECT_TRUE(problems->empty()) << absl::StrJoin(*problems, "\n");
}

absl::StatusOr<Runner::Answer> Runner::Fetch(const std::string& sql) {
  absl::StatusOr<Result> result = mode_.split
                                      ? QueryOnReplicas(*database_, *connection_, sql, *mode_.split)
                                      : connection_->Query(sql);
  if (!result.ok()) return result.status();
  Answer answer;
  for (const Field& field : result->fields()) answer.types += LetterOf(field.type);
  while (true) {
    const absl::StatusOr<std::optional<Batch>> next = result->Next();
    if (!next.ok()) return next.status();
    if (!next->has_value()) break;
    const Batch& batch = **next;
    for (size_t row = 0; row < batch.row_count(); ++row) {
      Row& cells = answer.rows.emplace_back();
      for (size_t column = 0; column < batch.column_count(); ++column) {
        const std::string text = batch.column(column).ToString(row);
        cells.push_back(text.empty() ? kEmptyString : text);
      }
    }
  }
  last_stats_ = result->stats();
  if (mode_.access_path != nullptr) access_path_uses_ += last_stats_.*mode_.access_path;
  return answer;
}

std::string Runner::CheckError(const Record& record) {
  const absl::Status status = Fetch(record.sql).status();
  if (status.ok()) return "succeeded, but an error was expected";
  if (absl::IsInternal(status)) return status.ToString();
  if (absl::StrContains(status.message(), record.error_text)) return "";
  return absl::StrCat("expected an error with: ", record.error_text,
                      "\nactual: ", status.message());
}

std::string Runner::CheckRows(const Record& record) {
  absl::StatusOr<Answer> answer = Fetch(record.sql);
  if (!answer.ok()) return answer.status().ToString();
  if (!record.types.empty() && answer->types != record.types) {
    return absl::StrCat("expected the types ", record.types, ", not ", answer->types);
  }
  std::vector<Row> expected = record.rows;
  std::vector<Row>& actual = answer->rows;
  if (record.sort_rows) {
    std::sort(expected.begin(), expected.end());
    std::sort(actual.begin(), actual.end());
  }
  if (actual == expected) return "";
  constexpr size_t kShownRows = 30;
  const auto differing =
      std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end()).first;
  return absl::StrCat("row ", differing - actual.begin() + 1, " differs\nexpected ",
                      expected.size(), " rows:\n", Show(expected, kShownRows), "actual ",
                      actual.size(), " rows:\n", Show(actual, kShownRows));
}

std::string Runner::CheckPlan(const Record& record) {
  const absl::StatusOr<Answer> answer = Fetch("EXPLAIN " + record.sql);
  if (!answer.ok()) return answer.status().ToString();
  const std::string plan = Show(answer->rows, answer->rows.size());
  for (const PlanCheck& check : record.plan_checks) {
    if (absl::StrContains(plan, check.text) == check.contains) continue;
    return absl::StrCat("the plan should ", check.contains ? "" : "not ", "contain: ", check.text,
                        "\n", plan);
  }
  return "";
}

}  // namespace starbit::sqllogic
