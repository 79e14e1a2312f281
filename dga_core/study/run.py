"""What the runner tells a notebook about its run, in the one environment variable DGA_RUN."""

import ast
import os
import secrets
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any, Self

from dga_core._utils.files import runs_folder

LOADED = "loaded.json"  # In the run's folder: the names of the data sets that the notebook loaded.


@dataclass(frozen=True)
class Run:
    folder: str
    kind: str  # "default", "quick", "custom" or "by hand". The stored prose describes the first.
    file_options: dict[str, Any] = field(default_factory=dict)  # Of `load_dataset`.

    @classmethod
    def current(cls) -> Self:
        """The runner's run. A notebook that is run by hand gets a new folder each time, so that nothing is lost."""
        if described := os.environ.get("DGA_RUN"):
            return cls(**ast.literal_eval(described))
        name = f"{datetime.now():%Y-%m-%d_%H%M%S}_{secrets.token_hex(2)}"
        return cls(str(runs_folder() / "interactive" / name), "by hand")

    def environment(self) -> dict[str, str]:
        return {"DGA_RUN": repr(asdict(self))}
