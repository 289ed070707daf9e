// Implements starbit.h on the C++ classes.

#include <cstring>
#include <string>
#include <utility>

#include <absl/strings/str_join.h>

#include "api/c/arguments.h"
#include "base/work_context.h"
#include "formats/arrow/owned.h"
#include "starbit.h"
#include "starbit/stats_by_name.h"
#include "starbit/status.h"

// NOLINTBEGIN(readability-identifier-naming)
struct starbit_error {
  starbit_code code;
  std::string message;
};
struct starbit_database {
  starbit::Database value;
};
struct starbit_snapshot {
  starbit::DatabaseSnapshot value;
};
struct starbit_connection {
  starbit::Connection value;
};
struct starbit_statement {
  starbit::PreparedStatement value;
};
struct starbit_result {
  starbit::Result value;
};
// NOLINTEND(readability-identifier-naming)

namespace starbit::c {
namespace {

static_assert(STARBIT_DATA_LOSS == static_cast<int>(absl::StatusCode::kDataLoss));

// For when not even an error can be allocated. Its message is short enough to need no memory.
starbit_error* OutOfMemory() {
  static starbit_error error = {STARBIT_RESOURCE_EXHAUSTED, "out of memory"};
  return &error;
}

// Runs `work` unless one of the `required` arguments is null, and lets no exception out.
starbit_error* Call(std::initializer_list<const void*> required, absl::FunctionRef<Status()> work) {
  try {
    const bool complete = std::find(required.begin(), required.end(), nullptr) == required.end();
    const Status status =
        complete ? CatchExceptions(work) : InvalidArgument("a required argument is NULL");
    if (status.ok()) return nullptr;
    return new starbit_error{IsConstraintViolation(status)
                                 ? STARBIT_CONSTRAINT_VIOLATION
                                 : static_cast<starbit_code>(status.code()),
                             std::string(MessageOf(status))};
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  }
}

// Likewise, and puts what `make` returns in a new handle.
template <typename Handle>
starbit_error* Create(std::initializer_list<const void*> required, Handle** out,
                      absl::FunctionRef<StatusOr<decltype(Handle::value)>()> make) {
  if (out != nullptr) *out = nullptr;
  return Call(required, [&]() -> Status {
    if (out == nullptr) return InvalidArgument("the place for the new handle is NULL");
    STARBIT_ASSIGN_OR_RETURN(auto value, make());
    *out = new Handle{std::move(value)};
    return OkStatus();
  });
}

// Likewise for a result, whose rows are discarded if the caller wants no handle.
starbit_error* CreateResult(std::initializer_list<const void*> required, starbit_result** out,
                            absl::FunctionRef<StatusOr<Result>()> run) {
  if (out != nullptr) return Create(required, out, run);
  return Call(required, [&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(Result result, run());
    while (true) {
      STARBIT_ASSIGN_OR_RETURN(const std::optional<Batch> batch, result.Next());
      if (!batch) return OkStatus();
    }
  });
}

Status FindStatistic(const QueryStats& stats, std::string_view name, uint64_t& out) {
  for (const NamedStatistic& statistic : kNamedStatistics) {
    if (statistic.name != name) continue;
    out = stats.*statistic.member;
    return OkStatus();
  }
  return InvalidArgument("there is no statistic ", QuoteString(name));
}

starbit_error* WriteStream(starbit_connection* connection, const char* table,
                           ArrowArrayStream* stream, const char* const* options, uint64_t* rows,
                           bool overwrite) {
  Owned<ArrowArrayStream> owned = stream == nullptr ? Owned<ArrowArrayStream>() : Owned(stream);
  return Call({connection, table}, [&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const WriteOptions parsed, ToWriteOptions(options));
    Connection& target = connection->value;
    STARBIT_ASSIGN_OR_RETURN(const uint64_t count,
                             overwrite ? target.Overwrite(table, owned.get(), parsed)
                                       : target.Append(table, owned.get(), parsed));
    if (rows != nullptr) *rows = count;
    return OkStatus();
  });
}

}  // namespace

// With C linkage, these are the functions that starbit.h declares outside any namespace.
// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

