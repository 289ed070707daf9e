"""Rows as a table in a notebook."""

from collections.abc import Sequence
from html import escape

SHOWN_ROWS = 50
SHOWN_CHARACTERS = 200


def _cell(value: object) -> str:
    if value is None:
        return "<td><i>NULL</i></td>"
    text = str(value)
    if len(text) > SHOWN_CHARACTERS:
        text = text[:SHOWN_CHARACTERS] + "…"
    return f"<td>{escape(text)}</td>"


def table(columns: Sequence[tuple[str, str]], rows: Sequence[Sequence[object]]) -> str:
    """`columns` holds names and types. Rows after the first SHOWN_ROWS are only mentioned."""
    head = "".join(
        f"<th>{escape(name)}<br><small>{escape(kind)}</small></th>" for name, kind in columns
    )
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows[:SHOWN_ROWS])
    more = f"<p>The first {SHOWN_ROWS} rows; more follow.</p>" if len(rows) > SHOWN_ROWS else ""
    # The classes keep MathJax from reading the text between two dollar signs as TeX.
    return (
        '<table class="tex2jax_ignore mathjax_ignore">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"
    )
