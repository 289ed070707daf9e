// Arrow tables that a connection queries in place. Each is a temporary view of `registered(name)`.

#include <utility>

#include <absl/strings/ascii.h>

#include "api/session.h"
#include "formats/arrow/arrow_table.h"
#include "starbit/text.h"

namespace starbit {

Status Connection::Register(std::string_view name, ArrowArrayStream* stream) {
  Owned<ArrowArrayStream> owned = stream == nullptr ? Owned<ArrowArrayStream>() : Owned(stream);
  return WithSession(session_, [&](Session& session) -> Status {
    STARBIT_ASSIGN_OR_RETURN(std::shared_ptr<const ExternalTable> table,
                             ArrowTable::Take(owned.get(), !session.settings().time_zone.empty(),
                                              session.WatchInterrupts()));
    const std::string key = absl::AsciiStrToLower(ToAbsl(name));
    session.registered()[key].swap(table);
    Status status = Query(StrCat("CREATE OR REPLACE TEMP VIEW ", SqlIdentifier(name),
                                 " AS FROM registered(", SqlString(name), ")"))
                        .status();
    if (!status.ok()) session.registered()[key].swap(table);
    if (session.registered()[key] == nullptr) session.registered().erase(key);
    return WithoutPosition(status);
  });
}

Status Connection::Unregister(std::string_view name) {
  return WithSession(session_, [&](Session& session) -> Status {
    if (session.registered().erase(absl::AsciiStrToLower(ToAbsl(name))) == 0) return OkStatus();
    return WithoutPosition(Query("DROP VIEW IF EXISTS temp." + SqlIdentifier(name)).status());
  });
}

}  // namespace starbit
