"""What different kinds of text cost to index, and what the snippets of huge files cost, beside ordinary prose.

python benchmarks/indexing.py --megabytes 8
"""

import argparse
import gc
import json
import random
import statistics
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import accumulate, count

import psutil
from engines import Ours, Query
from generated import Document, document, vocabulary
from services import services

from bucketsearch.index.documents import analyse_text
from bucketsearch.model import document as model
from bucketsearch.model.fields import Fields

# Files of each kind. The median counts.
ROUNDS = 3

chance = random.Random(4)


def prose() -> Iterator[str]:
    return (document(number).text for number in count())


def log_of_uuids() -> Iterator[str]:
    for second in count():
        request, trace = (uuid.UUID(int=chance.getrandbits(128)) for _ in range(2))
        moment = datetime.fromtimestamp(1.9e9 + second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        yield f"{moment} INFO request {request} trace {trace} took {chance.randrange(900)} ms"


def numeric_csv() -> Iterator[str]:
    for row in count():
        yield ",".join([str(row), str(chance.randrange(10**6)), *(f"{chance.uniform(0, 999):.2f}" for _ in range(6))])


def chinese() -> Iterator[str]:
    characters = [chr(0x4E00 + 5 * number) for number in range(3_500)]
    by_rank = list(accumulate(1 / rank for rank in range(3, 40_003)))
    words = ["".join(chance.choices(characters, cum_weights=by_rank[:3_500], k=2)) for _ in by_rank]
    while True:
        yield "，".join("".join(chance.choices(words, cum_weights=by_rank, k=6)) for _ in range(4)) + "。"


KINDS: dict[str, Callable[[], Iterator[str]]] = {
    "prose": prose,
    "log of UUIDs": log_of_uuids,
    "numeric CSV": numeric_csv,
    "Chinese": chinese,
}


def text_of(lines: Iterator[str], megabytes: float) -> str:
    kept, size = [], 0
    while size < megabytes * 1e6:
        kept.append(line := next(lines))
        size += len(line.encode()) + 1
    return "\n".join(kept)


def mailbox_seconds(messages: int) -> float:
    """Returns the CPU time to analyse a mailbox of messages of 2 KB."""
    fields: Fields = {"subject": "A weekly report", "from": "Desk <desk@example.org>", "date": "2031-05-17T09:00:00Z"}
    documents = [
        model.Document([f"{n}"], "eml", None, fields, [model.Part({"member": [f"{n}"]}, document(n).text[:2_000])])
        for n in range(messages)
    ]
    started = time.process_time()
    analyse_text(1, documents, "english", lambda: None)
    return round(time.process_time() - started, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=float, default=8, help="of each file")
    megabytes: float = parser.parse_args().megabytes
    now = datetime.now(UTC)
    document(0)
    # Otherwise every collection would walk the generator's millions of objects.
    gc.freeze()
    with services() as (settings, _, _):
        ours = Ours(settings.database_url)
        server = psutil.Process(ours.database.value("SELECT pg_backend_pid()"))

        def cpu_seconds() -> float:
            return time.process_time() + sum(server.cpu_times()[:2])

        def cost(name: str, lines: Iterator[str]) -> float:
            text = text_of(lines, megabytes)
            started = cpu_seconds()
            ours.add(Document(name, "txt", now, text))
            return (cpu_seconds() - started) / megabytes

        sources = {name: lines() for name, lines in KINDS.items()}
        rounds = [{name: cost(name, lines) for name, lines in sources.items()} for _ in range(ROUNDS)]
        seconds_a_megabyte = {name: round(statistics.median(each[name] for each in rounds), 3) for name in KINDS}

        huge = text_of(prose(), megabytes)
        for number in range(10):
            ours.add(Document(f"huge/{number}", "txt", now, f"{number} {huge}"))
            ours.add(Document(f"small/{number}", "txt", now, f"{number} {huge[:50_000]}"))
        search_ms = {}
        for folder in ("small/", "huge/"):
            times = []
            for word in vocabulary()[50:80]:
                started = time.perf_counter()
                ours.search(Query((word,), folder=folder))
                times.append((time.perf_counter() - started) * 1000)
            search_ms[folder] = round(statistics.median(times), 1)

    ratios = {name: round(seconds / seconds_a_megabyte["prose"], 2) for name, seconds in seconds_a_megabyte.items()}
    result = {
        "cpu_seconds_a_megabyte": seconds_a_megabyte,
        "ratios": ratios,
        "ten_hits_ms": search_ms,
        "mailbox_seconds": {messages: mailbox_seconds(messages) for messages in (2_500, 10_000)},
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
