#include "tools/advise/query_shape.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>

#include <absl/strings/match.h>

#include "tools/advise/tokens.h"

namespace starbit::tools::advise {
namespace {

enum class Clause { kOther, kFrom, kOn, kUsing, kWhere, kGroupBy };

bool IsAnyOf(const Token& token, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(), [&](auto word) { return token.Is(word); });
}

Clause ClauseAfter(Clause clause, const Token& previous, const Token& token) {
  if (token.Is("join") || (token.Is("from") && !previous.Is("distinct"))) return Clause::kFrom;
  if (token.Is(",") && clause == Clause::kOn) return Clause::kFrom;
  if (token.Is("on")) return Clause::kOn;
  if (token.Is("where")) return Clause::kWhere;
  if (token.Is("by")) return previous.Is("group") ? Clause::kGroupBy : Clause::kOther;
  return IsAnyOf(token, {"select", "having", "limit", "qualify"}) ? Clause::kOther : clause;
}

// The clause that each token stands in.
std::vector<Clause> FindClauses(const std::vector<Token>& tokens) {
  std::vector<Clause> clauses;
  std::vector<Clause> open = {Clause::kOther};  // One for each parenthesis.
  const Token start;
  for (const Token& token : tokens) {
    const Token& previous = clauses.empty() ? start : tokens[clauses.size() - 1];
    if (token.Is("(")) {
      const Clause inner = open.back() == Clause::kOn ? Clause::kWhere : open.back();
      open.push_back(previous.Is("using") ? Clause::kUsing : inner);
    } else if (token.Is(")") && open.size() > 1) {
      open.pop_back();
    } else {
      open.back() = ClauseAfter(open.back(), previous, token);
    }
    clauses.push_back(open.back());
  }
  return clauses;
}

class ShapeReader {
 public:
  explicit ShapeReader(std::string_view sql)
      : tokens_(Tokenize(sql)), clauses_(FindClauses(tokens_)) {}

  QueryShape Read(std::span<const TableProfile> tables) && {
    for (size_t i = 1; i < tokens_.size(); ++i) ReadSource(i, tables);
    for (size_t i = 0; i < tokens_.size();) i = ReadReference(i);
    const bool has_measures = std::any_of(tokens_.begin(), tokens_.end(), [](const Token& token) {
      return IsAnyOf(token, {"sum", "avg", "min", "max"});
    });
    if (has_measures || !shape_.filtered.empty()) shape_.counted.clear();
    return std::move(shape_);
  }

 private:
  using Reference = QueryShape::Reference;

  struct Source {
    size_t token;
    std::string alias;  // Or the keyword after the table, which no qualifier equals.
  };

  struct Mention {
    Reference reference;
    size_t end;  // The token after it.
  };

  const Token& At(size_t i) const { return i < tokens_.size() ? tokens_[i] : end_; }

  void ReadSource(size_t i, std::span<const TableProfile> tables) {
    if (clauses_[i] != Clause::kFrom || !At(i).is_name() ||
        !IsAnyOf(At(i - 1), {"from", "join", ",", "("})) {
      return;
    }
    for (const TableProfile& table : tables) {
      if (!absl::EqualsIgnoreCase(table.name, At(i).text)) continue;
      shape_.sources.push_back(&table);
      sources_.push_back({i, At(At(i + 1).Is("as") ? i + 2 : i + 1).text});
    }
  }

  // Among the first `count` sources, the last one before token `i` that has the column stands in
  // for SQL's scopes.
  std::optional<Reference> Resolve(size_t i, const Token* qualifier, size_t count) const {
    std::optional<Reference> found;
    for (size_t source = 0; source < count && sources_[source].token < i; ++source) {
      const bool is_named = qualifier == nullptr || qualifier->text == sources_[source].alias ||
                            qualifier->text == At(sources_[source].token).text;
      const std::optional<size_t> column = shape_.sources[source]->FindColumn(At(i).text);
      if (is_named && column) found = Reference{source, *column};
    }
    return found;
  }

  std::optional<Mention> MentionAt(size_t i) const {
    const bool is_qualified = At(i + 1).Is(".");
    const size_t name = is_qualified ? i + 2 : i;
    if (!At(name).is_name() || At(name + 1).Is("(") || At(i - 1).Is(".")) return std::nullopt;
    const auto reference = Resolve(name, is_qualified ? &At(i) : nullptr, sources_.size());
    if (!reference) return std::nullopt;
    return Mention{*reference, name + 1};
  }

  // Returns the next token to look at.
  size_t ReadReference(size_t i) {
    const Clause clause = clauses_[i];
    if (clause == Clause::kOther || clause == Clause::kFrom) return i + 1;
    const std::optional<Mention> mention = MentionAt(i);
    if (!mention) return i + 1;
    const auto [reference, end] = *mention;
    if (clause == Clause::kGroupBy) {
      shape_.counted.push_back(reference);
    } else if (clause == Clause::kUsing) {
      const std::optional<Reference> left = Resolve(i, nullptr, reference.source);
      if (left) shape_.equalities.emplace_back(*left, reference);
    } else if (const auto other = At(end).Is("=") ? MentionAt(end + 1) : std::nullopt) {
      shape_.equalities.emplace_back(reference, other->reference);
      return other->end;
    } else {
      shape_.filtered.push_back(reference);
      if (IsAnyOf(At(end), {"=", "in"})) shape_.looked_up.push_back(reference);
    }
    return end;
  }

  const std::vector<Token> tokens_;
  const std::vector<Clause> clauses_;
  const Token end_{};
  std::vector<Source> sources_;
  QueryShape shape_;
};

}  // namespace

bool QueryShape::Equates(Reference first, Reference second) const {
  return std::any_of(equalities.begin(), equalities.end(), [&](const auto& equality) {
    return equality == std::pair(first, second) || equality == std::pair(second, first);
  });
}

QueryShape FindShape(std::string_view sql, std::span<const TableProfile> tables) {
  return ShapeReader(sql).Read(tables);
}

}  // namespace starbit::tools::advise
