"""The life of an object, when nothing goes wrong around it."""

import json
import threading
from functools import partial

import pytest

from bucketsearch.aws.store import PREFETCH_BYTES
from bucketsearch.extract.sandbox.isolation import IsolatedReader
from tests.extract import misbehaving
from tests.fixtures.ooxml import docx
from tests.pipeline.audit import INDEXED

PENDING = ("pending", None)
CUT = docx("half")[:-40]
INVALID = ("failed", "archive_invalid")
MISBEHAVING = partial(IsolatedReader, command=misbehaving.COMMAND)
VIDEO = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + bytes(50_000)


def test_search_follows_overwrite_and_delete(world):
    world.put("a.txt", "marmalade")
    world.drain()
    assert world.found("marmalade") == ["a.txt"]
    for word in ("margarine", "jam"):  # At the same size, then at another.
        world.put("a.txt", word)
        world.drain()
        assert world.found(f"marmalade OR margarine OR {word}") == world.found(word) == ["a.txt"]
        world.check()
    world.delete("a.txt")
    world.drain()
    assert world.row("a.txt") is None


def test_every_kind_of_verdict(world):
    world.configure(max_input_bytes=20_000)
    world.put("empty.txt", b"", ("no_text", "empty"))
    world.put("firmware.bin", bytes(range(256)) * 9, ("unsupported", None))
    world.put("cut.docx", CUT, INVALID)
    world.put("at-the-limit.txt", b"word " * 4_000)
    world.put("large.txt", b"word " * 4_000 + b"!", ("failed", "input_too_large"))
    world.put("large.mp4", VIDEO, ("no_text", "media"))
    world.put("cold.txt", "frozen", ("absent", "archived"), StorageClass="GLACIER")
    world.drain()
    assert len(world.reads) == 4
    assert world.api.get("/status")["objects"] == 7


def test_the_bucket_is_only_read(world):
    world.put("a.txt", "quince")
    world.catch_up()
    world.delete("a.txt")
    world.drain()
    assert set(world.s3_calls) == {"HeadObject", "GetObject", "ListObjectsV2"}


@pytest.mark.parametrize(
    ("body", "verdict", "requests"),
    [
        (b"words".ljust(PREFETCH_BYTES), INDEXED, 1),
        (b"words".ljust(PREFETCH_BYTES + 1), INDEXED, 2),
        (VIDEO + bytes(PREFETCH_BYTES), ("no_text", "media"), 1),
        (b"words".ljust(2 * PREFETCH_BYTES + 1), ("failed", "input_too_large"), 1),
    ],
    ids=["small", "larger", "media", "too large"],
)
@pytest.mark.parametrize("found_by", ["event", "walk"])
def test_a_new_object_takes_one_request_where_its_start_is_enough(world, found_by, body, verdict, requests):
    world.configure(max_input_bytes=2 * PREFETCH_BYTES)
    world.put("a", body, verdict)
    if found_by == "walk":
        world.take_messages("upload")
        world.walk()
        world.s3_calls.clear()
    world.drain()
    assert world.s3_calls == ["GetObject"] * requests
    assert world.reads == ([body] if verdict == INDEXED else [])


def test_the_requests_of_a_batch_overlap(world):
    together = threading.Barrier(3, timeout=20)

    def wait(**_):
        together.wait()

    world.store.client.meta.events.register("before-send.s3", wait)
    for word in ("first", "second", "third"):
        world.put(word, word)
    assert world.deliver() == 0


def test_keys_keep_their_spelling(world):
    keys = ["a b+c", "x+y", "x%2By", "x y", "é 東/\U0001f600", "it's & <b>", "a//b", "./a/../b", " ", "tab\there\r\n"]
    keys += ["bell\x07", "\x01\x02", "nul\0", "\uffff", "k" * 1024, "\x01" * 1024]
    for number, key in enumerate(keys):
        world.put(key, f"spelling{number}z")
    world.drain()
    world.check()
    world.database.run("DELETE FROM objects; DELETE FROM contents")
    world.configure(refresh_batch_size=3)
    world.catch_up()
    world.check()
    world.walk()
    assert world.take_messages("backfill") == []


def test_what_is_out_of_scope_has_no_row_and_costs_no_request(world, monkeypatch):
    world.configure(include=("docs/*",), exclude=("*.tmp", f"s3://{world.aws.bucket}/docs/private/*"))
    for key in ("docs/", "other.txt", "docs/a.tmp", "docs/private/b.txt"):
        world.put(key, "outsider", verdict=None)
    with monkeypatch.context() as patch:
        patch.setattr(world.worker.database, "_attempt", lambda _: pytest.fail("the database was woken"))
        world.drain()
    assert world.s3_calls == []
    world.put("docs/in.txt", "insider")
    world.catch_up()


def test_every_name_of_a_batch_is_findable_before_the_first_read(world):
    world.put("quince.txt", "first")
    world.put("medlar.txt", "second", Metadata={"description": "bletted"})
    seen = []
    world.worker.reader.before = lambda _: seen.append((world.found("quince OR bletted"), world.verdict("medlar.txt")))
    world.drain()
    assert seen[0] == (["medlar.txt", "quince.txt"], PENDING)


def test_a_copy_is_read_once_and_its_text_goes_with_the_last(world):
    for key in ("one.txt", "two.TXT", "one.txt"):
        world.put(key, "twinned")
        world.drain()
    assert len(world.reads) == 1
    world.delete("one.txt")
    world.drain()
    assert world.found("twinned") == ["two.TXT"]
    world.delete("two.TXT")
    world.drain()


