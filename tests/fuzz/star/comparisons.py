"""Subqueries and joins that would take quadratic time if every pair of rows were tested."""

from star.scalars import Term
from star.schema import NUMBERS
from star.shapes import Shapes

ORDERED = ["int", "decimal", "date", "text"]


class Comparisons(Shapes):
    def sample_of(self, table, alias, rows):
        """Some hundreds of a fact's rows, so that DuckDB can test every pair."""
        return (
            f"(SELECT * FROM {table.name} WHERE id % "
            f"{table.rows // rows + 1} = {self.rng.randrange(2)}) {alias}"
        )

    def use(self, test, rest):
        """Puts a test in WHERE, negated or not, or shows all three of its outcomes."""
        return self.rng.choice(
            [
                f"SELECT count(*), sum(f.id) {rest} WHERE {test}",
                f"SELECT count(*), sum(f.id) {rest} WHERE NOT {test}",
                f"SELECT t, count(*), sum(id) FROM (SELECT f.id, {test} AS t {rest}) u GROUP BY 1",
            ]
        )

    def tuples(self):
        """DuckDB is given these as SQL defines them, by a comparison with each row."""
        rng, fact = self.rng, self.schema.fact
        columns = [self.column([("f", fact)])[1] for _ in range(rng.choice([2, 2, 3]))]
        left, no = ", ".join(f"f.{c.name}" for c in columns), rng.choice(["", "NOT "])

        def equal(values):
            return (
                "("
                + " AND ".join(f"f.{c.name} = {v}" for c, v in zip(columns, values, strict=True))
                + ")"
            )

        if self.chance(0.4):

            def row():
                return [self.constant(column, True) for column in columns]

            rows = [row(), *self.several(row, 1, 5, 40)]
            test = (
                f"(({left}) {no}IN ({', '.join('(' + ', '.join(values) + ')' for values in rows)}))"
            )
            self.respellings[test] = f"({no}({' OR '.join(map(equal, rows))}))"
            return self.use(test, "FROM f")
        right = [f"s.{c.name}" for c in columns]
        source = f"FROM {self.sample_of(fact, 's', rng.choice([5, 150]))}"
        source += self.where([("s", fact)], 0, 1, given=["TRUE"], subqueries=False)
        self.pairs += 150
        test = f"(({left}) {no}IN (SELECT {', '.join(right)} {source}))"
        self.respellings[test] = (
            f"({no}CASE WHEN EXISTS (SELECT 1 {source} AND {equal(right)}) THEN TRUE "
            f"WHEN EXISTS (SELECT 1 {source} AND {equal(right)} IS NULL) THEN NULL ELSE FALSE END)"
        )
        return self.use(test, f"FROM {self.sample_of(fact, 'f', 1500)}")

    def quantified(self):
        rng, fact = self.rng, self.schema.fact
        sql, column = self.column([("f", fact)])
        source = f"FROM {self.sample_of(fact, 's', rng.choice([3, 100]))}"
        same = self.keep(
            [f"s.{fact.links[1][1][0].name} = f.{fact.links[1][1][0].name}"]
            if self.chance(0.3)
            else []
        )
        source += self.where([("s", fact)], 0, 1, given=["TRUE", *same], subqueries=False)
        self.pairs += 100
        op, inner = rng.choice(["=", "<>", "<", "<=", ">", ">="]), f"s.{column.name}"
        quantifier, decides = rng.choice([("ALL", "FALSE"), ("ANY", "TRUE")])
        test = f"({sql} {op} {quantifier} (SELECT {inner} {source}))"
        exists = f"EXISTS (SELECT 1 {source} AND ({sql} {op} {inner}) IS"
        self.respellings[test] = (
            f"(CASE WHEN {exists} {decides}) THEN {decides} WHEN "
            f"{exists} NULL) THEN NULL ELSE NOT {decides} END)"
        )
        return self.use(test, f"FROM {self.sample_of(fact, 'f', 1500)}")

    def pairs_on(self, on):
        """Joins two samples of the fact, in any kind of join."""
        rng, fact = self.rng, self.schema.fact
        kind = rng.choice(["", "", "", "LEFT ", "RIGHT ", "FULL ", "SEMI ", "ANTI "])
        scope = [("f", fact), ("s", fact)]
        on += self.maybe(0.2, f" AND {self.test(scope)}")
        self.pairs += 300
        rest = (
            f"FROM {self.sample_of(fact, 'f', 1500)} {kind}JOIN "
            f"{self.sample_of(fact, 's', rng.choice([20, 300]))} ON {on}"
        )
        calls = [Term("count(*)", "int"), Term("sum(f.id)", "int")]
        if kind in ("SEMI ", "ANTI "):
            scope.pop()
        else:
            calls.append(Term("sum(s.id)", "int"))
        calls = self.keep(calls) + self.several(lambda: self.aggregate(scope), 0, 0, 1)
        return self.totals(self.several(lambda: self.term(scope), 0, 0, 1), calls, rest)

    def band_join(self):
        rng = self.rng
        sql, column = self.column([("f", self.schema.fact)], ORDERED)
        low = high = f"s.{column.name}"
        width = rng.choice([0, 2, 100])
        if column.family == "text":
            high += " || '5'"
        elif column.small:
            wide = f"CAST({low} AS BIGINT)" if column.family == "int" else low
            low, high = f"{wide} - {width}", f"{wide} + {width}"
        else:
            high = self.column([("s", self.schema.fact)], [column.family])[0]
        above, below = rng.choice([">", ">="]), rng.choice(["<", "<="])
        return self.pairs_on(
            rng.choice(
                [
                    f"{sql} BETWEEN {low} AND {high}",
                    f"{sql} {above} {low} AND {sql} {below} {high}",
                    f"{high} {above} {sql} AND {low} {below} {sql}",
                    f"{sql} {above} {low}",
                    f"{sql} {above} {low} AND f.id {below} s.id",
                ]
            )
        )

    def nested_loops(self):
        left, right = (
            self.column([(alias, self.schema.fact)], NUMBERS[:2], small=True)[0] for alias in "fs"
        )
        function = self.rng.choice(["greatest", "least", "coalesce", "nullif"])
        return self.pairs_on(
            f"{function}({left}, {right}) % 7 {self.rng.choice(['=', '<', '>'])} f.id % 5"
        )

    def validity_join(self):
        rng, history = self.rng, self.schema.history
        key = history.links[0][1][0].name
        scope = [("f", self.schema.fact), ("h", history)]
        self.pairs += history.rows
        above, below = rng.choice([">=", ">=", ">"]), rng.choice(["<", "<", "<="])
        valid = rng.choice(
            [
                f"f.id {above} since AND f.id {below} coalesce(until, 2147483647)",
                f"f.id {above} since AND (f.id {below} until OR until IS NULL)",
                "f.id BETWEEN since AND until",
                f"until > f.id AND since {below} f.id",
            ]
        )
        kind = self.maybe(0.4, rng.choice(["LEFT ", "LEFT ", "RIGHT ", "FULL "]))
        rest = (
            f"FROM f {kind}JOIN h ON f.{key} = h.{key} AND {valid}"
            f"{self.where(scope, 0, 0, 1, subqueries=False)}"
        )
        calls = [Term("count(*)", "int"), Term("sum(f.id)", "int"), Term("sum(h.id)", "int")]
        return self.totals(self.several(lambda: self.term(scope[1:]), 0, 1), self.keep(calls), rest)