const char* starbit_version() { return STARBIT_VERSION; }

starbit_code starbit_error_code(const starbit_error* error) {
  return error == nullptr ? STARBIT_OK : error->code;
}

const char* starbit_error_message(const starbit_error* error) {
  return error == nullptr ? "" : error->message.c_str();
}

void starbit_error_free(starbit_error* error) {
  if (error != OutOfMemory()) delete error;
}

starbit_value starbit_int64(int64_t value) { return {.type = STARBIT_BIGINT, .integer = value}; }

starbit_value starbit_double(double value) { return {.type = STARBIT_DOUBLE, .real = value}; }

starbit_value starbit_text(const char* text) {
  if (text == nullptr) return {};
  return {.type = STARBIT_VARCHAR, .text = text, .text_size = std::strlen(text)};
}

starbit_error* starbit_open(const char* path, const char* const* options, starbit_database** out) {
  return Create({path}, out, [&]() -> StatusOr<Database> {
    STARBIT_ASSIGN_OR_RETURN(const DatabaseOptions parsed, ToDatabaseOptions(options));
    return Database::Open(path, parsed);
  });
}

starbit_error* starbit_open_temporary(const char* const* options, starbit_database** out) {
  return Create({}, out, [&]() -> StatusOr<Database> {
    STARBIT_ASSIGN_OR_RETURN(const DatabaseOptions parsed, ToDatabaseOptions(options));
    return Database::OpenTemporary(parsed);
  });
}

void starbit_database_free(starbit_database* database) { delete database; }

starbit_error* starbit_check(const starbit_database* database) {
  return Call({database}, [&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<std::string> problems, database->value.Check());
    return problems.empty() ? OkStatus() : DataLoss(absl::StrJoin(problems, "\n"));
  });
}

starbit_error* starbit_sync(const starbit_database* database, const char* path) {
  return Call({database, path}, [&] { return database->value.SyncTo(path).status(); });
}

starbit_error* starbit_take_snapshot(const starbit_database* database, starbit_snapshot** out) {
  return Create({database}, out, [&] { return database->value.GetSnapshot(); });
}

uint64_t starbit_snapshot_version(const starbit_snapshot* snapshot) {
  return snapshot == nullptr ? 0 : snapshot->value.version();
}

void starbit_snapshot_free(starbit_snapshot* snapshot) { delete snapshot; }

starbit_error* starbit_connect(const starbit_database* database, starbit_connection** out) {
  return Create({database}, out, [&] { return database->value.Connect(); });
}

starbit_error* starbit_connect_snapshot(const starbit_snapshot* snapshot,
                                        starbit_connection** out) {
  return Create({snapshot}, out, [&] { return snapshot->value.Connect(); });
}

void starbit_connection_free(starbit_connection* connection) { delete connection; }

starbit_error* starbit_begin(starbit_connection* connection) {
  return Call({connection}, [&] { return connection->value.Begin(); });
}

starbit_error* starbit_commit(starbit_connection* connection) {
  return Call({connection}, [&] { return connection->value.Commit(); });
}

starbit_error* starbit_rollback(starbit_connection* connection) {
  return Call({connection}, [&] { return connection->value.Rollback(); });
}

bool starbit_in_transaction(const starbit_connection* connection) {
  return connection != nullptr && connection->value.in_transaction();
}

void starbit_interrupt(starbit_connection* connection) {
  if (connection != nullptr) connection->value.Interrupt();
}

starbit_error* starbit_execute(starbit_connection* connection, const char* script) {
  return Call({connection, script}, [&] { return connection->value.Execute(script); });
}

starbit_error* starbit_query(starbit_connection* connection, const char* sql,
                             const starbit_value* parameters, size_t parameter_count,
                             starbit_result** out) {
  return CreateResult({connection, sql}, out, [&]() -> StatusOr<Result> {
    STARBIT_ASSIGN_OR_RETURN(const auto values, ToScalars(parameters, parameter_count));
    return connection->value.Query(sql, values);
  });
}

