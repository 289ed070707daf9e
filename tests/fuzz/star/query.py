"""The query of a seed."""

from star.aggregates import Aggregates
from star.comparisons import Comparisons
from star.limits import Limits
from star.spellings import Spellings
from star.summaries import Summaries
from star.warehouse import Warehouse


class Query(Aggregates, Comparisons, Limits, Spellings, Summaries, Warehouse):
    """`sql` is for Starbit, and `reference` is the same question for DuckDB."""

    def __init__(self, schema, seed, dropped=frozenset()):
        super().__init__(schema, seed, dropped)
        self.respellings = {}  # parts of `sql`, and what DuckDB is given in their place
        weights = {
            self.probe: 20, self.grouped: 9, self.listed: 3, self.windowed: 2, self.counted: 2,
            self.from_dimension: 2, self.combined: 1, self.reused: 1,
            self.by_function: 4, self.by_attributes: 5, self.by_levels: 12, self.many_to_many: 2,
            self.distinct_counts: 3, self.spreads: 3,
            self.wide_sums: 4, self.conditional: 4, self.text_join: 2,
            self.imported: 3, self.stacked: 3, self.blank_choice: 3, self.respelled_key: 3,
            self.attribute_by_subquery: 2, self.either_dimension: 3, self.filtered_counts: 3,
            self.top: 5, self.top_per_group: 3, self.few_distinct: 3, self.numbered: 1,
            self.tuples: 3, self.quantified: 2, self.band_join: 2, self.validity_join: 2,
            self.nested_loops: 1, self.extremes: 2, self.stacked_totals: 2, self.summarized: 12,
            self.as_of: 2, self.recursive: 2, self.pivoted: 1, self.unpivoted: 1,
            self.stacked_by_name: 1, self.drawn: 1,
        }  # fmt: skip
        shape = self.rng.choices(list(weights), list(weights.values()))[0]
        self.shape = shape.__name__
        self.sql = self.reference = shape()
        for ours, theirs in self.respellings.items():
            self.reference = self.reference.replace(ours, theirs)
