"""What a notebook shows: small HTML with no script, in which the user's text stays text."""

import html
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_MOST_LETTERS = 400
_MOST_ROWS = 24
_WORST = 5


class NotebookView:
    """A notebook stores the plain text beside the HTML, so that is kept short too."""

    def _repr_html_(self) -> str | None:
        raise NotImplementedError

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        view = self._repr_html_()
        return {"text/plain": shortened(repr(self))} | ({"text/html": view} if view else {})


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_LETTERS else text[:_MOST_LETTERS] + "..."


def shortened(text: str, head: int = 45, tail: int = 25) -> str:
    """Without the middle of a long text, where a fleet has a line for each id."""
    lines = text.split("\n")
    if len(lines) > head + tail + 1:
        lines[head:-tail] = [f"... {len(lines) - head - tail} more lines; print() shows them all"]
    return "\n".join(map(_cut, lines))


def element(tag: str, text: object, style: str = "") -> str:
    """Any text, as the only content of an element."""
    start = f'{tag} style="{style}"' if style else tag
    return f"<{start}>{html.escape(_cut(str(text)))}</{tag}>"


def block(*parts: str) -> str:
    """Its classes keep MathJax from typesetting what lies between two dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _cell(value: object) -> str:
    if not isinstance(value, int | float):
        return element("td", "-" if value is None else value, "text-align: left")
    is_whole = 1000 <= abs(value) < 1e12 or isinstance(value, int)
    return element("td", f"{value:,.0f}" if is_whole else f"{value:.4g}", "text-align: right")


def _table(title: str, head: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    lines = ["".join(element("th", name) for name in head)]
    lines += ["".join(map(_cell, row)) for row in rows[:_MOST_ROWS]]
    more = element("p", f"... {len(rows)} rows in all") if len(rows) > _MOST_ROWS else ""
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"{element('p', title)}<table>{body}</table>{more}"


def _warnings(warnings: Sequence[str]) -> str:
    rest = [f"... {len(warnings)} warnings in all"] * (len(warnings) > _WORST)
    items = "".join(element("li", text) for text in [*warnings[:_WORST], *rest])
    return items and f"<p><b>Warnings</b></p><ul>{items}</ul>"


def text_view(text: str, warnings: Sequence[str]) -> str:
    """A job's summary."""
    return block(f"<pre>{html.escape(shortened(text))}</pre>", _warnings(warnings))


def _worst_ids(content: Mapping[str, Any]) -> str:
    """The top of the page's list."""
    nets = content["nets"]
    if len(nets) < 2:
        return ""
    key = "badness" if "ranking" in content else "ratio"
    worst = sorted(
        nets, key=lambda net: (not net.get("failed"), math.inf if net[key] is None else -net[key])
    )[:_WORST]
    listed = {}
    for place, column in enumerate(content["columns"]):
        if isinstance(column, str):
            listed[place] = column
        elif column["listed"]:
            listed[place] = column["name"] + " %" * (column["format"] in ("percent", "change"))
    rows = [[*(net["cells"][place] for place in listed), net["ratio"]] for net in worst]
    title = f"The worst {_WORST} of {len(nets):,}" if len(nets) > _WORST else "The worst first"
    return _table(title, [*listed.values(), content["ratio_label"]], rows)


def summary_view(content: Mapping[str, Any], advice: str = "") -> str:
    """The verdict, the scores and the worst ids from the content of a report's page."""
    verdict = content.get("verdict", {})
    sentences = (verdict.get("plain"), verdict.get("text"))
    scores = content["tables"][0]
    return block(
        element("h4", content["title"]),
        element("p", " · ".join(f"{label}: {value}" for label, value in content["facts"])),
        *(element("p", sentence) for sentence in sentences if sentence),
        _table(scores["title"], scores["head"], scores["rows"]) if scores["rows"] else "",
        _worst_ids(content),
        advice and element("p", advice, "font-style: italic"),
    )
