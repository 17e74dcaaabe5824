"""The JSON file that keeps every sample and trial, and from which the Markdown and the chart are made."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from speed.chart import chart
from speed.report import markdown, table


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        kept = json.loads(path.read_text()) if path.exists() else {}
        self.rows: dict[str, Any] = kept.get("rows", {})  # By row, then by peer.
        self.trials: dict[str, Any] = kept.get("trials", {})  # By model file, then by peer.

    def as_json(self) -> str:
        lines = [asdict(line) for line in table(self.rows)]
        return json.dumps({"table": lines, "trials": self.trials, "rows": self.rows}, indent=1) + "\n"

    def save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_suffix(".partial")
        partial.write_text(self.as_json())
        partial.replace(self.path)
        if self.rows:
            self.path.with_suffix(".md").write_text(markdown(self.rows))
            self.path.with_suffix(".svg").write_text(chart(table(self.rows)), encoding="utf-8")