starbit_error* starbit_prepare(const starbit_connection* connection, const char* sql,
                               starbit_statement** out) {
  return Create({connection, sql}, out, [&] { return connection->value.Prepare(sql); });
}

size_t starbit_parameter_count(const starbit_statement* statement) {
  return statement == nullptr ? 0 : statement->value.parameter_count();
}

starbit_error* starbit_query_prepared(starbit_connection* connection,
                                      const starbit_statement* statement,
                                      const starbit_value* parameters, size_t parameter_count,
                                      starbit_result** out) {
  return CreateResult({connection, statement}, out, [&]() -> StatusOr<Result> {
    STARBIT_ASSIGN_OR_RETURN(const auto values, ToScalars(parameters, parameter_count));
    return connection->value.Query(statement->value, values);
  });
}

void starbit_statement_free(starbit_statement* statement) { delete statement; }

starbit_error* starbit_result_stream(starbit_result* result, ArrowArrayStream* out) {
  return Call({result, out}, [&] { return result->value.ToArrowStream(out); });
}

int64_t starbit_result_rows_changed(const starbit_result* result) {
  if (result == nullptr || !result->value.rows_changed()) return -1;
  return static_cast<int64_t>(*result->value.rows_changed());
}

const char* starbit_result_warning(const starbit_result* result, size_t position) {
  if (result == nullptr || position >= result->value.warnings().size()) return nullptr;
  return result->value.warnings()[position].c_str();
}

void starbit_result_cancel(starbit_result* result) {
  if (result != nullptr) result->value.Cancel();
}

void starbit_result_free(starbit_result* result) { delete result; }

starbit_error* starbit_result_statistic(const starbit_result* result, const char* name,
                                        uint64_t* out) {
  return Call({result, name, out},
              [&] { return FindStatistic(result->value.stats(), name, *out); });
}

starbit_error* starbit_progress(const starbit_connection* connection, const char* name,
                                uint64_t* out) {
  return Call({connection, name, out},
              [&] { return FindStatistic(connection->value.progress(), name, *out); });
}

starbit_error* starbit_create_table(starbit_connection* connection,
                                    const starbit_table_definition* table) {
  return Call({connection, table}, [&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const TableDefinition definition, ToDefinition(*table));
    return connection->value.CreateTable(definition);
  });
}

starbit_error* starbit_create_index(starbit_connection* connection,
                                    const starbit_index_definition* index) {
  return Call({connection, index}, [&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const IndexDefinition definition, ToDefinition(*index));
    return connection->value.CreateIndex(definition);
  });
}

starbit_error* starbit_scan(starbit_connection* connection, const starbit_table_scan* scan,
                            starbit_result** out) {
  return Create({connection, scan}, out, [&]() -> StatusOr<Result> {
    STARBIT_ASSIGN_OR_RETURN(const TableScan converted, ToScan(*scan));
    return connection->value.Scan(converted);
  });
}

starbit_error* starbit_append(starbit_connection* connection, const char* table,
                              ArrowArrayStream* stream, const char* const* options,
                              uint64_t* rows) {
  return WriteStream(connection, table, stream, options, rows, /*overwrite=*/false);
}

starbit_error* starbit_overwrite(starbit_connection* connection, const char* table,
                                 ArrowArrayStream* stream, const char* const* options,
                                 uint64_t* rows) {
  return WriteStream(connection, table, stream, options, rows, /*overwrite=*/true);
}

starbit_error* starbit_truncate(starbit_connection* connection, const char* table) {
  return Call({connection, table}, [&] { return connection->value.Truncate(table); });
}

starbit_error* starbit_load(starbit_connection* connection, const char* table,
                            const char* const* paths, const char* const* options, uint64_t* rows) {
  return Call({connection, table, paths}, [&]() -> Status {
    STARBIT_ASSIGN_OR_RETURN(const LoadOptions parsed, ToLoadOptions(options));
    STARBIT_ASSIGN_OR_RETURN(const LoadSummary summary,
                             connection->value.Load(table, ToNames(paths), parsed));
    if (rows != nullptr) *rows = summary.rows;
    return OkStatus();
  });
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

}  // namespace starbit::c