def test_the_same_bytes_under_a_new_etag_are_not_read_again(world):
    world.put("a.txt", "reuploaded")
    world.drain()
    before = world.row("a.txt")
    s3, where = world.aws.s3, {"Bucket": world.aws.bucket, "Key": "a.txt"}
    where["UploadId"] = s3.create_multipart_upload(**where)["UploadId"]
    part = {"PartNumber": 1, "ETag": s3.upload_part(**where, PartNumber=1, Body=b"reuploaded")["ETag"]}
    s3.complete_multipart_upload(**where, MultipartUpload={"Parts": [part]})
    world.drain()
    assert world.row("a.txt")["etag"] != before["etag"]
    assert len(world.reads) == 1


@pytest.mark.parametrize("deletion_first", [False, True])
def test_a_rename_within_one_batch_is_not_read_again(world, deletion_first):
    world.put("old.txt", "renamed")
    world.drain()
    world.put("new.txt", "renamed")
    world.delete("old.txt")
    records = world.receive("upload")
    assert len(world.process(records[::-1] if deletion_first else records)) == 2
    assert len(world.reads) == 1


def test_a_deletion_does_not_wait_for_the_reads_of_its_batch(world):
    world.put("old.txt", "departing")
    world.drain()
    world.put("other.txt", "unrelated words")
    world.delete("old.txt")
    seen = []
    world.worker.reader.before = lambda _: seen.append(world.found("departing"))
    world.drain()
    assert seen == [[]]


def test_a_declared_charset_is_part_of_the_content(world):
    body = "привет".encode("cp1251")
    world.put("a.txt", body, word="привет", ContentType="text/plain; charset=windows-1251")
    world.put("b.txt", body, word="ïðèâåò", ContentType="text/plain; charset=iso-8859-1")
    world.drain()
    world.check()
    world.put("b.txt", body, word="привет", ContentType="text/plain; charset=windows-1251")
    world.drain()
    assert (len(world.reads), world.api.get("/status")["contents"]) == (2, 1)


def test_a_new_label_needs_no_download(world):
    world.put("a.txt", "labelled", Metadata={"title": "former"})
    world.drain()
    world.put("a.txt", "labelled", Metadata={"title": "=?UTF-8?B?Y2Fmw6k=?="})
    world.drain()
    assert (world.found("former"), world.found("café")) == ([], ["a.txt"])
    assert world.s3_calls.count("GetObject") == 1


@pytest.mark.parametrize(
    ("body", "verdict", "options"),
    [
        (CUT, INVALID, {}),
        (VIDEO, ("no_text", "media"), {}),
        (b"x" * 30_000, ("failed", "input_too_large"), {}),
        (b"successor", ("absent", "archived"), {"StorageClass": "GLACIER"}),
        (b"\0\1\2\3\4\5\6\7\0", ("unsupported", None), {}),
    ],
    ids=["failed", "media", "too large", "archived at the same size", "unsupported at the same size"],
)
def test_new_bytes_drop_the_old_text_whatever_their_verdict(world, body, verdict, options):
    world.configure(max_input_bytes=20_000)
    world.put("a", "forgotten")
    world.drain()
    world.put("a", body, verdict, **options)
    world.drain()
    assert world.found("forgotten") == []


@pytest.mark.parametrize("earlier", [VIDEO, docx("words")], ids=["no content", "a content"])
def test_a_row_says_nothing_of_earlier_bytes(world, earlier):
    world.put("a.txt", earlier)
    world.drain()
    world.put("a.txt", "frozen", ("absent", "archived"), StorageClass="GLACIER")
    world.drain()
    row = world.row("a.txt")
    assert (row["type"], row["media_type"], row["method"]) == ("txt", None, None)


def test_a_misbehaving_reader_costs_one_row_and_its_copy_gets_its_own_try(world):
    world.configure(reader=MISBEHAVING, extract_timeout=2)
    world.put("hang.txt", misbehaving.HANG_WITH_GRANDCHILD, ("failed", "timeout"))
    world.put("segfault.txt", misbehaving.SEGFAULT, ("failed", "crashed"))
    world.put("good.txt", "neighbour")
    assert world.deliver() == 0
    world.put("copy.txt", misbehaving.SEGFAULT)
    world.drain(worker=world.new_worker())
    assert world.verdict("copy.txt") == INDEXED


def test_a_failure_is_final(world):
    world.put("cut.docx", CUT, INVALID)
    world.drain()
    world.repeat_event("cut.docx")
    world.put("cut.docx", CUT, INVALID)
    world.catch_up()
    assert world.s3_calls.count("GetObject") == 1


def test_a_repeated_event_waits_for_the_lease(world):
    world.put("a.txt", "patient")

    def meanwhile(_):
        world.repeat_event("a.txt")
        assert world.deliver(worker=world.new_worker()) == 0

    world.worker.reader.before = meanwhile
    world.drain()
    [(queue, body, seconds)] = world.delayed
    assert (queue, json.loads(body)["key"]) == ("backfill", "a.txt")
    assert 60 < seconds <= 91
    world.recover()
    assert (len(world.reads), world.row("a.txt")["attempts"]) == (1, 0)


@pytest.mark.parametrize("newer", ["newcomers", None], ids=["overwritten", "deleted"])
def test_a_slow_worker_cannot_undo_a_later_one(world, newer):
    world.put("a.txt", "outpacing")

    def meanwhile(_):
        world.put("a.txt", newer) if newer else world.delete("a.txt")
        assert world.deliver(worker=world.new_worker()) == 0

    world.worker.reader.before = meanwhile
    assert world.deliver() == 0
    assert world.found("outpacing") == []
