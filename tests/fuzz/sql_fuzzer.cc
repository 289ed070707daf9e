// Any bytes must be refused with an error, or else parse, bind and optimize. The statements of
// tests/sql/select are good seeds: they use the tables of ShopCatalog.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "query/optimize/optimizer.h"
#include "tests/query/fake_catalog.h"

namespace starbit {
namespace {

Plan* PlanOf(BoundStatement& statement) {
  if (auto* query = std::get_if<BoundQuery>(&statement)) return &query->plan;
  if (auto* write = std::get_if<BoundWrite>(&statement)) return &write->plan;
  return nullptr;
}

void Compile(std::string_view sql) {
  const StatusOr<ParsedStatement> parsed = Parse(sql, {});
  if (!parsed.ok() || parsed->parameter_count > sql.size()) return;
  const std::vector<Value> parameters(parsed->parameter_count, Value::BigInt(1));
  // Without a WorkContext, the binder opens no file that the text may name.
  StatusOr<BoundStatement> bound = Bind(*parsed, ShopCatalog(), parameters);
  if (!bound.ok()) return;
  if (Plan* plan = PlanOf(*bound)) Optimize(*plan, ShopCatalog(), {}).IgnoreError();
}

}  // namespace
}  // namespace starbit

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  starbit::Compile({reinterpret_cast<const char*>(data), size});
  return 0;
}
