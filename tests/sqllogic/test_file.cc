#include "tests/sqllogic/test_file.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

namespace starbit::sqllogic {
namespace {

constexpr int kMaxIncludeDepth = 8;

using Words = std::vector<std::string>;

class Parser {
 public:
  Parser(std::string path, int depth, TestFile& file)
      : path_(std::move(path)), depth_(depth), file_(file) {}

  absl::Status Parse() {
    std::ifstream stream(path_);
    if (!stream) return absl::NotFoundError(absl::StrCat("cannot read ", path_));
    for (std::string line; std::getline(stream, line);) lines_.push_back(line);
    while (next_ < lines_.size()) {
      if (lines_[next_].empty() || lines_[next_][0] == '#') {
        ++next_;
      } else if (absl::Status status = ParseDirective(); !status.ok()) {
        return status;
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::Status ParseDirective() {
    Record record{.path = path_, .line = static_cast<int>(next_) + 1};
    while (TakePlanCheck("plan contains ", true, record) ||
           TakePlanCheck("plan lacks ", false, record)) {
    }
    if (!record.plan_checks.empty() && !NextStartsWith("query ")) {
      record.kind = Record::Kind::kPlan;
      return ParseBody(std::move(record));
    }

    const Words words = absl::StrSplit(lines_[next_++], ' ', absl::SkipEmpty());
    if (words == Words{"restart"}) {
      record.kind = Record::Kind::kRestart;
      file_.records.push_back(std::move(record));
      return absl::OkStatus();
    }
    if (words.size() >= 2 && words[0] == "skipmode") {
      file_.skipped_modes.insert(file_.skipped_modes.end(), words.begin() + 1, words.end());
      return absl::OkStatus();
    }
    if (words.size() == 2 && words[0] == "include") {
      if (depth_ == kMaxIncludeDepth) return Error(record, "includes nest too deeply");
      return Parser(std::filesystem::path(path_).parent_path() / words[1], depth_ + 1, file_)
          .Parse();
    }

    if (words == Words{"statement", "error"} || words == Words{"query", "error"}) {
      record.kind = Record::Kind::kError;
    } else if (IsQueryHeader(words)) {
      record.kind = Record::Kind::kQuery;
      record.types = words[1];
      record.sort_rows = words.size() == 3;
    } else if (words != Words{"statement", "ok"}) {
      return Error(record, absl::StrCat("unknown directive: ", lines_[next_ - 1]));
    }
    return ParseBody(std::move(record));
  }

  static bool IsQueryHeader(const Words& words) {
    return (words.size() == 2 || (words.size() == 3 && words[2] == "rowsort")) &&
           words[0] == "query" && words[1].find_first_not_of("IRT") == std::string::npos;
  }

  bool NextStartsWith(const std::string& prefix) const {
    return next_ < lines_.size() && absl::StartsWith(lines_[next_], prefix);
  }

  bool TakePlanCheck(const std::string& prefix, bool contains, Record& record) {
    if (!NextStartsWith(prefix)) return false;
    record.plan_checks.push_back({contains, lines_[next_++].substr(prefix.size())});
    return true;
  }

  // The SQL and what follows `----`, up to a blank line.
  absl::Status ParseBody(Record record) {
    const auto begin = lines_.begin() + static_cast<ptrdiff_t>(next_);
    const auto end = std::find(begin, lines_.end(), "");
    const auto rule = std::find(begin, end, "----");
    const Words expected(rule == end ? end : rule + 1, end);
    next_ = end - lines_.begin();

    record.sql = absl::StrJoin(begin, rule, "\n");
    if (record.sql.empty()) return Error(record, "the record has no SQL");
    if (record.kind == Record::Kind::kError) {
      record.error_text = absl::StrJoin(expected, "\n");
    } else if (record.kind == Record::Kind::kQuery) {
      for (const std::string& line : expected) {
        Row& row = record.rows.emplace_back(Row(absl::StrSplit(line, '\t')));
        std::replace(row.begin(), row.end(), std::string(), std::string(kEmptyString));
      }
    } else if (!expected.empty()) {
      return Error(record, "only a query or an error can have an expected result");
    }
    file_.records.push_back(std::move(record));
    return absl::OkStatus();
  }

  static absl::Status Error(const Record& record, const std::string& message) {
    return absl::InvalidArgumentError(absl::StrCat(record.path, ":", record.line, ": ", message));
  }

  const std::string path_;
  const int depth_;
  TestFile& file_;
  std::vector<std::string> lines_;
  size_t next_ = 0;
};

}  // namespace

absl::StatusOr<TestFile> ReadTestFile(const std::string& path) {
  TestFile file;
  if (absl::Status status = Parser(path, 0, file).Parse(); !status.ok()) return status;
  return file;
}

}  // namespace starbit::sqllogic
