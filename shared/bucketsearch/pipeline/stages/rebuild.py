"""The rebuild stage: indexes again, from stored text, whatever an earlier format or analysis indexed.

It needs no download. Each step commits on its own, so the next invocation goes on where one was interrupted.
"""

from collections.abc import Iterator

from aws_lambda_powertools import Logger

from bucketsearch import analysis
from bucketsearch.database.connection import Database, DatabaseUnavailable
from bucketsearch.database.queries import array_literal, load_queries
from bucketsearch.index import format1, maintenance, store, texts
from bucketsearch.index.documents import analyse_text
from bucketsearch.ledger import contents, counters
from bucketsearch.model.document import Document
from bucketsearch.model.languages import CODES
from bucketsearch.model.result import is_partly_read
from bucketsearch.pipeline.commit import indexed_text

logger = Logger(service="bucketsearch", child=True)

SQL = load_queries(__file__)
NAMES_PER_STEP = 5_000
TEXTS_PER_BATCH = 64


def rebuild(database: Database, fallback_language: str) -> Iterator[None]:
    """Rebuilds names first, which is quick, and then texts. Yields after each step, so that the caller can stop."""
    while rows := database.run(SQL["format1_objects"], limit=NAMES_PER_STEP):
        partly_read = [id for id, truncated, warnings in rows if is_partly_read(bool(truncated), warnings or [])]
        ids = array_literal(id for id, _, _ in rows)
        database.run(SQL["move_objects"], ids=ids, partly_read=array_literal(partly_read))
        maintenance.seal(database, fallback_language)
        yield
    yield from maintenance.reseal_outdated(database, fallback_language)

    after = 0
    while batch := database.run(
        SQL["outdated_contents"], after=after, analysis=analysis.VERSION, limit=TEXTS_PER_BATCH
    ):
        for (after,) in batch:
            try:
                _rebuild_text(database, after, fallback_language)
            except DatabaseUnavailable:
                raise
            except Exception as error:
                # One text must not stop the rest. It stays counted as `rebuilding`, and the next walk tries again.
                logger.error("a text cannot be rebuilt", extra={"content": after, "cause": type(error).__name__})
                continue
            yield
        counters.fold(database)
        yield from maintenance.compact(database, fallback_language)


def _rebuild_text(database: Database, content_id: int, fallback_language: str) -> None:
    with database.snapshot():
        content = database.row(SQL["content"], id=content_id, analysis=analysis.VERSION)
        if content is None:
            return
        if content["text_id"]:
            documents = texts.read_whole(database, content["text_id"])
        else:
            parts = format1.read_parts(database, content_id)
            documents = [Document(None, content["type"], CODES.get(content["language"]), {}, parts)] if parts else []
    text = analyse_text(store.new_id(database), documents, fallback_language, lambda: None) if documents else None
    with database.transaction():
        if text:
            texts.write(database, text)
        contents.lock_by_id(database, content_id)
        is_stored = database.run(
            SQL["replace_text"],
            id=content_id,
            earlier=content["text_id"],
            partly_read=is_partly_read(content["truncated"], content["warnings"]),
            **indexed_text(text)._asdict(),
        )
        if text and not is_stored:
            texts.discard(database, text.id)
