"""What identifies the files that were read."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

from foldframe.files.sources import Source


def fingerprints(sources: Iterable[Source]) -> Iterator[dict[str, Any]]:
    for file in (file for source in sources for file in source.files):
        # The newest entry of its log is what makes a Delta table's version.
        path = max(file.path.glob("_delta_log/*.json")) if file.kind == "Delta" else file.path
        with path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        yield {"name": str(path), "size": path.stat().st_size, "sha256": digest}
