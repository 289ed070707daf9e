"""Roundabout spellings of filters on dimensions, which should reach the indexes all the same."""

from star.scalars import Term
from star.schema import paths
from star.shapes import Shapes

FOUND = "SELECT count(*), sum(f.id)"


class Spellings(Shapes):
    def chain(self):
        return self.rng.choice(list(paths(self.schema.fact)))

    def equality(self, scope):
        sql, column = self.column(scope)
        first, second = self.constant(column), self.constant(column)
        return self.rng.choice(
            [f"{sql} = {first}", f"{sql} = {first}", f"{sql} IN ({first}, {second})"]
        )

    def imported(self):
        """Each table is imported by a CTE, and read twice."""
        path = self.chain()
        joins, scope = self.along(path)
        imports = []
        for _, table in scope:
            hint = self.maybe(0.1, self.rng.choice(["MATERIALIZED ", "NOT MATERIALIZED "]))
            body = self.derived(table) if self.chance(0.5) else table.name
            imports.append(f"all_{table.name} AS {hint}(SELECT * FROM {body} s)")
            joins = joins.replace(f"JOIN {table.name} ", f"JOIN all_{table.name} ")
        key = self.term(scope).sql
        sides = [
            f"SELECT {key} AS k, count(*) AS n, sum(f.id) AS s FROM all_f f{joins}"
            f"{self.where(scope, 0, 0, 1, given=self.keep([self.test(scope[-1:])]))} GROUP BY 1"
            for _ in range(2)
        ]
        use = self.rng.choice(
            ["* FROM a UNION ALL SELECT * FROM b", "a.k, a.n, b.s FROM a LEFT JOIN b ON a.k = b.k"]
        )
        return f"WITH {', '.join(imports)}, a AS ({sides[0]}), b AS ({sides[1]}) SELECT {use}"

    def stacked(self):
        """Dimensions are joined above a UNION ALL of facts."""
        rng, schema = self.rng, self.schema
        path = rng.choice(list(paths(schema.other, "f")))
        key = path[0].pairs[0][0].removeprefix("f.")

        def branch():
            table = rng.choice([schema.fact, schema.other])
            own = [("b", table)]
            value = rng.choice(["b.id", "-b.id", "1", "b.id % 7"])
            return (
                f"SELECT {self.maybe(0.1, 'NULL', 'b.' + key)} AS {key}, {value} AS id "
                f"FROM {table.name} b{self.where(own, 0, 0, 1, subqueries=False)}"
            )

        branches = " UNION ALL ".join([branch(), *self.several(branch, 1, 1, 2)])
        joins, scope = self.along(path)
        where = self.where(
            scope[1:], 0, 1, 1, 2, given=self.keep(["f.id > 3"] if self.chance(0.2) else [])
        )
        keys = self.several(lambda: self.term(scope[1:]), 0, 1)
        calls = [Term("count(*)", "int"), Term("sum(f.id)", "int")]
        return self.totals(keys, calls, f"FROM ({branches}) f{joins}{where}")

    def blank_choice(self):
        """A filter on a left-joined dimension that keeps the rows without a match."""
        joins, scope = self.along(self.chain(), 0.9)
        sql, column = self.column(scope[-1:])
        value, other = self.constant(column, True), self.constant(column, True)
        test = self.rng.choice(
            [
                f"({sql} = {value} OR {sql} IS NULL)",
                f"({sql} IS NULL OR {sql} IN ({value}, {other}))",
                f"coalesce({sql}, {value}) = {value}",
                f"coalesce({sql}, {value}) <> {other}",
                f"{sql} IS NULL",
                f"{sql} IS DISTINCT FROM {value}",
                f"({sql} = {value} OR {scope[-1][0]}.k IS NULL)",
            ]
        )
        return f"{FOUND} FROM f{joins}{self.where(scope, 0, 0, 1, given=[test], subqueries=False)}"

    def respelled_key(self):
        """The foreign key is wrapped in coalesce or in a cast."""
        path = self.chain()
        joins, scope = self.along(path)
        step = self.rng.choice(path)
        (foreign, primary), key = step.pairs[0], step.table.key[0]
        options = [f"coalesce({foreign}, {self.constant(key, True)}) = {primary}"] * 2
        if key.family == "int":
            wide = self.rng.choice(
                ["DECIMAL(20,0)", "DECIMAL(24,2)"] + ["BIGINT"] * (key.type != "UBIGINT")
            )
            options += [
                f"coalesce({foreign}, -1) = {primary}",
                f"CAST({foreign} AS {wide}) = {primary}",
                f"CAST({foreign} AS {wide}) = CAST({primary} AS {wide})",
            ]
        elif key.family == "date":
            options.append(f"CAST({foreign} AS TIMESTAMP) = {primary}")
        joins = joins.replace(f"{foreign} = {primary}", self.rng.choice(options))
        where = self.where(
            scope, 0, 0, 1, given=self.keep([self.test(scope[-1:])]), subqueries=False
        )
        keys = self.several(lambda: self.term(scope[1:]), 0, 0, 1)
        return self.totals(
            keys, [Term("count(*)", "int"), Term("sum(f.id)", "int")], f"FROM f{joins}{where}"
        )

    def attribute_by_subquery(self):
        joins, scope = self.along(self.chain())
        sql, column = self.column(scope[-1:])
        table = scope[-1][1]
        source = f"FROM {table.name} s{self.where([('s', table)], 1, subqueries=False)}"
        inner, extreme = f"s.{column.name}", self.rng.choice(["min", "max"])
        test = self.rng.choice(
            [
                f"{sql} {self.maybe(0.2, 'NOT ')}IN (SELECT {inner} {source})",
                (
                    f"{sql} {self.rng.choice(['=', '=', '<', '>='])} "
                    f"(SELECT {extreme}({inner}) {source})"
                ),
            ]
        )
        return f"{FOUND} FROM f{joins}{self.where(scope, 0, 0, 1, given=[test], subqueries=False)}"

    def either_dimension(self):
        rest, scope = self.lookups(2, 2, 3)

        def choice():
            test = self.rng.choice([self.equality, self.equality, self.test])
            first, second = (test([self.rng.choice(scope)]) for _ in range(2))
            return first + self.maybe(0.25, f" AND {second}")

        either = " OR ".join([choice(), *self.several(choice, 1, 1, 2)])
        return (
            f"{FOUND} {rest}{self.where(scope, 0, 0, 1, given=[f'({either})'], subqueries=False)}"
        )

    def filtered_counts(self):
        """Counts per value of one attribute, under filters on others."""
        rest, scope = self.lookups(1, 2, 2, 3)
        tests = self.several(lambda: self.equality([self.rng.choice(scope)]), 0, 1, 1, 2)
        return (
            f"SELECT {self.column(scope)[0]}, count(*) {rest}"
            f"{self.where(scope, 0, given=tests)} GROUP BY 1"
        )
