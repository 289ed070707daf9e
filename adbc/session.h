#pragma once

// ADBC's database and connection, on Starbit's.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "starbit/database.h"

#define STARBIT_ADBC_TRY(expression)                                          \
  do {                                                                        \
    if (::absl::Status failure = (expression); !failure.ok()) return failure; \
  } while (false)

namespace starbit::adbc {

absl::Status NoSuchOption(std::string_view name);
absl::Status ReadSwitch(std::string_view name, std::string_view value, bool& target);

class Source {
 public:
  absl::Status Set(std::string_view name, std::string_view value);
  absl::StatusOr<std::string> Get(std::string_view name) const;
  absl::Status Open();
  absl::StatusOr<Connection> Connect() const;

 private:
  std::string path_;  // Empty for a temporary database.
  DatabaseOptions options_;
  std::optional<Database> database_;
};

using TextRow = std::vector<std::optional<std::string>>;

// Without autocommit, a transaction begins at the first use after a commit or a rollback.
class Link {
 public:
  absl::Status Set(std::string_view name, std::string_view value);
  absl::StatusOr<std::string> Get(std::string_view name);
  absl::Status Open(const Source& source);

  // For running statements.
  absl::StatusOr<Connection*> Use();
  absl::Status Finish(bool commit);
  // For any thread.
  void Cancel();

  // Begins no transaction.
  absl::StatusOr<std::vector<TextRow>> Fetch(std::string_view sql,
                                             const std::vector<Scalar>& parameters = {});

 private:
  std::optional<Connection> connection_;
  bool autocommit_ = true;
  std::optional<std::string> first_schema_;
};

}  // namespace starbit::adbc
