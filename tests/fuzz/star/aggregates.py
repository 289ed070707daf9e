"""Queries that invite grouping on runs and codes, early aggregation and narrow lanes."""

import dataclasses

from star.scalars import Term
from star.schema import NUMBERS
from star.shapes import Shapes


class Aggregates(Shapes):
    def additive(self, scope):
        """An aggregate that can be computed in two steps, mostly of the first table."""
        own = scope[:1] if self.chance(0.85) else scope
        number, column = self.column(own, NUMBERS)
        term = self.term(own)
        chosen = self.rng.choice(
            [Term("count(*)", "int"), Term(f"sum({number})", column.family)] * 3
            + [Term(f"count({term.sql})", "int"), Term(f"avg({number})", "float", False)]
            + [Term(f"{name}({term.sql})", term.family) for name in ("min", "max")]
        )
        return chosen._replace(
            sql=chosen.sql + self.maybe(0.1, f" FILTER (WHERE {self.test(own)})")
        )

    def by_function(self):
        rest, scope = self.lookups(0, 0, 1)
        families = self.rng.choice([["date", "timestamp"], None])
        sql, column = self.column(scope, families)
        if column is None:
            sql, column = self.column(scope)
        functions = self.several(lambda: self.functions(column), 1, 1, 2)
        keys = [function._replace(sql=function.sql.format(sql)) for function in functions]
        keys += self.several(lambda: self.term(scope), 0, 0, 1)
        calls = self.several(lambda: self.additive(scope), 1, 2) + self.several(
            lambda: self.aggregate(scope), 0, 0, 1
        )
        return self.totals(keys, calls, rest + self.where(scope, 0, 0, 1, subqueries=False))

    def by_attributes(self):
        rest, scope = self.lookups(1, 1, 2)
        keys = self.several(lambda: self.term(scope[1:], 0.8), 1, 1, 2, 3)
        keys += self.several(lambda: self.term(scope[:1]), 0, 0, 1)
        calls = self.several(lambda: self.additive(scope), 0, 1, 2, 3)
        return self.totals(keys, calls, rest + self.where(scope, 0, 0, 1, subqueries=False))

    def by_levels(self):
        """Groups and filters by the levels of hierarchies, which join indexes may give as runs."""
        rng = self.rng
        chains = rng.sample(self.schema.hierarchies, rng.choice([1, 1, 2]))
        joins, scope = self.along({s.alias: s for path in chains for s in path}.values(), 0.3)
        ends = [path[-1] for path in chains]
        levels = [(s.alias, dataclasses.replace(s.table, columns=s.table.levels)) for s in ends]

        def key():
            alias, table = rng.choice(levels)
            level = rng.choices(table.levels, [3, 1])[0]
            return Term(f"{alias}.{level.name}", level.family)

        def call():
            measure = rng.choice([c for c in self.schema.fact.columns if c.is_measure])
            name = rng.choice(["sum", "sum", "min", "max"])
            measured = Term(f"{name}(f.{measure.name})", measure.family)
            return rng.choice([Term("count(*)", "int"), Term("sum(f.id)", "int"), measured])

        keys = self.several(key, 0, 1, 1, 1, 2)
        calls = self.several(call, 1, 1, 2) + self.several(lambda: self.additive(scope), 0, 0, 0, 1)
        given = self.several(lambda: self.predicate(levels, 1, False), 0, 1, 1, 2)
        where = self.where(scope, 0, 0, 0, 1, given=given, subqueries=False)
        return self.totals(keys, calls, f"FROM f{joins}{where}")

    def stacked_totals(self):
        """Groups a UNION ALL of facts, with a constant that tells them apart."""
        families = [self.rng.choice(["int", "text"]) for _ in range(2)]

        def branch():
            table = self.rng.choice([self.schema.fact] * 2 + [self.schema.other])
            own = [("b", table)]
            keys = ", ".join(
                f"{self.column(own, [family])[0]} AS k{n}" for n, family in enumerate(families)
            )
            value = self.rng.choice(["b.id", "-b.id", "b.m0", "NULL"])
            where = self.where(own, 0, 0, 1, subqueries=False)
            return (
                f"SELECT '{self.rng.choice('abc')}' AS kind, "
                f"{keys}, {value} AS v FROM {table.name} b{where}"
            )

        branches = " UNION ALL ".join([branch(), *self.several(branch, 1, 1, 2)])
        keys = self.keep(
            self.rng.sample(["kind", "k0", "k1", "k1 IS NULL"], self.rng.choice([0, 1, 1, 2]))
        )
        calls = self.keep(
            self.rng.sample(["count(*)", "count(v)", "sum(v)", "min(v)", "max(k1)"], 2)
        )
        terms = [[Term(sql, "int") for sql in items] for items in (keys, calls)]
        return self.totals(*terms, f"FROM ({branches}) u")

    def many_to_many(self):
        fact, other = self.schema.fact, self.schema.other
        role = self.rng.choice(["cust", "prod"])
        scope = [("f", fact), ("g", other)]
        self.rng.shuffle(scope)
        kind = self.maybe(0.3, self.rng.choice(["LEFT ", "RIGHT ", "FULL "]))
        self.pairs += other.rows
        few = f"(SELECT * FROM g WHERE id % {other.rows // self.rng.choice([20, 150]) + 1} = 0)"
        keys = self.several(lambda: self.term(scope), 0, 1, 1, 2)
        calls = self.several(lambda: self.additive(scope), 1, 2, 3) + self.several(
            lambda: self.additive(scope[::-1]), 0, 1
        )
        where = self.where(scope, 0, 0, 1, subqueries=False)
        return self.totals(
            keys, calls, f"FROM f {kind}JOIN {few} g ON f.{role}_k = g.{role}_k{where}"
        )

    def distinct_counts(self):
        rest, scope = self.lookups(0, 0, 1)
        keys = self.several(lambda: self.term(scope), 0, 1, 1, 2)
        calls = self.several(
            lambda: Term(f"count(DISTINCT {self.term(scope, 0.85).sql})", "int"), 1, 1, 2
        )
        calls += self.several(lambda: self.additive(scope), 0, 0, 1)
        text, number = self.column(scope, ["text"])[0], self.column(scope, ["int"])[0]
        costly = [
            Term(f"count(DISTINCT ({number}, {text}))", "int"),
            Term(f"string_agg(DISTINCT {text}, ',' ORDER BY {text})", "text"),
        ]
        calls += self.several(lambda: self.rng.choice(costly), 0, 0, 1)
        return self.totals(keys, calls, rest + self.where(scope, 0, 0, 1, subqueries=False))

    def spreads(self):
        """Percentiles and deviations, of columns that mostly have few values."""
        rest, scope = self.lookups(0, 0, 1)
        keys = self.several(lambda: self.term(scope, 0.9), 0, 1, 1, 2)

        def call():
            number, column = self.column(scope[:1], NUMBERS, small=True)
            share = self.rng.choice([0, 0.1, 0.25, 0.5, 0.9, 1])
            chosen = self.rng.choice(
                [
                    Term(f"median(CAST({number} AS DOUBLE))", "float", False),
                    Term(f"quantile_cont(CAST({number} AS DOUBLE), {share})", "float", False),
                    Term(f"quantile_disc({number}, {share})", column.family),
                    # Large values that lie close would leave few exact digits.
                    Term(f"stddev_pop({number} % 1000)", "float", False),
                ]
            )
            return chosen._replace(
                sql=chosen.sql + self.maybe(0.1, f" FILTER (WHERE {self.test(scope)})")
            )

        calls = self.several(call, 1, 1, 2) + self.several(lambda: self.additive(scope), 0, 1)
        return self.totals(keys, calls, rest + self.where(scope, 0, 0, 1, subqueries=False))

    def arithmetic(self):
        """Arithmetic on measures, whose values lie at the edges of lanes."""
        measures = [c for c in self.schema.fact.columns if c.is_measure]
        a, b, c = (f"f.{self.rng.choice(measures).name}" for _ in range(3))
        wide = self.rng.choice([a, f"CAST({a} AS BIGINT)", f"CAST({a} AS DECIMAL(20,2))"])
        return self.rng.choice(
            [
                a,
                f"{wide} * {b}",
                f"{wide} + {b}",
                f"{wide} - {b}",
                f"{wide} * (1 - {b})",
                f"{wide} * {b} * (1 + {c})",
                f"{wide} * 2 + 1",
                f"-{wide}",
                f"{wide} * {b} - {c}",
            ]
        )

    def wide_sums(self):
        rest, scope = self.lookups(0, 0, 0, 1)
        keys = self.several(lambda: self.term(scope, 0.9), 0, 0, 1, 1, 2)

        def call():
            name = self.rng.choice(["sum"] * 5 + ["avg", "min", "max"])
            return Term(f"{name}({self.arithmetic()})", "decimal", name != "avg")

        return self.totals(
            keys, self.several(call, 1, 2, 3), rest + self.where(scope, 0, 0, 1, subqueries=False)
        )

    def conditional(self):
        """Every aggregate has a condition, and the conditions test the same column."""
        rng = self.rng
        rest, scope = self.lookups(0, 1, 1)
        sql, column = self.column(scope)
        if self.schema.fact.order and self.chance(0.4):
            column = self.schema.fact.order[0]
            sql = f"f.{column.name}"

        def call():
            low, high = self.constant(column, True), self.constant(column, True)
            test = rng.choice(
                [
                    f"{sql} = {low}",
                    f"{sql} = {low}",
                    f"{sql} BETWEEN {low} AND {high}",
                    f"{sql} IN ({low}, {high})",
                    f"{sql} IS NULL",
                    self.function_test(sql, column),
                ]
            )
            test += self.maybe(0.2, f" AND {self.test(scope)}")
            number, source = self.column(scope, NUMBERS)
            case = (
                f"CASE WHEN {test} THEN {number}"
                f"{rng.choice(['', ' ELSE 0', ' ELSE 0', ' ELSE 1'])} END"
            )
            name = rng.choice(["sum"] * 4 + ["min", "max", "count", "avg"])
            return rng.choice(
                [Term(f"{name}({case})", source.family, name != "avg")] * 4
                + [Term(f"{name}({number}) FILTER (WHERE {test})", source.family, name != "avg")]
                * 2
                + [
                    Term(f"count(*) FILTER (WHERE {test})", "int"),
                    Term(f"count_if({test})", "int"),
                    Term(f"count(DISTINCT {case})", "int"),
                ]
            )

        keys = self.several(lambda: self.term(scope, 0.9), 0, 1, 1, 2)
        return self.totals(
            keys,
            self.several(call, 1, 2, 2, 3),
            rest + self.where(scope, 0, 0, 1, subqueries=False),
        )

    def text_join(self):
        """Joins the fact to groups, on text that the sides read through different dictionaries."""
        table = self.rng.choice(self.schema.tables)
        scope = [("f", self.schema.fact)]
        outer, own = self.column(scope, ["text"])[0], [("t", table)]
        inner = self.column(own, ["text"])[0]
        if table is self.schema.fact and self.chance(0.8):
            inner = outer.replace("f.", "t.")
        self.pairs += table.rows
        groups = (
            f"SELECT {inner} AS k, min({self.term(own).sql}) AS v, count(*) AS n "
            f"FROM {table.name} t{self.where(own, 0, 1, subqueries=False)} GROUP BY 1"
        )
        kind = self.maybe(0.3, self.rng.choice(["LEFT ", "FULL "]))
        keys = self.keep([Term(self.rng.choice(["t.v", "t.k", outer]), "text")])
        calls = [Term("sum(t.n)", "int"), *self.keep([Term(f"count(DISTINCT {outer})", "int")])]
        return self.totals(keys, calls, f"FROM f {kind}JOIN ({groups}) t ON {outer} = t.k")
