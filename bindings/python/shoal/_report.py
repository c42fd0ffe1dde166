"""What a job has to say."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from . import _native
from ._notebook import NotebookView, text_view


class Report(NotebookView, Mapping[str, Any]):
    """The summary of a job.

    Printing it gives the text that the program prints. Indexing it, like a dict, gives the keys of
    `--json`.

    Attributes:
        warnings (list[str]): The job's warnings.
    """

    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle
        self.warnings = _native.get_list("report_warnings", handle)

    # Each form is made on demand, since a large fleet's is large.
    @cached_property
    def _text(self) -> str:
        return _native.get_text("report_text", self._handle).rstrip("\n")

    @cached_property
    def _json(self) -> dict[str, Any]:
        return dict(json.loads(_native.get_text("report_json", self._handle)))

    def __getitem__(self, key: str) -> Any:
        return self._json[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._json)

    def __len__(self) -> int:
        return len(self._json)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return text_view(self._text, self.warnings)

    def __getstate__(self) -> dict[str, Any]:
        return {"_text": self._text, "_json": self._json, "warnings": self.warnings}
