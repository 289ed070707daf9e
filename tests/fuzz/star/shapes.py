"""Random queries of every general shape."""

import random
import re

from star.scalars import Term
from star.schema import NUMBERS, paths
from star.sources import Sources


class Shapes(Sources):
    ordered = False  # whether the order of the rows is part of the answer

    def aggregate(self, scope):
        rng = self.rng
        term, number = self.term(scope), self.term(scope[:1] if self.chance(0.7) else scope, 0.6)
        if number.family not in NUMBERS:
            number = Term(self.column(scope, NUMBERS)[0], "decimal")
        options = (
            [Term("count(*)", "int"), Term(f"sum({number.sql})", number.family)] * 4
            + [
                Term(f"count({term.sql})", "int"),
                Term(f"count(DISTINCT {term.sql})", "int"),
                Term(f"min({term.sql})", term.family),
                Term(f"max({term.sql})", term.family),
                Term(f"avg({number.sql})", "float", False),
            ]
            * 2
            + [
                Term(f"sum(DISTINCT {number.sql})", number.family),
                Term(f"quantile_disc({term.sql}, {rng.choice([0, 0.25, 0.5, 1])})", term.family),
                Term(f"{rng.choice(['bool_and', 'bool_or'])}({self.test(scope)})", "bool"),
                Term(
                    f"bit_{rng.choice(['and', 'or', 'xor'])}({self.column(scope, ['int'])[0]})",
                    "int",
                ),
                Term(
                    f"{rng.choice(['first', 'last'])}({term.sql} ORDER BY {term.sql})", term.family
                ),
            ]
        )
        chosen = rng.choice(options)
        return chosen._replace(
            sql=chosen.sql + self.maybe(0.12, f" FILTER (WHERE {self.test(scope)})")
        )

    def direction(self):
        return self.rng.choice(["", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS FIRST"])

    def finish(self, items, rest, ordered, distinct=""):
        """Writes the query. Its ORDER BY has all exact items, so that rows that tie are equal."""
        order = random.Random(self.rng.random())
        limit = self.maybe(
            0.8,
            f" LIMIT {self.rng.choice([1, 10, 100, 3000, 70_000])}"
            + self.maybe(0.3, f" OFFSET {self.rng.choice([1, 50, 9000])}"),
        )
        directions = [self.direction() for _ in range(12)]
        keys = [f"{n}{directions[n]}" for n, item in enumerate(items, 1) if item.exact]
        order.shuffle(keys)
        self.ordered = bool(self.maybe(ordered, True) and keys)
        return f"SELECT {distinct}{', '.join(item.sql for item in items) or 'count(*)'} {rest}" + (
            f" ORDER BY {', '.join(keys)}{limit}" if self.ordered else ""
        )

    def grouped(self, star=None):
        rest, scope = star or self.star()
        keys = self.several(
            lambda: self.term(scope if self.chance(0.3) else scope[-3:]), 0, 0, 1, 1, 1, 2, 2, 3, 4
        )
        keys = list(dict.fromkeys(keys))
        calls = self.several(lambda: self.aggregate(scope), 1, 1, 2, 3, 4)
        sets = self.maybe(0.1, self.rng.choice(["ROLLUP", "CUBE"]))
        having = self.maybe(0.1, f" HAVING count(*) > {self.rng.choice([1, 10, 1000])}")
        listed = ", ".join(key.sql for key in keys)
        if keys and sets and all(re.fullmatch(r"[\w.]+", key.sql) for key in keys):
            calls.append(Term(f"GROUPING({listed})", "int"))
            listed = f"{sets} ({listed})"
        return self.finish(
            keys + calls, rest + (f" GROUP BY {listed}{having}" if keys else ""), 0.3
        )

    def totals(self, keys, calls, rest):
        """Writes a query that groups by `keys`."""
        keys = list(dict.fromkeys(keys))
        listed = ", ".join(str(n + 1) for n in range(len(keys)))
        return self.finish(keys + calls, rest + (f" GROUP BY {listed}" if keys else ""), 0.2)

    def listed(self):
        rest, scope = self.star()
        items = self.several(lambda: self.term(scope), 1, 2, 3, 5)
        items += self.keep([Term(f"({self.subquery(scope)})", "bool")] if self.chance(0.15) else [])
        return self.finish(items, rest, 0.6, self.maybe(0.25, "DISTINCT "))

    def probe(self):
        """A cheap query whose answer says which rows the scan found."""
        path = self.rng.choice([[]] * 2 + list(paths(self.schema.fact)))
        joins, scope = self.along(path, 0.25)
        where = self.where(
            scope,
            0,
            0,
            1,
            given=self.keep([self.predicate(scope[-1:], 2, False)]),
            subqueries=False,
        )
        return f"SELECT count(*), sum(f.id) FROM f{joins}{where}"

    def counted(self):
        """The shape that is answered from the sizes of the bitmaps."""
        fact = self.schema.fact
        path = self.rng.choice([[], *list(paths(fact))])
        kind = self.rng.choice(["", "", "LEFT "])
        joins = "".join(f" {kind}JOIN {step.table.name} {step.alias} ON {step.on}" for step in path)
        sql, _ = self.column([path[-1][:2] if path else ("f", fact)])
        self.pairs += sum(step.table.rows for step in path)
        return f"SELECT {sql}, count(*) FROM f{joins} GROUP BY 1"

    def from_dimension(self):
        path = self.rng.choice(list(paths(self.schema.fact)))[::-1]
        scope = [path[0][:2]]
        rest = f"FROM {path[0].table.name} {path[0].alias}"
        if self.chance(0.4):
            return self.grouped(
                (rest + self.where(scope, 0, 1, given=[self.subquery(scope)]), scope)
            )
        for step, (alias, table) in zip(
            path, [s[:2] for s in path[1:]] + [("f", self.schema.fact)], strict=False
        ):
            scope.insert(0, (alias, table))
            self.pairs += step.table.rows
            rest += (
                f" {self.rng.choice(['', 'LEFT ', 'LEFT ', 'RIGHT ', 'FULL '])}JOIN "
                f"{table.name} {alias} "
                f"ON {step.on}{self.maybe(0.4, ' AND ' + self.test(scope))}"
            )
        return self.grouped((rest + self.where(scope, 0, 1, 2), scope))

    def window(self, scope):
        rng = self.rng
        term, (number, _column) = self.term(scope), self.column(scope, NUMBERS[:2])
        partition = ", ".join(t.sql for t in self.several(lambda: self.term(scope), 0, 1, 1, 2))
        partition = partition and f"PARTITION BY {partition} "
        order = f"ORDER BY {self.term(scope).sql}{self.direction()}"
        total = order + "".join(
            f", {alias}.{c.name}" for alias, t in scope for c in t.key or t.columns[:1]
        )
        offsets = [rng.choice([1, 3, 100, 5000]) for _ in range(2)]
        frame = "BETWEEN " + rng.choice(
            [
                "{} PRECEDING AND {} FOLLOWING",
                "{} PRECEDING AND CURRENT ROW",
                "CURRENT ROW AND {} FOLLOWING",
                "UNBOUNDED PRECEDING AND {} PRECEDING",
                "{} FOLLOWING AND UNBOUNDED FOLLOWING",
                "{} PRECEDING AND 1 PRECEDING",
                "UNBOUNDED PRECEDING AND CURRENT ROW",
            ]
        ).format(*offsets)
        frame += self.maybe(0.15, " EXCLUDE " + rng.choice(["CURRENT ROW", "GROUP", "TIES"]))
        call = rng.choice(
            [
                f"sum({number})",
                f"sum({number})",
                "count(*)",
                f"count({term.sql})",
                f"min({term.sql})",
                f"max({term.sql})",
            ]
        )
        call += self.maybe(0.1, f" FILTER (WHERE {self.test(scope)})")
        nulls, near = self.maybe(0.25, " IGNORE NULLS"), self.column(scope, NUMBERS, small=True)[0]
        call, window = rng.choice(
            [
                (call, ""),
                (call, order),
                (call, f"{total} ROWS {frame}"),
                (call, f"{total} ROWS {frame}"),
                (call, f"{order} GROUPS {frame}"),
                (call, f"ORDER BY CAST({near} AS DECIMAL(18,2)){self.direction()} RANGE {frame}"),
                (f"count(DISTINCT {term.sql})", rng.choice(["", order])),
                (rng.choice(["rank()", "dense_rank()", "cume_dist()", "percent_rank()"]), order),
                (rng.choice(["row_number()", f"ntile({offsets[0]})"]), total),
                (f"{rng.choice(['lag', 'lead'])}({term.sql}, {offsets[0]}{nulls})", total),
                (
                    f"{rng.choice(['first_value', 'last_value'])}({term.sql}{nulls})",
                    f"{total} ROWS {frame}",
                ),
            ]
        )
        return Term(
            f"{call} OVER ({partition}{window})", "int", not call.startswith(("cume", "percent"))
        )

    def windowed(self):
        rest, scope = self.star(0.15)
        items = [
            Term(f"{scope[0][0]}.id", "int"),
            *self.several(lambda: self.window(scope), 1, 1, 2),
        ]
        rank = (
            f"{self.rng.choice(['rank', 'dense_rank'])}() "
            f"OVER (PARTITION BY {self.term(scope).sql} "
            f"ORDER BY {self.term(scope).sql}{self.direction()})"
        )
        return self.finish(items, rest + self.maybe(0.25, f" QUALIFY {rank} <= 3"), 0.1)

    def combined(self):
        families = [self.rng.choice(["int", "text"]) for _ in range(self.rng.randint(1, 2))]
        sides = []
        for _ in range(2):
            rest, scope = self.star()
            items = [
                f"{self.column(scope, [family])[0]} AS c{n}" for n, family in enumerate(families)
            ]
            sides.append(f"SELECT {', '.join(items)} {rest}")
        operator = self.rng.choice(["UNION", "INTERSECT", "EXCEPT"]) + self.rng.choice(["", " ALL"])
        return f" {operator} ".join(self.keep(sides))

    def reused(self):
        rest, scope = self.star()
        key, call = self.term(scope), self.aggregate(scope)
        total = (
            f"SELECT {key.sql} AS k, {call.sql if call.exact else 1} "
            f"AS v, count(*) AS n {rest} GROUP BY 1"
        )
        kind = self.rng.choice(["", "LEFT ", "FULL "])
        self.pairs += 10_000
        return (
            f"WITH t AS ({total}) SELECT a.k, a.v, b.n FROM "
            f"t a {kind}JOIN (SELECT * FROM t WHERE n > 2) b "
            f"ON a.k = b.k{self.maybe(0.5, ' WHERE a.n >= (SELECT min(n) + 1 FROM t)')}"
        )
