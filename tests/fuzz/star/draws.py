"""The random choices behind one statement."""

import random


class Draws:
    """The draws of a seed. Optional parts are numbered, and those in `dropped` are left out.

    Dropping a part changes no random draw, which is what lets a query be shrunk.
    """

    def __init__(self, schema, seed, dropped=frozenset()):
        self.schema, self.rng, self.dropped = schema, random.Random(seed), dropped
        self.parts = self.aliases = 0
        self.pairs = 0  # what nested loops would have to test, for each row of the fact

    def chance(self, probability):
        return self.rng.random() < probability

    def keep(self, items):
        first, self.parts = self.parts, self.parts + len(items)
        return [item for n, item in enumerate(items, first) if n not in self.dropped]

    def maybe(self, probability, text, otherwise=""):
        return (self.keep([text] if self.chance(probability) else []) or [otherwise])[0]

    def several(self, make, *counts):
        return self.keep([make() for _ in range(self.rng.choice(counts))])

    def tag(self):
        self.aliases += 1
        return str(self.aliases)
