"""The HTML page of a report."""

import html
import json
from typing import Any

from ._notebook import NotebookView, summary_view

_CONTENT = '<script type="application/json" id="content">'
_MOST_EMBEDDED = 2_000_000


class Page(NotebookView, str):
    """The text of a report's HTML page. A notebook shows it as the page itself.

    Of a page over 2 MB, a notebook shows only a summary.
    """

    def _content(self) -> dict[str, Any]:
        """What the page draws, in the form that its script declares."""
        return dict(json.JSONDecoder().raw_decode(self, self.index(_CONTENT) + len(_CONTENT))[0])

    def __repr__(self) -> str:
        return f"<a report's HTML page, of {len(self):,} characters>"

    def _repr_html_(self) -> str:
        # Inside single quotes, the JSON's many double ones need no escape.
        source = html.escape(self, quote=False).replace("'", "&#39;")
        if len(source) > _MOST_EMBEDDED:
            advice = "The page is too large for a notebook; give report() output='report.html'."
            return summary_view(self._content(), advice)
        # The sandbox lets the page draw itself, and keeps it from the notebook.
        return (
            f"<iframe sandbox='allow-scripts' title='shoal report' srcdoc='{source}' "
            "style='width: 100%; height: 760px; border: 0'></iframe>"
        )
