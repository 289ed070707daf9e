"""Random constants, expressions and tests over a scope, which is a list of (alias, table)."""

import collections
import dataclasses

from star.draws import Draws
from star.schema import NUMBERS

Term = collections.namedtuple("Term", "sql family exact", defaults=[True])

UNITS = ["year", "quarter", "month", "week", "day"]
FORMATS = [
    "%Y",
    "%Y-%m",
    "%Y-%m-%d",
    "%m",
    "%d/%m",
    "%Y%m",
    "%a",
    "%y-%m",
    "%Y-%W",
    "%b %Y",
    "%G-%V",
]
FIELDS = [
    "year",
    "year",
    "quarter",
    "month",
    "day",
    "dayofweek",
    "dayofyear",
    "week",
    "isoyear",
    "yearweek",
    "decade",
]


# The functions of the families in PLAIN_FAMILIES.
PLAIN_FUNCTIONS = {
    "clock": [Term("hour({})", "int"), Term("({} + INTERVAL 90 MINUTE)", "clock")],
    "zoned": [
        Term("CAST({} AT TIME ZONE 'Europe/Oslo' AS DATE)", "date"),
        Term("({} AT TIME ZONE 'America/St_Johns')", "timestamp"),
        Term("date_trunc('day', {})", "zoned"),
        Term("hour({})", "int"),
    ],
    "uuid": [],
    "blob": [Term("octet_length({})", "int"), Term("hex({})", "text"), Term("md5({})", "text")],
    "json": [
        Term("({}->>'$.b[0]')", "text"),
        Term("CAST({}->'a' AS INTEGER)", "int"),
        Term("({}->'b')", "json"),
    ],
}


