"""From event to searchable in one worker, beside a bare loop that only downloads and reads.

    python benchmarks/pipeline.py --files 1000

Half the files are text and half PDF, of about 10 KB of text each. Then as many again, and 2% more that hang.
"""

import argparse
import gc
import json
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any

import pymupdf
from generated import document
from services import BUCKET, services

from bucketsearch.aws.queues import Queues
from bucketsearch.aws.store import Store
from bucketsearch.extract.detect.hint import HEAD_BYTES, hint_for
from bucketsearch.extract.read import read_bytes
from bucketsearch.extract.sandbox.isolation import IsolatedReader
from bucketsearch.pipeline.batches import Batch
from bucketsearch.pipeline.deadline import Deadline
from bucketsearch.pipeline.worker import Worker

BATCH = 10
TIMEOUT_SECONDS = 2
PAGE_CHARACTERS = 3_000
# Reads like the real child, but hangs on a file that starts with HANG.
CHILD = (sys.executable, str(Path(__file__).parent.parent / "tests/extract/misbehaving.py"))
HANG = b"MISBEHAVE:hang"


class Stopwatch(Counter[str]):
    def watch(self, share: str, owner: Any, *methods: str) -> None:
        for method in methods:
            setattr(owner, method, self._timed(share, getattr(owner, method)))

    def _timed(self, share: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            started = time.perf_counter_ns()
            try:
                return method(*arguments, **options)
            finally:
                if threading.current_thread() is threading.main_thread():
                    self[share] += time.perf_counter_ns() - started

        return timed

    def measure(self, work: Callable[[], None], files: int) -> dict[str, float]:
        """Milliseconds a file: in all, in each share that is watched, and in the rest."""
        self.clear()
        started = time.perf_counter_ns()
        work()
        total = time.perf_counter_ns() - started
        shares = {"total": total, **self, "rest": total - self.total()}
        return {name: round(nanoseconds / files / 1e6, 2) for name, nanoseconds in shares.items()}


def file_numbered(number: int) -> tuple[str, bytes]:
    text = document(number).text
    if number % 2:
        return f"{number}.txt", text.encode()
    pdf = pymupdf.open()
    for start in range(0, len(text), PAGE_CHARACTERS):
        pdf.new_page().insert_textbox((50, 50, 550, 800), text[start : start + PAGE_CHARACTERS], fontsize=9)
    return f"{number}.pdf", pdf.tobytes(deflate=True)


def sqs_event(keys: list[str]) -> dict[str, Any]:
    bodies = ({"Records": [{"s3": {"bucket": {"name": BUCKET}, "object": {"key": key}}}]} for key in keys)
    return {
        "Records": [
            {"eventSource": "aws:sqs", "messageId": str(n), "body": json.dumps(b)} for n, b in enumerate(bodies)
        ]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=1_000)
    count = parser.parse_args().files
    hanging = {f"hang{number}.txt": HANG + b"\n" * number for number in range(count // 50)}
    files = dict(map(file_numbered, range(count)))
    # The same work again, under other keys and hashes.
    again = {f"again/{key}": data + b"\n" for key, data in files.items()}
    mixed = list(again)
    for number, key in enumerate(hanging):
        mixed.insert(number * 51, key)

    # Otherwise every collection would walk the generator's millions of objects.
    gc.freeze()
    with services() as (settings, database, emulator):
        settings = replace(settings, extract_timeout=TIMEOUT_SECONDS)
        for key, data in (files | again | hanging).items():
            emulator.s3.put_object(Bucket=BUCKET, Key=key, Body=data)
        store, reader, stopwatch = Store(), IsolatedReader(settings.limits, CHILD), Stopwatch()
        extraction = Worker(settings, database, store, Queues(settings), reader)
        stopwatch.watch("emulator", store.client, "head_object", "get_object")
        # Of the requests that other threads make, only the wait for their answers counts.
        stopwatch.watch("emulator", Future, "result")
        stopwatch.watch("reading", reader, "read")
        stopwatch.watch("database", database, "run", "rows")

        def bare_loop() -> None:
            for key in files:
                data = store.client.get_object(Bucket=BUCKET, Key=key)["Body"].read()
                assert read_bytes(data, hint_for(data[:HEAD_BYTES], key, None), settings.limits).parts

        def pipeline(keys: list[str]) -> None:
            for start in range(0, len(keys), BATCH):
                reply = Batch(extraction, Deadline(900)).process(sqs_event(keys[start : start + BATCH]))
                assert not reply["batchItemFailures"]

        with reader:
            bare = stopwatch.measure(bare_loop, count)
            ours = stopwatch.measure(lambda: pipeline(list(files)), count)
            with_hangs = stopwatch.measure(lambda: pipeline(mixed), count)
        verdicts = dict(database.run("SELECT coalesce(reason, status), count(*) FROM objects GROUP BY 1"))
        assert verdicts == {"indexed": 2 * count, "timeout": len(hanging)}, verdicts

    lost = (with_hangs["total"] - ours["total"]) * count / 1000
    result = {
        "files": count,
        "bare_ms_a_file": bare,
        "ours_ms_a_file": ours,
        "files_a_minute": round(60_000 / ours["total"]),
        "ratio": round(ours["total"] / bare["total"], 2),
        "seconds_of_timeouts": len(hanging) * TIMEOUT_SECONDS,
        "seconds_lost_to_hangs": round(lost, 1),
    }
    print(*(f"{name.replace('_', ' ')}: {value}" for name, value in result.items()), sep="\n")
    print(json.dumps(result))


if __name__ == "__main__":
    main()
