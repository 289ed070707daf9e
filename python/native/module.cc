// starbit._native. The package's Python files give it its public form, and _native.pyi its types.

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "python/native/interpreter_exit.h"
#include "python/native/object_storage.h"
#include "python/native/parquet.h"
#include "python/native/rows.h"
#include "python/native/shared_connection.h"
#include "python/native/split.h"
#include "python/native/streams.h"
#include "python/native/values.h"
#include "starbit.h"
#include "starbit/split.h"
#include "tools/run_command_line.h"

namespace starbit::python {
namespace {

// Paths and arguments come as bytes, since they need not be UTF-8.
std::string FromBytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <typename Call>
auto RunWithoutGil(const Call& call) {
  return Unwrap([&] {
    const WithoutGil released;
    return call();
  }());
}

nb::list ToTexts(const std::vector<std::string>& lines) {
  nb::list texts;
  for (const std::string& line : lines) texts.append(LenientText(line));
  return texts;
}

absl::StatusOr<Rows> StartRows(absl::StatusOr<Result> result) {
  if (!result.ok()) return result.status();
  return Rows::Start(*std::move(result));
}

// Runs each statement but the last, and returns that one.
absl::StatusOr<ScriptStatement> RunAllButLast(const SharedConnection& shared,
                                              Connection& connection, std::string_view script,
                                              std::vector<std::string>& warnings) {
  const uint64_t interrupts = shared.interrupts();
  ScriptSplitter splitter;
  splitter.Append(script);
  splitter.Finish();
  std::optional<ScriptStatement> statement = splitter.Next();
  while (std::optional<ScriptStatement> next = splitter.Next()) {
    absl::StatusOr<Result> result = connection.Query(*statement);
    if (!result.ok()) return result.status();
    warnings.insert(warnings.end(), result->warnings().begin(), result->warnings().end());
    for (auto batch = result->Next(); !batch.ok() || batch->has_value(); batch = result->Next()) {
      if (!batch.ok()) return batch.status();
    }
    if (shared.interrupts() != interrupts)
      return absl::CancelledError("the script was interrupted");
    statement = std::move(next);
  }
  return statement.value_or(ScriptStatement());
}

void Warn(const std::vector<std::string>& warnings) {
  if (!warnings.empty()) nb::module_::import_("starbit._cursor").attr("warn")(ToTexts(warnings));
}

Rows RunScript(SharedConnection& self, std::string_view script) {
  std::vector<std::string> warnings;
  Rows rows = self.Run([&](Connection& connection) -> absl::StatusOr<Rows> {
    const absl::StatusOr<ScriptStatement> last = RunAllButLast(self, connection, script, warnings);
    return last.ok() ? StartRows(connection.Query(*last)) : last.status();
  });
  Warn(warnings);
  return rows;
}

SplitQuery SplitScript(SharedConnection& self, std::string_view script,
                       const SplitOptions& options) {
  std::vector<std::string> warnings;
  SplitQuery query = self.Run([&](Connection& connection) -> absl::StatusOr<SplitQuery> {
    const absl::StatusOr<ScriptStatement> last = RunAllButLast(self, connection, script, warnings);
    return last.ok() ? connection.Split(*last, options) : last.status();
  });
  Warn(warnings);
  return query;
}

SplitQuery SplitPrepared(SharedConnection& self, const PreparedStatement& statement,
                         nb::handle parameters, const SplitOptions& options) {
  const std::vector<Scalar> values = ToParameters(statement, parameters);
  return self.Run(
      [&](Connection& connection) { return connection.Split(statement, values, options); });
}

Database OpenDatabase(const std::optional<nb::bytes>& path, bool read_only, bool create,
                      uint64_t cache_bytes, uint32_t lock_timeout_ms) {
  const DatabaseOptions options = {.create_if_missing = create,
                                   .read_only = read_only,
                                   .cache_bytes = cache_bytes,
                                   .lock_timeout = std::chrono::milliseconds(lock_timeout_ms)};
  if (!path) return RunWithoutGil([&] { return Database::OpenTemporary(options); });
  const std::string name = FromBytes(*path);
  return RunWithoutGil([&] { return Database::Open(name, options); });
}

uint64_t ExecuteMany(SharedConnection& self, const PreparedStatement& statement,
                     const nb::iterable& parameter_sets) {
  std::vector<std::vector<Scalar>> sets;
  for (const nb::handle parameters : parameter_sets)
    sets.push_back(ToParameters(statement, parameters));
  std::vector<std::string> warnings;
  const uint64_t rows = self.Run(
      [&](Connection& connection) { return connection.ExecuteMany(statement, sets, warnings); });
  Warn(warnings);
  return rows;
}

nb::capsule OwnStream(nb::handle capsule) {
  ArrowArrayStream stream = Surround(TakeStream(capsule), CallPythonStream);
  return ToCapsule(stream);
}

void RegisterStream(SharedConnection& self, std::string_view name, nb::handle capsule) {
  const nb::capsule owner = OwnStream(capsule);
  auto* rows = static_cast<ArrowArrayStream*>(owner.data());
  self.Run([&](Connection& connection) { return connection.Register(name, rows); });
}

uint64_t WriteStream(SharedConnection& self, std::string_view table, nb::handle capsule,
                     bool overwrite, bool create) {
  const nb::capsule owner = OwnStream(capsule);
  auto* rows = static_cast<ArrowArrayStream*>(owner.data());
  const WriteOptions options = {.create_if_missing = create};
  return self.Run([&](Connection& connection) {
    return overwrite ? connection.Overwrite(table, rows, options)
                     : connection.Append(table, rows, options);
  });
}

uint64_t LoadFiles(SharedConnection& self, std::string_view table,
                   const std::vector<nb::bytes>& files,
                   const std::vector<std::pair<std::string, std::string>>& named_options) {
  std::vector<std::string> paths;
  for (const nb::bytes& file : files) paths.push_back(FromBytes(file));
  LoadOptions options;
  for (const auto& [name, value] : named_options) Unwrap(options.Set(name, value));
  const LoadSummary summary =
      self.Run([&](Connection& connection) { return connection.Load(table, paths, options); });
  Warn(summary.warnings);
  return summary.rows;
}

int RunCommand(const std::vector<nb::bytes>& words) {
  std::vector<std::string> arguments;
  for (const nb::bytes& word : words) arguments.push_back(FromBytes(word));
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  const WithoutGil released;
  return tools::RunCommandLine(static_cast<int>(arguments.size()), argv.data());
}

void DefineDatabase(nb::module_& module) {
  module.def("open", OpenDatabase, nb::arg("path").none(), nb::arg("read_only"), nb::arg("create"),
             nb::arg("cache_bytes"), nb::arg("lock_timeout_ms"));
  nb::class_<Database>(module, "Database", nb::is_weak_referenceable())
      .def("connect", [](const Database& self) { return new SharedConnection(self.Connect()); })
      .def("snapshot",
           [](const Database& self) { return RunWithoutGil([&] { return self.GetSnapshot(); }); })
      .def("snapshot_at",
           [](const Database& self, uint64_t database, uint64_t version) {
             return RunWithoutGil([&] { return self.GetSnapshotAt({database, version}); });
           })
      .def(
          "check",
          [](const Database& self) { return ToTexts(RunWithoutGil([&] { return self.Check(); })); })
      .def("sync_to", [](const Database& self, const nb::bytes& path) {
        RunWithoutGil([&, name = FromBytes(path)] { return self.SyncTo(name); });
      });
  nb::class_<DatabaseSnapshot>(module, "Snapshot")
      .def_prop_ro("version", &DatabaseSnapshot::version)
      .def_prop_ro("database_id", &DatabaseSnapshot::database_id)
      .def("connect",
           [](const DatabaseSnapshot& self) { return new SharedConnection(self.Connect()); });
}

void DefineConnection(nb::module_& module) {
  nb::class_<PreparedStatement>(module, "Statement")
      .def_prop_ro("parameter_count", &PreparedStatement::parameter_count);
  nb::class_<SharedConnection>(module, "Connection")
      .def("prepare", [](SharedConnection& self,
                         std::string_view sql) { return Unwrap(self.unguarded().Prepare(sql)); })
      .def("query",
           [](SharedConnection& self, const PreparedStatement& statement, nb::handle parameters) {
             const std::vector<Scalar> values = ToParameters(statement, parameters);
             return self.Run([&](Connection& connection) {
               return StartRows(connection.Query(statement, values));
             });
           })
      .def("run_script", RunScript)
      .def("split", SplitPrepared)
      .def("split_script", SplitScript)
      .def("execute_many", ExecuteMany)
      .def("write", WriteStream)
      .def("register", RegisterStream)
      .def("unregister",
           [](SharedConnection& self, std::string_view name) {
             self.Run([&](Connection& connection) { return connection.Unregister(name); });
           })
      .def("load", LoadFiles)
      .def(
          "cluster_by",
          [](SharedConnection& self, std::string_view table, const std::vector<std::string>& keys) {
            self.Run([&](Connection& connection) { return connection.ClusterBy(table, keys); });
          })
      .def("begin", [](SharedConnection& self) { self.Run(std::mem_fn(&Connection::Begin)); })
      .def("finish",
           [](SharedConnection& self, bool commit) {
             self.Run([&](Connection& connection) {
               if (!connection.in_transaction()) return absl::OkStatus();
               return commit ? connection.Commit() : connection.Rollback();
             });
           })
      .def("in_transaction",
           [](SharedConnection& self) {
             return self.Run([](Connection& connection) {
               return absl::StatusOr<bool>(connection.in_transaction());
             });
           })
      .def("interrupt", &SharedConnection::Interrupt)
      .def("progress", [](SharedConnection& self) { return ToDict(self.unguarded().progress()); });
}

void DefineRows(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def("fields",
           [](const Rows& self) {
             nb::list fields;
             for (const Field& field : self.result().fields()) {
               fields.append(nb::make_tuple(LenientText(field.name), field.type.ToString(),
                                            field.type.precision, field.type.scale));
             }
             return fields;
           })
      .def("has_fields", [](const Rows& self) { return !self.result().fields().empty(); })
      .def("rows_changed", [](const Rows& self) { return self.result().rows_changed(); })
      .def("warnings", [](const Rows& self) { return ToTexts(self.result().warnings()); })
      .def("stats", [](const Rows& self) { return ToDict(self.stats()); })
      .def("add_stats", &Rows::AddStats)
      .def("fetch", &Rows::Fetch)
      .def("peek", &Rows::Peek)
      .def("to_arrow_stream", &Rows::ToArrowStream);
}

}  // namespace
}  // namespace starbit::python

NB_MODULE(_native, module) {
  namespace python = starbit::python;
  // A daemon thread may rightly hold a connection when the interpreter ends.
  nanobind::set_leak_warnings(false);
  python::ImportDatetime();
  python::WatchInterpreterExit();
  python::UsePyarrowForParquet();
  python::DefineObjectStorage(module);
  module.attr("version") = starbit_version();
  module.def("run_command", python::RunCommand);
  python::DefineDatabase(module);
  python::DefineConnection(module);
  python::DefineRows(module);
  python::DefineSplit(module);
}
