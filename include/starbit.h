#pragma once

// Starbit for C, and for languages that call C. It offers what the C++ classes of starbit/*.h do,
// with the same rules for transactions, durability and conversions.
//
// Errors: a function that can fail returns NULL on success, and otherwise an error that the caller
// frees. It then has changed nothing, and has set any handle that it was to return to NULL.
// Handles: each is freed once, in any order, since each keeps alive what it needs. Freeing NULL
// does nothing. A database, snapshot, statement or result is thread-safe. A connection is for one
// thread at a time.
// Arguments: none is kept after the call. Text is UTF-8. A list of names ends with NULL, and an
// empty one may itself be NULL.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "starbit/arrow_abi.h"
#include "starbit/export.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(readability-identifier-naming)

#define STARBIT_CHECKED __attribute__((warn_unused_result)) STARBIT_EXPORT

typedef struct starbit_error starbit_error;
typedef struct starbit_database starbit_database;
typedef struct starbit_snapshot starbit_snapshot;
typedef struct starbit_connection starbit_connection;
typedef struct starbit_statement starbit_statement;
typedef struct starbit_result starbit_result;

// Such as "0.1.0". The text is static.
STARBIT_EXPORT const char* starbit_version(void);

// Errors

// starbit/status.h explains these.
typedef enum starbit_code {
  STARBIT_OK = 0,
  STARBIT_CANCELLED = 1,
  STARBIT_UNKNOWN = 2,
  STARBIT_INVALID_ARGUMENT = 3,
  STARBIT_DEADLINE_EXCEEDED = 4,
  STARBIT_NOT_FOUND = 5,
  STARBIT_ALREADY_EXISTS = 6,
  STARBIT_PERMISSION_DENIED = 7,
  STARBIT_RESOURCE_EXHAUSTED = 8,
  STARBIT_FAILED_PRECONDITION = 9,
  STARBIT_ABORTED = 10,
  STARBIT_OUT_OF_RANGE = 11,
  STARBIT_UNIMPLEMENTED = 12,
  STARBIT_INTERNAL = 13,
  STARBIT_UNAVAILABLE = 14,
  STARBIT_DATA_LOSS = 15,
  STARBIT_CONSTRAINT_VIOLATION = 100
} starbit_code;

// For NULL, these give STARBIT_OK and "". The message lives as long as the error.
STARBIT_EXPORT starbit_code starbit_error_code(const starbit_error* error);
STARBIT_EXPORT const char* starbit_error_message(const starbit_error* error);
STARBIT_EXPORT void starbit_error_free(starbit_error* error);

// Values

typedef enum starbit_type {
  STARBIT_NULL = 0,
  STARBIT_BOOLEAN = 1,
  STARBIT_TINYINT = 2,
  STARBIT_SMALLINT = 3,
  STARBIT_INTEGER = 4,
  STARBIT_BIGINT = 5,
  STARBIT_UTINYINT = 6,
  STARBIT_USMALLINT = 7,
  STARBIT_UINTEGER = 8,
  STARBIT_UBIGINT = 9,
  STARBIT_FLOAT = 10,
  STARBIT_DOUBLE = 11,
  STARBIT_DECIMAL = 12,
  STARBIT_DATE = 13,
  STARBIT_TIMESTAMP = 14,
  STARBIT_VARCHAR = 15,
  STARBIT_INTERVAL = 16,
  STARBIT_TIME = 17,
  STARBIT_TIMESTAMPTZ = 18,
  STARBIT_UUID = 19,
  STARBIT_BLOB = 20,
  STARBIT_JSON = 21
} starbit_type;

// One value. All zero is NULL. Text converts to any type, so it also serves for a wider DECIMAL.
typedef struct starbit_value {
  starbit_type type;
  uint8_t scale;  // DECIMAL
  // BOOLEAN and integers, UBIGINT by its bits, DECIMAL times 10^scale, DATE in days, TIMESTAMP and
  // TIMESTAMPTZ in microseconds since 1970-01-01, and TIME in microseconds since midnight.
  int64_t integer;
  double real;       // FLOAT and DOUBLE
  const char* text;  // VARCHAR, BLOB, JSON, UUID and INTERVAL, of `text_size` bytes
  size_t text_size;
} starbit_value;