class Scalars(Draws):
    def column(self, scope, families=None, small=False):
        found = [
            (f"{alias}.{c.name}", c)
            for alias, table in scope
            for c in table.columns
            if (not families or c.family in families) and (c.small or not small)
        ]
        weights = [
            (3 if c.indexed else 1) * (4 if len(set(c.samples)) > 1 else 1) for _, c in found
        ]
        return self.rng.choices(found, weights)[0] if found else (None, None)

    def constant(self, column, exact=False):
        """A value of the column, or one near it, often in another type."""
        rng, family = self.rng, column.family
        text = rng.choice(column.samples or [None])
        if text is None or self.chance(0.02):
            return f"CAST(NULL AS {column.type})"
        odd = not exact and self.chance(0.25)
        if family == "text":
            return "'" + (rng.choice([text[:-1], text + "0", text[:48], ""]) if odd else text) + "'"
        if family == "int" and odd:
            return (
                "("
                + rng.choice(
                    [
                        str(int(text) + 1),
                        str(int(text) - 1),
                        text + ".5",
                        text + ".0",
                        "-1",
                        "256",
                        "4294967296",
                        "-9223372036854775809",
                    ]
                )
                + ")"
            )
        if family == "decimal" and odd:
            return "(" + rng.choice([text + "1", text.split(".")[0], "0", "100000000000"]) + ")"
        if family == "float" and odd:
            return (
                "("
                + rng.choice(["0", "0.1", "1e300", "-16777217"] + [text] * 4 * text[-1].isdigit())
                + ")"
            )
        if family == "date" and odd:
            return f"TIMESTAMP '{text} {rng.choice(['00:00:00', '12:00:00'])}'"
        if family == "timestamp" and odd:
            return f"DATE '{text[:10]}'"
        if family in ("int", "decimal") and not exact:
            return f"({text})"
        return f"CAST('{text}' AS {column.type})"

    def function(self, family, small):
        """A function of one value, monotonic or nearly so, as a Term with {} for its argument."""
        pick, n = self.rng.choice, self.rng.choice([1, 2, 3, 7, 10, 100])
        if family in ("date", "timestamp"):
            units = UNITS + ["hour", "minute"] * (family == "timestamp")
            options = [Term(f"{pick(FIELDS)}({{}})", "int")] * 2 + [
                Term(f"date_trunc('{pick(units)}', {{}})", "timestamp"),
                Term(f"CAST(date_trunc('{pick(units)}', {{}}) AS DATE)", "date"),
                Term(f"strftime({{}}, '{pick(FORMATS)}')", "text"),
                Term("CAST({} AS DATE)", "date"),
                Term("CAST({} AS TIMESTAMP)", "timestamp"),
                Term("CAST({} AS VARCHAR)", "text"),
                Term("last_day({})", "date"),
                Term("(CAST({} AS DATE) - DATE '2020-02-29')", "int"),
                Term(
                    f"datediff('{pick(['year', 'month', 'day'])}', {{}}, DATE '2021-03-31')", "int"
                ),
            ]
            if family == "timestamp":
                options.append(Term(f"{pick(['hour', 'minute'])}({{}})", "int"))
            if small:
                options += 2 * [
                    Term(
                        (
                            f"({{}} {pick('+-')} INTERVAL {n} "
                            f"{pick(['DAY', 'MONTH', 'YEAR', 'HOUR'])})"
                        ),
                        "timestamp",
                    ),
                    Term(f"(CAST({{}} AS DATE) {pick('+-')} {n})", "date"),
                ]
        elif family == "text":
            options = [
                Term(text, "text")
                for text in (
                    "upper({})",
                    "lower({})",
                    f"left({{}}, {n})",
                    f"right({{}}, {n})",
                    f"substr({{}}, {n}, 2)",
                    "({} || 'x')",
                    "('Ä' || {})",
                    "replace({}, '1', '')",
                    "coalesce({}, 'v1')",
                    "nullif({}, 'v1')",
                )
            ]
            options += [Term("length({})", "int"), Term("TRY_CAST({} AS INTEGER)", "int")]
        elif family == "int":
            options = [
                Term(text, "int")
                for text in (
                    f"({{}} % {n})",
                    f"({{}} // {n})",
                    f"({{}} // {n} * {n})",
                    f"least({{}}, {n})",
                    "sign({})",
                    "coalesce({}, 0)",
                    f"nullif({{}}, {n})",
                    "TRY_CAST({} AS TINYINT)",
                    "CASE WHEN {0} <> 0 THEN 100 // {0} END",
                    f"CASE WHEN {{0}} < {n} THEN 1 WHEN {{0}} < 200 THEN 2 ELSE 0 END",
                )
            ]
            options.append(Term("CAST({} AS VARCHAR)", "text"))
            if small:
                options += [
                    Term(text, "int")
                    for text in (
                        "abs(CAST({} AS BIGINT))",
                        f"({n} - CAST({{}} AS BIGINT))",
                        f"(CAST({{}} AS BIGINT) * {pick([-n, 0, n])})",
                    )
                ]
        elif family in PLAIN_FUNCTIONS:
            options = [*PLAIN_FUNCTIONS[family], Term("CAST({} AS VARCHAR)", "text")]
        elif family == "bool":
            options = [Term("CAST({} AS INTEGER)", "int"), Term("coalesce({}, TRUE)", "bool")]
        else:
            options = [Term(f"{pick(['floor', 'ceil', 'round', 'abs', '-'])}({{}})", family)]
        return pick(options)

    def functions(self, column):
        """One function of the column, or one of another."""
        inner = self.function(column.family, column.small)
        outer = self.function(inner.family, False)
        if self.keep([outer] if self.chance(0.25) else []):
            return Term(outer.sql.format(inner.sql.replace("{}", "{0}")), outer.family)
        return inner

    def function_test(self, sql, column):
        """Compares a function of a column with one of its results, or with a value beside it."""
        rng, function = self.rng, self.functions(column)

        def value():
            result = function.sql.format(self.constant(column, True))
            beside = {
                "int": f"(CAST({result} AS DECIMAL(30,1)) + {rng.choice(['1', '-1', '0.5'])})",
                "text": rng.choice([f"left({result}, 6)", f"({result} || '0')"]),
            }
            if function.family in ("date", "timestamp") and column.family in ("date", "timestamp"):
                beside[function.family] = self.constant(column, True)
            return beside.get(function.family, result) if self.chance(0.3) else result

        left, no = function.sql.format(sql), rng.choice(["", "", "", "NOT "])
        if self.chance(0.7):
            return f"{left} {rng.choice(['=', '=', '=', '<>', '<', '<=', '>', '>='])} {value()}"
        return rng.choice(
            [
                f"{left} {no}BETWEEN {value()} AND {value()}",
                f"{left} {no}IN ({value()}, {value()})",
                f"{left} IS {no}NULL",
                f"{left} IS {no}DISTINCT FROM {value()}",
            ]
        )

    def term(self, scope, plain=0.7):
        rng = self.rng
        sql, column = self.column(scope)
        if self.chance(plain):
            return Term(sql, column.family)
        if self.chance(0.4):
            function = self.functions(column)
            return function._replace(sql=function.sql.format(sql))
        options = [
            Term(f"coalesce({sql}, {self.constant(column, True)})", column.family),
            Term(f"({sql} IS NULL)", "bool"),
            Term(f"CASE WHEN {self.test(scope)} THEN {sql} END", column.family),
            Term(
                (
                    f"{rng.choice(['least', 'greatest', 'nullif'])}({sql}, "
                    f"{self.constant(column, True)})"
                ),
                column.family,
            ),
        ]
        options += 2 * {
            "int": [
                Term(f"({sql} % {rng.choice([2, 7, 100])})", "int"),
                Term(f"({sql} // 10)", "int"),
            ],
            "decimal": [Term(f"round({sql})", "decimal"), Term(f"(-{sql})", "decimal")],
            "text": [
                Term(f"right({sql}, {rng.randint(1, 2)})", "text"),
                Term(f"length({sql})", "int"),
                Term(f"upper({sql})", "text"),
                Term(f"({sql} || 'x')", "text"),
            ],
            "date": [Term(f"year({sql})", "int"), Term(f"dayofweek({sql})", "int")],
            "timestamp": [Term(f"CAST({sql} AS DATE)", "date"), Term(f"hour({sql})", "int")],
        }.get(column.family, [])
        if column.small and column.family in NUMBERS:
            other, second = self.column(scope, NUMBERS, small=True)
            left = f"CAST({sql} AS {'BIGINT' if column.family == 'int' else 'DECIMAL(20,2)'})"
            family = "int" if column.family == second.family == "int" else "decimal"
            options += [Term(f"({left} {rng.choice('+-*')} {other})", family)] * 5
        return rng.choice(options)

    def test(self, scope):
        rng = self.rng
        sql, column = self.column(scope)
        if self.chance(0.5 if column.family in ("date", "timestamp") else 0.15):
            return self.function_test(sql, column)
        op = rng.choice(
            ["="] * (5 if len(set(column.samples)) < 30 else 1) + ["<>", "<", "<=", ">", ">="]
        )
        no = rng.choice(["", "", "", "NOT "])

        def value():
            return self.constant(column)

        low, high = sorted((rng.randrange(99), rng.randrange(99)))
        ends = [
            dataclasses.replace(column, samples=column.samples[n * len(column.samples) // 99 :][:1])
            for n in (low, high)
        ]
        peers = NUMBERS[:2] if column.family in NUMBERS[:2] else [column.family]
        options = (
            [f"{sql} {op} {value()}"] * 4
            + [
                f"{value()} {op} {sql}",
                f"{sql} IS {no}NULL",
                f"{sql} IS {no}DISTINCT FROM {value()}",
                f"{sql} {op} {self.column(scope, peers)[0]}",
                f"coalesce({sql}, {self.constant(column, True)}) {op} {value()}",
            ]
            + 2
            * [
                f"{sql} {no}BETWEEN {self.constant(ends[0])} AND {self.constant(ends[1])}",
                f"{sql} {no}IN ({', '.join(self.several(value, 2, 3, 5, 20)) or 'NULL'})",
            ]
        )
        sample = rng.choice(column.samples or ["1"])
        if column.family == "text":
            pattern = rng.choice(
                [sample[:-1] + "%", "%" + sample[-2:], sample[:-1] + "_", "%1%", sample[:49] + "%"]
            )
            options += [f"{sql} {no}{rng.choice(['LIKE', 'LIKE', 'ILIKE'])} '{pattern}'"] * 3
            options += [f"{sql} {no}ILIKE '{pattern.upper()}'"]
            options += [
                f"{no}{rng.choice(['starts_with', 'contains', 'suffix'])}({sql}, '{sample[:-1]}')",
                f"length({sql}) {op} {len(sample)}",
            ]
        elif column.family in NUMBERS:
            target = rng.choice(["TINYINT", "INTEGER", "UBIGINT", "DOUBLE", "DECIMAL(9,1)"])
            options += [
                f"TRY_CAST({sql} AS {target}) {op} {value()}",
                f"{sql} % {rng.choice([2, 10])} {op} 1",
            ]
            # Not in IN or BETWEEN, where DuckDB would also round the other operands to that type.
            options += [f"{sql} {op} CAST('{sample}' AS {rng.choice(['FLOAT', 'DOUBLE'])})"]
            if column.small:
                options += [
                    f"CAST({sql} AS DECIMAL(20,2)) {rng.choice('+-*')} "
                    f"{rng.randint(-3, 3)} {op} {value()}"
                ]
        elif column.family in ("date", "timestamp"):
            options += [
                f"year({sql}) {op} {int(sample[:4])}",
                f"month({sql}) {op} {rng.randint(1, 12)}",
                f"CAST({sql} AS {rng.choice(['DATE', 'TIMESTAMP'])}) {op} {value()}",
                f"date_trunc('month', {sql}) {op} DATE '{sample[:8]}01'",
            ]
        elif column.family == "bool":
            options += [sql, f"{sql} IS {no}{rng.choice(['TRUE', 'FALSE'])}"] * 2
        return rng.choice(options)
