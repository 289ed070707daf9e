// The table of functions that a driver manager loads. The manager fills those that are left null.

#include <arrow-adbc/adbc.h>

#include <cstring>
#include <exception>
#include <memory>
#include <utility>

#include "adbc/metadata.h"
#include "adbc/statement.h"

namespace starbit::adbc {
namespace {

AdbcStatusCode CodeOf(const absl::Status& status) {
  using enum absl::StatusCode;
  if (IsConstraintViolation(status)) return ADBC_STATUS_INTEGRITY;
  switch (status.code()) {
    case kOk:
      return ADBC_STATUS_OK;
    case kInvalidArgument:
      return ADBC_STATUS_INVALID_ARGUMENT;
    case kOutOfRange:
      return ADBC_STATUS_INVALID_DATA;
    case kNotFound:
      return ADBC_STATUS_NOT_FOUND;
    case kAlreadyExists:
      return ADBC_STATUS_ALREADY_EXISTS;
    case kUnimplemented:
      return ADBC_STATUS_NOT_IMPLEMENTED;
    case kFailedPrecondition:
    case kAborted:
      return ADBC_STATUS_INVALID_STATE;
    case kCancelled:
      return ADBC_STATUS_CANCELLED;
    case kDeadlineExceeded:
      return ADBC_STATUS_TIMEOUT;
    case kPermissionDenied:
      return ADBC_STATUS_UNAUTHORIZED;
    case kInternal:
      return ADBC_STATUS_INTERNAL;
    case kUnknown:
      return ADBC_STATUS_UNKNOWN;
    default:
      return ADBC_STATUS_IO;
  }
}

template <typename Work>
AdbcStatusCode Report(AdbcError* error, Work work) {
  absl::Status status;
  try {
    status = work();
  } catch (const std::exception& exception) {
    status = absl::InternalError(exception.what());
  }
  if (status.ok() || error == nullptr) return CodeOf(status);
  if (error->release != nullptr) error->release(error);
  error->message = strndup(status.message().data(), status.message().size());
  // SQLSTATE's serialization failure, which tells a client to run the transaction again.
  std::memcpy(error->sqlstate, absl::IsAborted(status) ? "40001" : "\0\0\0\0",
              sizeof(error->sqlstate));
  error->release = [](AdbcError* own) {
    std::free(std::exchange(own->message, nullptr));
    own->release = nullptr;
  };
  return CodeOf(status);
}

// A statement keeps its connection alive, so every handle holds a shared pointer.
template <typename State, typename Handle>
std::shared_ptr<State>& PointerOf(Handle* handle) {
  return *static_cast<std::shared_ptr<State>*>(handle->private_data);
}

template <typename State, typename Handle, typename Work>
AdbcStatusCode With(Handle* handle, AdbcError* error, Work work) {
  return Report(error, [&]() -> absl::Status {
    if (handle == nullptr || handle->private_data == nullptr)
      return absl::FailedPreconditionError("the handle is not in use");
    if constexpr (std::is_void_v<std::invoke_result_t<Work, State&>>) {
      work(*PointerOf<State>(handle));
      return absl::OkStatus();
    } else {
      return work(*PointerOf<State>(handle));
    }
  });
}

template <typename State, typename Handle>
AdbcStatusCode New(Handle* handle, AdbcError* error) {
  return Report(error, [&] {
    handle->private_data = new std::shared_ptr<State>(std::make_shared<State>());
    return absl::OkStatus();
  });
}

template <typename State, typename Handle>
AdbcStatusCode Release(Handle* handle, AdbcError* error) {
  return With<State>(handle, error, [&](State&) {
    delete &PointerOf<State>(handle);
    handle->private_data = nullptr;
  });
}

template <typename State, typename Handle>
AdbcStatusCode Cancel(Handle* handle, AdbcError* error) {
  return With<State>(handle, error, std::mem_fn(&State::Cancel));
}

std::string_view OrEmpty(const char* text) { return text == nullptr ? "" : text; }

template <typename State, typename Handle>
AdbcStatusCode SetOption(Handle* handle, const char* name, const char* value, AdbcError* error) {
  return With<State>(handle, error,
                     [&](State& state) { return state.Set(OrEmpty(name), OrEmpty(value)); });
}

template <typename State, typename Handle>
AdbcStatusCode SetNumber(Handle* handle, const char* name, int64_t value, AdbcError* error) {
  return With<State>(handle, error,
                     [&](State& state) { return state.Set(OrEmpty(name), std::to_string(value)); });
}

template <typename State, typename Handle>
AdbcStatusCode GetOption(Handle* handle, const char* name, char* out, size_t* size,
                         AdbcError* error) {
  return With<State>(handle, error, [&](State& state) {
    const absl::StatusOr<std::string> value = state.Get(OrEmpty(name));
    if (value.ok() && std::exchange(*size, value->size() + 1) > value->size())
      std::memcpy(out, value->c_str(), *size);
    return value.status();
  });
}

absl::Status DescribeTable(Link& link, const std::string& name, ArrowSchema* out) {
  const absl::StatusOr<Connection*> connection = link.Use();
  STARBIT_ADBC_TRY(connection.status());
  const absl::StatusOr<PreparedStatement> query = (*connection)->Prepare("FROM " + name);
  STARBIT_ADBC_TRY(query.status());
  const absl::StatusOr<std::vector<Field>> fields = (*connection)->Describe(*query);
  if (absl::IsInvalidArgument(fields.status()))
    return absl::NotFoundError(DetailsOf(fields.status()).cause);
  return fields.ok() ? ToArrowSchema(*fields, out) : fields.status();
}

void FillDatabase(AdbcDriver& driver) {
  driver.DatabaseNew = New<Source>;
  driver.DatabaseRelease = Release<Source>;
  driver.DatabaseSetOption = SetOption<Source>;
  driver.DatabaseSetOptionInt = SetNumber<Source>;
  driver.DatabaseGetOption = GetOption<Source>;
  driver.DatabaseInit = [](AdbcDatabase* self, AdbcError* error) {
    return With<Source>(self, error, std::mem_fn(&Source::Open));
  };
}

void FillConnection(AdbcDriver& driver) {
  driver.ConnectionNew = New<Link>;
  driver.ConnectionRelease = Release<Link>;
  driver.ConnectionSetOption = SetOption<Link>;
  driver.ConnectionGetOption = GetOption<Link>;
  driver.ConnectionCancel = Cancel<Link>;
  driver.ConnectionInit = [](AdbcConnection* self, AdbcDatabase* database, AdbcError* error) {
    return With<Link>(self, error, [&](Link& link) {
      if (database == nullptr || database->private_data == nullptr)
        return absl::FailedPreconditionError("the database is not in use");
      return link.Open(*PointerOf<Source>(database));
    });
  };
  driver.ConnectionCommit = [](AdbcConnection* self, AdbcError* error) {
    return With<Link>(self, error, [](Link& link) { return link.Finish(true); });
  };
  driver.ConnectionRollback = [](AdbcConnection* self, AdbcError* error) {
    return With<Link>(self, error, [](Link& link) { return link.Finish(false); });
  };
  driver.ConnectionGetInfo = [](AdbcConnection* self, const uint32_t* codes, size_t count,
                                ArrowArrayStream* out, AdbcError* error) {
    return With<Link>(self, error, [&](Link&) { ListInfo({codes, count}, out); });
  };
  driver.ConnectionGetTableTypes = [](AdbcConnection* self, ArrowArrayStream* out,
                                      AdbcError* error) {
    return With<Link>(self, error, [&](Link&) { ListTableTypes(out); });
  };
  driver.ConnectionGetObjects = [](AdbcConnection* self, int depth, const char* catalog,
                                   const char* schema, const char* table, const char** types,
                                   const char* column, ArrowArrayStream* out, AdbcError* error) {
    return With<Link>(self, error, [&](Link& link) {
      return ListObjects(link, {depth, catalog, schema, table, types, column}, out);
    });
  };
  driver.ConnectionGetTableSchema = [](AdbcConnection* self, const char* catalog,
                                       const char* schema, const char* table, ArrowSchema* out,
                                       AdbcError* error) {
    return With<Link>(self, error, [&](Link& link) {
      return DescribeTable(link, QualifiedName(OrEmpty(catalog), OrEmpty(schema), OrEmpty(table)),
                           out);
    });
  };
}

Owned<ArrowArrayStream> StreamOf(ArrowArray* rows, ArrowSchema* schema) {
  Owned<ArrowArrayStream> stream = MakeOwned<ArrowArrayStream>();
  // Starbit asks for a stream's schema once.
  const std::shared_ptr<ArrowSchema> kept = MakeOwned(schema);
  ExportOneBatch([kept](ArrowSchema* out) { *out = std::exchange(*kept, {}); }, MakeOwned(rows),
                 stream.get());
  return stream;
}

void FillStatement(AdbcDriver& driver) {
  driver.StatementRelease = Release<Statement>;
  driver.StatementSetOption = SetOption<Statement>;
  driver.StatementCancel = Cancel<Statement>;
  driver.StatementNew = [](AdbcConnection* connection, AdbcStatement* self, AdbcError* error) {
    return With<Link>(connection, error, [&](Link&) {
      self->private_data =
          new std::shared_ptr<Statement>(std::make_shared<Statement>(PointerOf<Link>(connection)));
    });
  };
  driver.StatementSetSqlQuery = [](AdbcStatement* self, const char* sql, AdbcError* error) {
    return With<Statement>(self, error, [&](Statement& own) { return own.SetSql(OrEmpty(sql)); });
  };
  driver.StatementPrepare = [](AdbcStatement* self, AdbcError* error) {
    return With<Statement>(self, error, std::mem_fn(&Statement::Prepare));
  };
  driver.StatementBind = [](AdbcStatement* self, ArrowArray* rows, ArrowSchema* schema,
                            AdbcError* error) {
    return With<Statement>(self, error, [&](Statement& own) { own.Bind(StreamOf(rows, schema)); });
  };
  driver.StatementBindStream = [](AdbcStatement* self, ArrowArrayStream* rows, AdbcError* error) {
    return With<Statement>(self, error, [&](Statement& own) { own.Bind(MakeOwned(rows)); });
  };
  driver.StatementGetParameterSchema = [](AdbcStatement* self, ArrowSchema* out, AdbcError* error) {
    return With<Statement>(self, error,
                           [&](Statement& own) { return own.DescribeParameters(out); });
  };
  driver.StatementExecuteSchema = [](AdbcStatement* self, ArrowSchema* out, AdbcError* error) {
    return With<Statement>(self, error, [&](Statement& own) { return own.DescribeResult(out); });
  };
  driver.StatementExecuteQuery = [](AdbcStatement* self, ArrowArrayStream* out, int64_t* changed,
                                    AdbcError* error) {
    return With<Statement>(self, error, [&](Statement& own) {
      const absl::StatusOr<int64_t> rows = own.Execute(out);
      if (changed != nullptr) *changed = rows.value_or(-1);
      return rows.status();
    });
  };
}

}  // namespace
}  // namespace starbit::adbc

extern "C" [[gnu::visibility("default")]] AdbcStatusCode AdbcDriverStarbitInit(
    int version, void* out, AdbcError* /*error*/) {
  if (version != ADBC_VERSION_1_0_0 && version != ADBC_VERSION_1_1_0)
    return ADBC_STATUS_NOT_IMPLEMENTED;
  AdbcDriver driver = {};
  starbit::adbc::FillDatabase(driver);
  starbit::adbc::FillConnection(driver);
  starbit::adbc::FillStatement(driver);
  std::memcpy(out, &driver,
              version == ADBC_VERSION_1_0_0 ? ADBC_DRIVER_1_0_0_SIZE : ADBC_DRIVER_1_1_0_SIZE);
  return ADBC_STATUS_OK;
}

extern "C" [[gnu::visibility("default")]] AdbcStatusCode AdbcDriverInit(int version, void* out,
                                                                        AdbcError* error) {
  return AdbcDriverStarbitInit(version, out, error);
}