STARBIT_EXPORT starbit_value starbit_int64(int64_t value);
STARBIT_EXPORT starbit_value starbit_double(double value);
// Views `text`, which ends with NUL. NULL gives SQL's NULL.
STARBIT_EXPORT starbit_value starbit_text(const char* text);

// Databases

// Options come as a list of names and values in turn, such as {"read_only", "true", NULL}. The
// names are create_if_missing, read_only, use_io_uring, automatic_merges, cache_bytes and
// lock_timeout_ms.
STARBIT_CHECKED starbit_error* starbit_open(const char* path, const char* const* options,
                                            starbit_database** out);
// An empty database that is removed when it closes.
STARBIT_CHECKED starbit_error* starbit_open_temporary(const char* const* options,
                                                      starbit_database** out);
STARBIT_EXPORT void starbit_database_free(starbit_database* database);

// Verifies every checksum and index. STARBIT_DATA_LOSS lists the problems, one on a line.
STARBIT_CHECKED starbit_error* starbit_check(const starbit_database* database);
// Creates or updates a copy of the database in the directory `path`.
STARBIT_CHECKED starbit_error* starbit_sync(const starbit_database* database, const char* path);

// The newest committed version, whose files stay on disk while it or its connections live.
STARBIT_CHECKED starbit_error* starbit_take_snapshot(const starbit_database* database,
                                                     starbit_snapshot** out);
STARBIT_EXPORT uint64_t starbit_snapshot_version(const starbit_snapshot* snapshot);
STARBIT_EXPORT void starbit_snapshot_free(starbit_snapshot* snapshot);

// Connections

STARBIT_CHECKED starbit_error* starbit_connect(const starbit_database* database,
                                               starbit_connection** out);
// A connection that reads only this version, and refuses to write.
STARBIT_CHECKED starbit_error* starbit_connect_snapshot(const starbit_snapshot* snapshot,
                                                        starbit_connection** out);
// Rolls back an open transaction.
STARBIT_EXPORT void starbit_connection_free(starbit_connection* connection);

STARBIT_CHECKED starbit_error* starbit_begin(starbit_connection* connection);
STARBIT_CHECKED starbit_error* starbit_commit(starbit_connection* connection);
STARBIT_CHECKED starbit_error* starbit_rollback(starbit_connection* connection);
STARBIT_EXPORT bool starbit_in_transaction(const starbit_connection* connection);

// Cancels the running statement and all unfinished results. For any thread, or a signal handler.
STARBIT_EXPORT void starbit_interrupt(starbit_connection* connection);

// SQL

// Runs each statement and discards its rows. Those before the first error stay done.
STARBIT_CHECKED starbit_error* starbit_execute(starbit_connection* connection, const char* script);

// Runs one statement, with `parameters` for its `?` marks. If `out` is NULL, rows are discarded.
STARBIT_CHECKED starbit_error* starbit_query(starbit_connection* connection, const char* sql,
                                             const starbit_value* parameters,
                                             size_t parameter_count, starbit_result** out);

// A prepared statement serves any connection, and stays valid through changes of the schema.
STARBIT_CHECKED starbit_error* starbit_prepare(const starbit_connection* connection,
                                               const char* sql, starbit_statement** out);
STARBIT_EXPORT size_t starbit_parameter_count(const starbit_statement* statement);
STARBIT_CHECKED starbit_error* starbit_query_prepared(starbit_connection* connection,
                                                      const starbit_statement* statement,
                                                      const starbit_value* parameters,
                                                      size_t parameter_count, starbit_result** out);
STARBIT_EXPORT void starbit_statement_free(starbit_statement* statement);

// Results

// Fills `out` with a stream of the rows, which the caller releases and which may outlive the
// result. A query runs as its stream is read, so it can also fail in get_next.
STARBIT_CHECKED starbit_error* starbit_result_stream(starbit_result* result,
                                                     struct ArrowArrayStream* out);
