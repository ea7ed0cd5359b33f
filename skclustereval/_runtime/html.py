"""HTML in which the user's text stays text."""

from collections.abc import Iterable
from html import escape


def literal(html: str) -> str:
    """The two classes stop a notebook from reading a user's "$" as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def table(heads: Iterable[str], rows: Iterable[Iterable[str]], caption: str = "") -> str:
    def line(cells: Iterable[str], tag: str) -> str:
        style = 'style="text-align: left; white-space: pre-line"'
        return f"<tr>{''.join(f'<{tag} {style}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    title = f"<caption>{escape(caption)}</caption>" if caption else ""
    body = "".join(line(cells, "td") for cells in rows)
    return f"<table>{title}<thead>{line(heads, 'th')}</thead><tbody>{body}</tbody></table>"
