#include "adbc/statement.h"

#include <arrow-adbc/adbc.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "adbc/nested_batch.h"
#include "starbit/text.h"

namespace starbit::adbc {
namespace {

// Gives the batches of each in turn.
struct Chain {
  static Chain& Of(ArrowArrayStream* stream) { return *static_cast<Chain*>(stream->private_data); }
  ArrowArrayStream* current() const { return streams[position].get(); }

  static int GetSchema(ArrowArrayStream* stream, ArrowSchema* out) {
    ArrowArrayStream* own = Of(stream).current();
    return own->get_schema(own, out);
  }
  static int GetNext(ArrowArrayStream* stream, ArrowArray* out) {
    for (Chain& self = Of(stream);; ++self.position) {
      const int code = self.current()->get_next(self.current(), out);
      if (code != 0 || out->release != nullptr || self.position + 1 == self.streams.size())
        return code;
    }
  }
  static const char* GetLastError(ArrowArrayStream* stream) {
    ArrowArrayStream* own = Of(stream).current();
    return own->get_last_error(own);
  }
  static void Release(ArrowArrayStream* stream) {
    delete &Of(stream);
    stream->release = nullptr;
  }

  std::vector<Owned<ArrowArrayStream>> streams;
  size_t position = 0;
};

// Without `out`, the rows are computed and dropped.
absl::StatusOr<int64_t> Deliver(absl::StatusOr<Result> result, ArrowArrayStream* out) {
  STARBIT_ADBC_TRY(result.status());
  if (out != nullptr) {
    // Most failures come before the first row, and keep their code here.
    STARBIT_ADBC_TRY(result->Peek(1).status());
    STARBIT_ADBC_TRY(result->ToArrowStream(out));
  }
  for (bool has_more = out == nullptr; has_more;) {
    const absl::StatusOr<std::optional<Batch>> batch = result->Next();
    STARBIT_ADBC_TRY(batch.status());
    has_more = batch->has_value();
  }
  return result->rows_changed() ? static_cast<int64_t>(*result->rows_changed()) : -1;
}

// Runs `work` in the open transaction, or else in one of its own.
template <typename Work>
absl::StatusOr<int64_t> Atomically(Connection& connection, Work work) {
  if (connection.in_transaction()) return work();
  STARBIT_ADBC_TRY(connection.Begin());
  absl::StatusOr<int64_t> rows = work();
  STARBIT_ADBC_TRY(rows.ok() ? connection.Commit() : connection.Rollback());
  return rows;
}

absl::StatusOr<int64_t> Counted(const absl::StatusOr<uint64_t>& rows, ArrowArrayStream* out) {
  STARBIT_ADBC_TRY(rows.status());
  if (out != nullptr) ExportNestedRows({}, {}, out);
  return static_cast<int64_t>(*rows);
}

}  // namespace

std::string QualifiedName(std::string_view catalog, std::string_view schema,
                          std::string_view table) {
  std::string sql;
  if (!catalog.empty() && schema.empty()) schema = "main";
  for (const std::string_view part : {catalog, schema})
    sql += part.empty() ? "" : SqlIdentifier(part) + ".";
  return sql + SqlIdentifier(table);
}

absl::Status Statement::SetSql(std::string_view sql) {
  sql_ = sql;
  prepared_.reset();
  target_.reset();
  return absl::OkStatus();
}

absl::Status Statement::Set(std::string_view name, std::string_view value) {
  if (name == ADBC_INGEST_OPTION_TEMPORARY) return ReadSwitch(name, value, is_temporary_);
  if (name == "adbc.statement.bind_by_name") return ReadSwitch(name, value, binds_by_name_);
  if (name == ADBC_INGEST_OPTION_TARGET_TABLE) {
    target_ = value;
    sql_.reset();
    prepared_.reset();
  } else if (name == ADBC_INGEST_OPTION_TARGET_CATALOG) {
    target_catalog_ = value;
  } else if (name == ADBC_INGEST_OPTION_TARGET_DB_SCHEMA) {
    target_schema_ = value;
  } else if (name != ADBC_INGEST_OPTION_MODE) {
    return NoSuchOption(name);
  } else if (value == ADBC_INGEST_OPTION_MODE_CREATE || value == ADBC_INGEST_OPTION_MODE_APPEND ||
             value == ADBC_INGEST_OPTION_MODE_REPLACE ||
             value == ADBC_INGEST_OPTION_MODE_CREATE_APPEND) {
    mode_ = value;
  } else {
    return absl::InvalidArgumentError("there is no mode " + SqlString(value));
  }
  return absl::OkStatus();
}

absl::Status Statement::Prepare() {
  if (!sql_) return absl::FailedPreconditionError("the statement has no SQL");
  if (prepared_) return absl::OkStatus();
  const absl::StatusOr<Connection*> connection = link_->Use();
  STARBIT_ADBC_TRY(connection.status());
  // Of a script, the last statement is the one with parameters and rows.
  ScriptSplitter splitter;
  splitter.Append(*sql_);
  splitter.Finish();
  earlier_.clear();
  while (std::optional<ScriptStatement> next = splitter.Next())
    earlier_.push_back(*std::move(next));
  const absl::StatusOr<PreparedStatement> last =
      (*connection)->Prepare(earlier_.size() > 1 ? earlier_.back().sql : *sql_);
  if (!earlier_.empty()) earlier_.pop_back();
  if (last.ok()) prepared_ = *last;
  return last.status();
}

absl::Status Statement::DescribeParameters(ArrowSchema* out) {
  STARBIT_ADBC_TRY(Prepare());
  std::vector<Field> fields;
  const std::vector<std::string>& names = prepared_->parameter_names();
  for (size_t i = 0; i < prepared_->parameter_count(); ++i)
    fields.push_back({names.empty() ? std::to_string(i) : names[i], TypeId::kNull});
  return ToArrowSchema(fields, out);
}

absl::Status Statement::DescribeResult(ArrowSchema* out) {
  STARBIT_ADBC_TRY(Prepare());
  const absl::StatusOr<ParameterSets> sets = TakeParameters();
  STARBIT_ADBC_TRY(sets.status());
  const absl::StatusOr<Connection*> connection = link_->Use();
  STARBIT_ADBC_TRY(connection.status());
  const auto fields =
      (*connection)->Describe(*prepared_, sets->empty() ? std::vector<Scalar>() : (*sets)[0]);
  return fields.ok() ? ToArrowSchema(*fields, out) : fields.status();
}

absl::StatusOr<Statement::ParameterSets> Statement::TakeParameters() {
  if (bound_ == nullptr) return ParameterSets(1);
  const auto batches = Batch::FromArrow(std::exchange(bound_, nullptr).get());
  STARBIT_ADBC_TRY(batches.status());
  ParameterSets sets;
  for (const Batch& batch : *batches) {
    std::vector<size_t> order(binds_by_name_ ? 0 : batch.column_count());
    std::iota(order.begin(), order.end(), 0);
    for (const std::string& name : prepared_->parameter_names()) {
      if (!binds_by_name_) break;
      order.push_back(std::ranges::find(batch.fields(), name, &Field::name) -
                      batch.fields().begin());
      if (order.back() == batch.column_count())
        return absl::InvalidArgumentError("no value was given for $" + name);
    }
    for (size_t row = 0; row < batch.row_count(); ++row) {
      std::vector<Scalar>& set = sets.emplace_back();
      for (const size_t column : order) {
        absl::StatusOr<Scalar> value = batch.column(column).AsScalar(row);
        STARBIT_ADBC_TRY(value.status());
        set.push_back(*std::move(value));
      }
    }
  }
  return sets;
}

absl::StatusOr<int64_t> Statement::Execute(ArrowArrayStream* out) {
  const absl::StatusOr<Connection*> used = link_->Use();
  STARBIT_ADBC_TRY(used.status());
  Connection& connection = **used;
  if (target_) return Counted(Atomically(connection, [&] { return Ingest(connection); }), out);
  STARBIT_ADBC_TRY(Prepare());
  const absl::StatusOr<ParameterSets> sets = TakeParameters();
  STARBIT_ADBC_TRY(sets.status());
  for (const ScriptStatement& statement : earlier_)
    STARBIT_ADBC_TRY(Deliver(connection.Query(statement), nullptr).status());
  if (sets->size() == 1) return Deliver(connection.Query(*prepared_, (*sets)[0]), out);
  return Atomically(connection, [&] { return RunSets(connection, *sets, out); });
}

absl::StatusOr<int64_t> Statement::RunSets(Connection& connection, const ParameterSets& sets,
                                           ArrowArrayStream* out) {
  const auto fields =
      connection.Describe(*prepared_, sets.empty() ? std::vector<Scalar>() : sets[0]);
  STARBIT_ADBC_TRY(fields.status());
  if (fields->empty()) return Counted(connection.ExecuteMany(*prepared_, sets), out);
  auto chain = std::make_unique<Chain>();
  for (const std::vector<Scalar>& set : sets) {
    absl::StatusOr<Result> result = connection.Query(*prepared_, set);
    STARBIT_ADBC_TRY(result.status());
    if (!std::ranges::equal(result->fields(), *fields, {}, &Field::type, &Field::type))
      return absl::InvalidArgumentError(
          "the bound rows give results of different types; CAST the parameters");
    STARBIT_ADBC_TRY(result->Peek(SIZE_MAX).status());
    STARBIT_ADBC_TRY(
        result->ToArrowStream(chain->streams.emplace_back(MakeOwned<ArrowArrayStream>()).get()));
  }
  if (out != nullptr && sets.empty()) {
    ExportOneBatch(
        [fields = *fields](ArrowSchema* schema) { ToArrowSchema(fields, schema).IgnoreError(); },
        MakeOwned<ArrowArray>(), out);
  } else if (out != nullptr) {
    *out = {Chain::GetSchema, Chain::GetNext, Chain::GetLastError, Chain::Release, chain.release()};
  }
  return -1;
}

absl::StatusOr<int64_t> Statement::Ingest(Connection& connection) {
  if (bound_ == nullptr) return absl::FailedPreconditionError("no rows are bound");
  const Owned<ArrowArrayStream> rows = std::move(bound_);
  if (is_temporary_ && !(target_catalog_ + target_schema_).empty())
    return absl::FailedPreconditionError("a temporary table has no catalog or schema");
  const auto place = link_->Fetch(
      "SELECT current_database(), coalesce(nullif($1, ''), current_schema()) AS own, EXISTS ("
      "FROM information_schema.tables WHERE lower(table_name) = lower($2) AND "
      "lower(if(table_catalog = 'temp', 'temp', table_schema)) = lower(coalesce(nullif($1, ''), "
      "current_schema())))",
      {is_temporary_ ? "temp" : target_schema_, *target_});
  STARBIT_ADBC_TRY(place.status());
  const TextRow& found = (*place)[0];
  if (!target_catalog_.empty() && target_catalog_ != found[0])
    return absl::NotFoundError("there is no catalog " + SqlIdentifier(target_catalog_));
  const std::string name = QualifiedName("", found[1].value_or(""), *target_);
  const bool exists = found[2] == "true";
  if (!exists && mode_ == ADBC_INGEST_OPTION_MODE_APPEND)
    return absl::NotFoundError("there is no table " + name);
  if (exists && (mode_.empty() || mode_ == ADBC_INGEST_OPTION_MODE_CREATE))
    return absl::AlreadyExistsError("table " + name + " exists");
  if (!exists || mode_ != ADBC_INGEST_OPTION_MODE_REPLACE) {
    return Counted(connection.Append(found[1].value_or("") + "." + *target_, rows.get(),
                                     {.create_if_missing = true}),
                   nullptr);
  }
  // As one statement, which keeps the indexes of a dimension or a fact.
  constexpr char kNewRows[] = "starbit_adbc_rows";
  STARBIT_ADBC_TRY(connection.Register(kNewRows, rows.get()));
  absl::StatusOr<int64_t> count = Deliver(
      connection.Query("CREATE OR REPLACE TABLE " + name + " AS FROM " + kNewRows), nullptr);
  STARBIT_ADBC_TRY(connection.Unregister(kNewRows));
  return count;
}

}  // namespace starbit::adbc