// The rows that the statement inserted, updated or deleted, or -1 for other statements.
STARBIT_EXPORT int64_t starbit_result_rows_changed(const starbit_result* result);
// The warning at `position`, which lives as long as the result, or NULL after the last.
STARBIT_EXPORT const char* starbit_result_warning(const starbit_result* result, size_t position);
// Cancels this query alone. For any thread, or a signal handler.
STARBIT_EXPORT void starbit_result_cancel(starbit_result* result);
STARBIT_EXPORT void starbit_result_free(starbit_result* result);

// A figure of QueryStats in starbit/result.h, by its name, such as "rows_read". The second function
// gives it for the connection's newest statement, and may be called from any thread.
STARBIT_CHECKED starbit_error* starbit_result_statistic(const starbit_result* result,
                                                        const char* name, uint64_t* out);
STARBIT_CHECKED starbit_error* starbit_progress(const starbit_connection* connection,
                                                const char* name, uint64_t* out);

// Tables, without SQL. starbit/table.h explains the fields. Zero those that you do not need.

typedef struct starbit_column_definition {
  const char* name;
  starbit_type type;
  uint8_t precision;  // DECIMAL
  uint8_t scale;      // DECIMAL
  bool not_null;
  starbit_value default_value;
} starbit_column_definition;

typedef struct starbit_table_definition {
  const char* name;
  const starbit_column_definition* columns;
  size_t column_count;
  const char* const* primary_key;
  const char* const* order_by;
  const char* partition_by;
} starbit_table_definition;

typedef struct starbit_join_step {
  const char* table;
  const char* const* foreign_key;
} starbit_join_step;

typedef struct starbit_index_definition {
  const char* name;
  const char* table;
  const starbit_join_step* path;
  size_t path_length;
  const char* column;
} starbit_index_definition;

typedef enum starbit_filter_op {
  STARBIT_EQUAL,
  STARBIT_NOT_EQUAL,
  STARBIT_LESS,
  STARBIT_LESS_EQUAL,
  STARBIT_GREATER,
  STARBIT_GREATER_EQUAL,
  STARBIT_LIKE,
  STARBIT_BETWEEN,
  STARBIT_IN,
  STARBIT_IS_NULL,
  STARBIT_IS_NOT_NULL
} starbit_filter_op;

typedef struct starbit_filter {
  const char* column;
  starbit_filter_op op;
  const starbit_value* values;
  size_t value_count;
} starbit_filter;

// The scan of a fact, or of one of its dimensions, which alone have a `foreign_key`.
typedef struct starbit_table_scan {
  const char* table;
  const char* const* foreign_key;
  const char* const* columns;
  const starbit_filter* filters;
  size_t filter_count;
  const struct starbit_table_scan* dimensions;
  size_t dimension_count;
} starbit_table_scan;

STARBIT_CHECKED starbit_error* starbit_create_table(starbit_connection* connection,
                                                    const starbit_table_definition* table);
STARBIT_CHECKED starbit_error* starbit_create_index(starbit_connection* connection,
                                                    const starbit_index_definition* index);
STARBIT_CHECKED starbit_error* starbit_scan(starbit_connection* connection,
                                            const starbit_table_scan* scan, starbit_result** out);

// These write all rows of `stream` as one statement, and release it whatever the outcome. The one
// option is create_if_missing. `rows`, which receives their count, may be NULL.
STARBIT_CHECKED starbit_error* starbit_append(starbit_connection* connection, const char* table,
                                              struct ArrowArrayStream* stream,
                                              const char* const* options, uint64_t* rows);
STARBIT_CHECKED starbit_error* starbit_overwrite(starbit_connection* connection, const char* table,
                                                 struct ArrowArrayStream* stream,
                                                 const char* const* options, uint64_t* rows);
STARBIT_CHECKED starbit_error* starbit_truncate(starbit_connection* connection, const char* table);

// Loads files. The options are those of COPY. `rows` may be NULL.
STARBIT_CHECKED starbit_error* starbit_load(starbit_connection* connection, const char* table,
                                            const char* const* paths, const char* const* options,
                                            uint64_t* rows);

// NOLINTEND(readability-identifier-naming)

#ifdef __cplusplus
}
#endif
