#include "adbc/session.h"

#include <arrow-adbc/adbc.h>

#include <utility>

#include <absl/strings/numbers.h>

#include "starbit/text.h"

namespace starbit::adbc {
namespace {

absl::Status NotOpen() { return absl::FailedPreconditionError("it has not been initialized"); }

template <typename Unsigned>
absl::Status ReadCount(std::string_view name, std::string_view value, Unsigned& target) {
  if (absl::SimpleAtoi(std::string(value), &target)) return absl::OkStatus();
  return absl::InvalidArgumentError(std::string(name) + " must be a whole number, not " +
                                    SqlString(value));
}

// Takes a bare path too.
std::string PathOfUri(std::string_view uri) {
  for (const std::string_view scheme :
       {"starbit:///", "starbit://", "starbit:", "file://", "file:"}) {
    if (!uri.starts_with(scheme)) continue;
    uri.remove_prefix(scheme.size());
    break;
  }
  return std::string(uri == ":memory:" ? "" : uri);
}

}  // namespace

absl::Status NoSuchOption(std::string_view name) {
  return absl::UnimplementedError("there is no option " + SqlString(name));
}

absl::Status ReadSwitch(std::string_view name, std::string_view value, bool& target) {
  if (absl::SimpleAtob(std::string(value), &target)) return absl::OkStatus();
  return absl::InvalidArgumentError(std::string(name) + " must be true or false, not " +
                                    SqlString(value));
}

absl::Status Source::Set(std::string_view name, std::string_view value) {
  if (database_) return absl::FailedPreconditionError("the database is open already");
  if (name == "starbit.read_only") return ReadSwitch(name, value, options_.read_only);
  if (name == "starbit.create_if_missing")
    return ReadSwitch(name, value, options_.create_if_missing);
  if (name == "starbit.cache_bytes") return ReadCount(name, value, options_.cache_bytes);
  if (name == "starbit.lock_timeout_ms") {
    uint32_t milliseconds = 0;
    STARBIT_ADBC_TRY(ReadCount(name, value, milliseconds));
    options_.lock_timeout = std::chrono::milliseconds(milliseconds);
  } else if (name == ADBC_OPTION_URI || name == "path") {
    path_ = name == "path" ? std::string(value) : PathOfUri(value);
  } else {
    return NoSuchOption(name);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Source::Get(std::string_view name) const {
  if (name == "path" || name == ADBC_OPTION_URI) return path_;
  return absl::NotFoundError(NoSuchOption(name).message());
}

absl::Status Source::Open() {
  absl::StatusOr<Database> opened =
      path_.empty() ? Database::OpenTemporary(options_) : Database::Open(path_, options_);
  if (opened.ok()) database_ = *opened;
  return opened.status();
}

absl::StatusOr<Connection> Source::Connect() const {
  if (!database_) return NotOpen();
  return database_->Connect();
}

absl::Status Link::Open(const Source& source) {
  absl::StatusOr<Connection> connection = source.Connect();
  STARBIT_ADBC_TRY(connection.status());
  STARBIT_ADBC_TRY(
      connection_.emplace(*std::move(connection)).Execute("SET intervals_as_text = false"));
  return first_schema_ ? Set(ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA, *first_schema_)
                       : absl::OkStatus();
}

absl::Status Link::Set(std::string_view name, std::string_view value) {
  if (name == ADBC_CONNECTION_OPTION_AUTOCOMMIT) {
    bool is_on = false;
    STARBIT_ADBC_TRY(ReadSwitch(name, value, is_on));
    if (is_on && !autocommit_ && connection_) STARBIT_ADBC_TRY(Finish(true));
    autocommit_ = is_on;
    return absl::OkStatus();
  }
  if (name == ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA) {
    if (connection_) return Fetch("USE " + SqlIdentifier(value)).status();
    first_schema_ = value;
    return absl::OkStatus();
  }
  // Transactions are serializable, which meets every level.
  return name == ADBC_CONNECTION_OPTION_ISOLATION_LEVEL ? absl::OkStatus() : NoSuchOption(name);
}

absl::StatusOr<std::string> Link::Get(std::string_view name) {
  if (name == ADBC_CONNECTION_OPTION_AUTOCOMMIT) return autocommit_ ? "true" : "false";
  const bool is_catalog = name == ADBC_CONNECTION_OPTION_CURRENT_CATALOG;
  if (!is_catalog && name != ADBC_CONNECTION_OPTION_CURRENT_DB_SCHEMA)
    return absl::NotFoundError(NoSuchOption(name).message());
  const auto rows = Fetch(is_catalog ? "SELECT current_database()" : "SELECT current_schema()");
  STARBIT_ADBC_TRY(rows.status());
  return (*rows)[0][0].value_or("");
}

absl::StatusOr<Connection*> Link::Use() {
  if (!connection_) return NotOpen();
  if (!autocommit_ && !connection_->in_transaction()) STARBIT_ADBC_TRY(connection_->Begin());
  return &*connection_;
}

absl::Status Link::Finish(bool commit) {
  if (!connection_) return NotOpen();
  if (autocommit_) return absl::FailedPreconditionError("autocommit is on");
  if (!connection_->in_transaction()) return absl::OkStatus();
  return commit ? connection_->Commit() : connection_->Rollback();
}

void Link::Cancel() {
  if (connection_) connection_->Interrupt();
}

absl::StatusOr<std::vector<TextRow>> Link::Fetch(std::string_view sql,
                                                 const std::vector<Scalar>& parameters) {
  if (!connection_) return NotOpen();
  absl::StatusOr<Result> result = connection_->Query(sql, parameters);
  STARBIT_ADBC_TRY(result.status());
  const absl::StatusOr<Batch> all = result->Peek(SIZE_MAX);
  STARBIT_ADBC_TRY(all.status());
  std::vector<TextRow> rows(all->row_count(), TextRow(all->column_count()));
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < all->column_count(); ++i) {
      if (!all->column(i).IsNull(row)) rows[row][i] = all->column(i).ToString(row);
    }
  }
  return rows;
}

}  // namespace starbit::adbc
