#include <array>

#include <absl/strings/ascii.h>

#include "compute/expr/expr.h"
#include "compute/functions/function.h"
#include "compute/text/text.h"

namespace starbit {
namespace {

// How tightly an expression binds, loosest first.
enum class Tightness : uint8_t {
  kOr,
  kAnd,
  kNot,
  kComparison,
  kConcat,
  kSum,
  kProduct,
  kSign,
  kAtom
};

Tightness Tighter(Tightness tightness) {
  return static_cast<Tightness>(static_cast<int>(tightness) + 1);
}

bool IsPostfixPredicate(const Expr& expr) {
  return expr.kind == ExprKind::kIsNull || expr.kind == ExprKind::kIn;
}

Tightness TightnessOfCall(const Expr& call) {
  switch (call.function->notation) {
    case Notation::kSum:
      return call.args.size() == 1 ? Tightness::kSign : Tightness::kSum;
    case Notation::kProduct:
      return Tightness::kProduct;
    case Notation::kConcat:
    case Notation::kBitwise:
      return Tightness::kConcat;
    case Notation::kMatch:
      return Tightness::kComparison;
    default:
      return Tightness::kAtom;
  }
}

Tightness TightnessOf(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::kOr:
      return Tightness::kOr;
    case ExprKind::kAnd:
      return Tightness::kAnd;
    case ExprKind::kNot:
      return IsPostfixPredicate(*expr.args[0]) ? Tightness::kComparison : Tightness::kNot;
    case ExprKind::kCompare:
    case ExprKind::kIsNull:
    case ExprKind::kIn:
      return Tightness::kComparison;
    case ExprKind::kCall:
      return TightnessOfCall(expr);
    case ExprKind::kConstant:
      return Tightness::kSign;  // It may have one, and "--" would start a comment.
    default:
      return Tightness::kAtom;
  }
}

class ExprFormatter {
 public:
  explicit ExprFormatter(absl::FunctionRef<std::string(ColumnId)> column_name)
      : column_name_(column_name) {}

  // In parentheses if it binds less tightly than `least`.
  void Write(const Expr& expr, Tightness least = Tightness::kOr) {
    if (expr.kind == ExprKind::kCall && expr.function->notation == Notation::kImplicit) {
      Write(*expr.args[0], least);
      return;
    }
    const bool enclose = TightnessOf(expr) < least;
    if (enclose) out_ += '(';
    WriteBare(expr);
    if (enclose) out_ += ')';
  }

  std::string Finish() { return std::move(out_); }

 private:
  void WriteBare(const Expr& expr) {
    constexpr std::array kOperators = {" = ",
                                       " <> ",
                                       " < ",
                                       " <= ",
                                       " > ",
                                       " >= ",
                                       " IS DISTINCT FROM ",
                                       " IS NOT DISTINCT FROM "};
    switch (expr.kind) {
      case ExprKind::kColumn:
        out_ += column_name_(expr.column);
        break;
      case ExprKind::kConstant:
        out_ += ToSqlLiteral(expr.value);
        break;
      case ExprKind::kCast:
        out_ += "CAST(";
        Write(*expr.args[0]);
        out_ += StrCat(" AS ", expr.type.ToString(), ")");
        break;
      case ExprKind::kCompare:
        WriteJoined(expr.args, kOperators[static_cast<size_t>(expr.op)], Tightness::kConcat);
        break;
      case ExprKind::kAnd:
      case ExprKind::kOr:
        WriteJoined(expr.args, expr.kind == ExprKind::kAnd ? " AND " : " OR ", Tightness::kNot);
        break;
      case ExprKind::kNot:
        WriteNot(*expr.args[0]);
        break;
      case ExprKind::kIsNull:
      case ExprKind::kIn:
        WritePostfix(expr, "");
        break;
      case ExprKind::kCase:
        WriteCase(expr.args);
        break;
      case ExprKind::kCoalesce:
        WriteFunction("COALESCE", expr.args);
        break;
      case ExprKind::kCall:
        WriteCall(expr);
        break;
    }
  }

  void WriteJoined(std::span<const ExprPtr> args, std::string_view separator, Tightness least) {
    for (size_t i = 0; i < args.size(); ++i) {
      if (i > 0) out_ += separator;
      Write(*args[i], least);
    }
  }

  void WriteNot(const Expr& input) {
    if (IsPostfixPredicate(input)) {
      WritePostfix(input, "NOT ");
    } else {
      out_ += "NOT ";
      Write(input, Tightness::kConcat);
    }
  }

  void WritePostfix(const Expr& expr, std::string_view negation) {
    Write(*expr.args[0], Tightness::kConcat);
    if (expr.kind == ExprKind::kIsNull) {
      out_ += StrCat(" IS ", negation, "NULL");
      return;
    }
    out_ += StrCat(" ", negation, "IN (");
    for (size_t i = 0; i < expr.list.size(); ++i) {
      out_.append(i > 0 ? ", " : "").append(ToSqlLiteral(expr.list[i]));
    }
    out_ += ')';
  }

  void WriteCase(std::span<const ExprPtr> args) {
    out_ += "CASE";
    for (size_t i = 0; i < args.size(); ++i) {
      out_ += i % 2 == 1 ? " THEN " : i + 1 < args.size() ? " WHEN " : " ELSE ";
      Write(*args[i]);
    }
    out_ += " END";
  }

  void WriteFunction(std::string_view name, std::span<const ExprPtr> args) {
    out_.append(name).append("(");
    WriteJoined(args, ", ", Tightness::kOr);
    out_ += ')';
  }

  void WriteCall(const Expr& call) {
    const std::string_view name = call.function->name;
    const Tightness tightness = TightnessOf(call);
    if (call.function->notation == Notation::kTryCast) {
      out_ += "TRY_CAST(";
      Write(*call.args[0]);
      out_ += StrCat(" AS ", call.type.ToString(), ")");
    } else if (tightness == Tightness::kAtom) {
      WriteFunction(name, call.args);
    } else if (call.args.size() == 1) {
      out_ += name;
      Write(*call.args[0], Tightness::kAtom);
    } else {
      Write(*call.args[0], std::max(tightness, Tightness::kConcat));
      out_ += StrCat(" ", absl::AsciiStrToUpper(ToAbsl(name)), " ");
      WriteJoined(std::span(call.args).subspan(1), " ESCAPE ", Tighter(tightness));
    }
  }

  absl::FunctionRef<std::string(ColumnId)> column_name_;
  std::string out_;
};

}  // namespace

std::string FormatExpr(const Expr& expr, absl::FunctionRef<std::string(ColumnId)> column_name) {
  ExprFormatter formatter(column_name);
  formatter.Write(expr);
  return formatter.Finish();
}

}  // namespace starbit
