"""Queries that need only some of their rows: top-N, top-N per group, and DISTINCT under LIMIT."""

from star.shapes import Shapes


class Limits(Shapes):
    def sort_key(self, scope):
        """Often the column that the fact is sorted by, or one that follows the order of loading."""
        ordered = [f"f.{column.name}" for column in self.schema.fact.order[:1]]
        other = self.term(scope[:1] if self.chance(0.8) else scope, 0.8).sql
        coarse = self.rng.choice(["f.id // 5000", "-f.id"])
        return self.rng.choice([*ordered, "f.id", coarse, other, other, other]) + self.direction()

    def top(self):
        rng = self.rng
        if self.chance(0.7):
            rest, scope = self.lookups(0, 0, 1, 2)
            rest += self.where(scope, 0, 0, 1)
        else:
            rest, scope = self.star(tag="")
        key = self.sort_key(scope)
        limit = (
            f"LIMIT {rng.choice([1, 3, 10, 50, 1000])}"
            f"{self.maybe(0.2, f' OFFSET {rng.choice([1, 40])}')}"
        )
        self.ordered = True
        bare = key.removesuffix(" NULLS FIRST").removesuffix(" DESC")
        others = [term.sql for term in self.several(lambda: self.term(scope), 0, 1, 2, 3)]
        items = ", ".join(f"{item} AS c{n}" for n, item in enumerate([bare, *others]))
        query = f"SELECT {items} {rest}"
        if self.chance(0.15):
            query = f"SELECT * FROM ({query} UNION ALL {query}) u"
        order = "".join([f"1{key.removeprefix(bare)}", *(f", {n + 2}" for n in range(len(others)))])
        return f"{query} ORDER BY {order} {limit}"

    def top_per_group(self):
        rng = self.rng
        rest, scope = self.lookups(0, 0, 1)
        rest += self.where(scope, 0, 0, 1, subqueries=False)
        groups = ", ".join(
            term.sql for term in self.several(lambda: self.term(scope), 0, 1, 1, 1, 2)
        )
        order = self.sort_key(scope)
        function = rng.choice(["row_number", "row_number", "rank", "dense_rank"])
        if function == "row_number" or self.chance(0.2):
            order += ", f.id"
        call = f"{function}() OVER ({groups and 'PARTITION BY ' + groups} ORDER BY {order})"
        n = rng.choice([1, 1, 2, 3, 10, 200])
        test = rng.choice(
            [
                f"<= {n}",
                f"<= {n}",
                f"< {n}",
                f"= {n}",
                f"BETWEEN 2 AND {n}",
                f"IN (1, {n})",
                f"> {n}",
            ]
        )
        items = f"f.id, {self.term(scope).sql} AS v"
        beside = self.maybe(0.15, f", count(*) OVER ({groups and 'PARTITION BY ' + groups}) AS n")
        options = [
            f"SELECT {items}{beside} {rest} QUALIFY {call} {test}",
            f"SELECT * FROM (SELECT {items}, {call} AS rn{beside} {rest}) t WHERE rn {test}",
        ]
        if groups:
            options.append(
                f"SELECT DISTINCT ON ({groups}) {items} {rest} ORDER BY {groups}, {order}, f.id"
            )
        return rng.choice(options)

    def extremes(self):
        rest, scope = self.lookups(0, 0, 1)
        ordered = [f"f.{column.name}" for column in self.schema.fact.order[:1]]

        def call():
            column = self.rng.choice([*ordered, self.column(scope[:1])[0]])
            return f"{self.rng.choice(['min', 'max'])}({column})"

        calls = ", ".join([call(), *self.several(call, 0, 0, 1, 3)])
        return f"SELECT {calls} {rest}{self.where(scope, 0, 0, 1)}"

    def few_distinct(self):
        """Which rows a LIMIT keeps is open, but not how many, nor that they differ."""
        rest, scope = self.lookups(0, 1)
        terms = [self.term(scope, 0.9), *self.several(lambda: self.term(scope, 0.9), 0, 0, 1)]
        items = ", ".join(f"{term.sql} AS c{n}" for n, term in enumerate(terms))
        query = f"SELECT DISTINCT {items} {rest}{self.where(scope, 0, 0, 1, subqueries=False)}"
        if self.chance(0.5):
            return query
        limit = f"LIMIT {self.rng.choice([1, 2, 5, 100, 5000])}{self.maybe(0.2, ' OFFSET 3')}"
        return f"SELECT count(*) FROM (SELECT DISTINCT * FROM ({query} {limit}) t) u"

    def numbered(self):
        rest, scope = self.lookups(0, 1)
        rows = f"SELECT f.id, row_number() OVER () AS n {rest}{self.where(scope, 0, 1)}"
        n = self.rng.choice([1, 7, 5000])
        kept = self.rng.choice(
            [f"({rows} LIMIT {n}) t", f"({rows}) t WHERE n <= {n}", f"({rows}) t WHERE n % {n} = 0"]
        )
        return f"SELECT count(DISTINCT id), sum(n) FROM {kept}"
