#include "query/bind/scope.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "query/bind/nearest_name.h"

namespace starbit {
namespace {

std::string QualifiedName(std::string_view table, std::string_view name) {
  return table.empty() ? QuoteName(name) : StrCat(QuoteName(table), ".", QuoteName(name));
}

}  // namespace

void Scope::AddScan(std::string_view alias, const TableSchema& table, ScanNode& scan) {
  entries_.reserve(entries_.size() + table.columns.size());
  for (const ColumnSchema& column : table.columns) {
    entries_.push_back({alias, column.name, nullptr, &scan, &column});
  }
}

void Scope::AddColumn(std::string_view alias, NamedValue column) {
  entries_.push_back({alias, column.name, std::move(column.value)});
}

void Scope::AddQualifiedColumn(std::string_view alias, NamedValue column) {
  AddColumn(alias, std::move(column));
  entries_.back().needs_qualifier = true;
}

void Scope::AddHiddenColumn(NamedValue column) {
  AddColumn("", std::move(column));
  entries_.back().is_hidden = true;
}

void Scope::NameSchema(std::string_view schema_name) {
  for (Entry& entry : entries_) entry.schema = schema_name.empty() ? "main" : schema_name;
}

void Scope::UseAll() {
  for (Entry& entry : entries_) Use(entry, /*qualified=*/true);
}

void Scope::Append(Scope other) {
  entries_.insert(entries_.end(), std::make_move_iterator(other.entries_.begin()),
                  std::make_move_iterator(other.entries_.end()));
}

Status Scope::Rename(std::span<const ast::Name> names) {
  if (names.size() > entries_.size()) {
    return context_->source.Error(names[entries_.size()].offset, "there are ", names.size(),
                                  " aliases for ", entries_.size(), " columns");
  }
  for (size_t i = 0; i < names.size(); ++i) entries_[i].name = names[i].text;
  return OkStatus();
}

void Scope::Redefine(std::string_view name, ExprPtr value) {
  const auto entry = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const Entry& other) { return other.Matches("", name); });
  entry->needs_qualifier = true;
  if (value != nullptr) entries_.insert(entry, {"", entry->name, std::move(value)});
}

bool Scope::Has(std::string_view qualifier, std::string_view name) const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [&](const Entry& entry) { return entry.Matches(qualifier, name); });
}

bool Scope::HasTable(std::string_view alias) const {
  return std::any_of(entries_.begin(), entries_.end(),
                     [&](const Entry& entry) { return entry.IsOf(alias); });
}

std::string_view Scope::AliasOf(std::string_view table) const {
  const Table* stored = context_->names.Find(context_->names.Split(table)).table;
  const Entry* found = nullptr;
  for (const Entry& entry : entries_) {
    if (stored == nullptr || entry.scan == nullptr || entry.scan->table != stored->id) continue;
    if (found != nullptr && found->scan != entry.scan) return {};
    found = &entry;
  }
  return found != nullptr ? found->table : std::string_view();
}

std::vector<std::string_view> Scope::Names() const {
  std::vector<std::string_view> names;
  for (const Entry& entry : entries_) {
    if (!entry.needs_qualifier) names.push_back(entry.name);
  }
  return names;
}

std::string_view Scope::Dealias(std::string_view qualifier) const {
  if (qualifier.empty() || HasTable(qualifier)) return qualifier;
  const std::string_view alias = AliasOf(qualifier);
  return alias.empty() ? qualifier : alias;
}

NamedValue Scope::Use(Entry& entry, bool qualified) {
  if (entry.value == nullptr) {
    entry.value = context_->NewStoredColumn(QualifiedName(qualified ? entry.table : "", entry.name),
                                            entry.stored->type);
    if (entry.scan->columns.empty()) entry.scan->columns.reserve(8);
    entry.scan->columns.push_back({entry.value->column, entry.stored->id});
  }
  return {entry.name, entry.value};
}

StatusOr<NamedValue> Scope::Resolve(std::string_view qualifier, const ast::Name& name) {
  qualifier = Dealias(qualifier);
  Entry* found = nullptr;
  for (Entry& entry : entries_) {
    if (!entry.Matches(qualifier, name.text)) continue;
    if (found != nullptr) {
      return context_->source.Error(
          name.offset, "column ", QualifiedName(qualifier, name.text), " is ambiguous: ",
          SameName(found->table, entry.table)
              ? "two columns have that name; give them or their tables aliases"
              : StrCat("it may be ", QualifiedName(found->table, found->name), " or ",
                       QualifiedName(entry.table, entry.name)));
    }
    found = &entry;
  }
  if (found == nullptr) return NoSuchColumn(qualifier, name);
  return Use(*found, !qualifier.empty());
}

Status Scope::Expand(const ast::Expr& star, std::vector<NamedValue>& columns) {
  if (entries_.empty()) return context_->source.Error(star.offset, "* needs a FROM clause");
  const std::string_view qualifier = Dealias(star.qualifier);
  STARBIT_RETURN_IF_ERROR(CheckTable(qualifier, star.offset));
  const bool several_tables = entries_.front().table != entries_.back().table;
  for (Entry& entry : entries_) {
    if (entry.IsVisibleAs(qualifier) && !entry.is_hidden)
      columns.push_back(Use(entry, several_tables));
  }
  return OkStatus();
}

Status Scope::CheckTable(std::string_view qualifier, uint32_t offset) const {
  if (qualifier.empty()) return OkStatus();
  std::vector<std::string_view> tables;
  Remedy advice;
  for (const Entry& entry : entries_) {
    if (entry.IsOf(qualifier)) return OkStatus();
    if (!tables.empty() && tables.back() == entry.table) continue;
    tables.push_back(entry.table);
    if (entry.scan != nullptr &&
        SameName(context_->catalog.table(entry.scan->table).schema.name, qualifier)) {
      advice = Remedy("use its alias ", QuoteName(entry.table));
    }
  }
  return context_->source.Error(offset, "there is no table ", QuoteName(qualifier), " here",
                                advice.text.empty() ? SuggestNearest(qualifier, tables) : advice);
}

Status Scope::NoSuchColumn(std::string_view qualifier, const ast::Name& name) const {
  STARBIT_RETURN_IF_ERROR(CheckTable(qualifier, name.offset));
  std::vector<std::string_view> names;
  for (const Entry& entry : entries_) {
    if (entry.IsVisibleAs(qualifier)) names.push_back(entry.name);
  }
  Remedy advice = SuggestNearest(name.text, names);
  if (advice.text.empty() && context_->source.text[name.offset] == '"' && qualifier.empty()) {
    advice = Remedy("a string takes single quotes");
  }
  return context_->source.Error(name.offset, "there is no column ",
                                QualifiedName(qualifier, name.text), advice);
}

}  // namespace starbit
