"""Named SQL, kept in a `.sql` file beside the module that uses it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

# At most about 16 MB a statement.
BLOBS_PER_STATEMENT = 2_000


class Query(str):
    """SQL that is likely to be run again, so that a connection prepares it once."""


def load_queries(module_file: str) -> dict[str, Query]:
    """Returns a module's queries by name. Each starts with a line `-- name: what it does`."""
    source = Path(module_file).with_suffix(".sql").read_text(encoding="utf-8")
    _, *pieces = re.split(r"^-- (\w+): .*$", source, flags=re.MULTILINE)
    return {
        name: Query(re.sub(r"--.*", "", body).strip().removesuffix(";"))
        for name, body in zip(pieces[::2], pieces[1::2], strict=True)
    }


def array_literal(numbers: Iterable[int]) -> str:
    """Spells an array of numbers, many times as fast as the driver does."""
    return "{" + ",".join(map(str, numbers)) + "}"


def blob_batches(blobs: Mapping[int, bytes]) -> Iterator[dict[str, Any]]:
    """Yields the parameters of statements that insert numbered blobs, which they cut out of `data`.

    That takes one round trip where COPY takes four, and spares the server an array of long strings.
    """
    items = iter(blobs.items())
    while batch := dict(islice(items, BLOBS_PER_STATEMENT)):
        sizes = list(map(len, batch.values()))
        yield {
            "numbers": array_literal(batch),
            "starts": array_literal(accumulate(sizes[:-1], initial=1)),
            "sizes": array_literal(sizes),
            "data": b"".join(batch.values()),
        }
