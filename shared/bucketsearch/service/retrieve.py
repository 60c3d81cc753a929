"""`/retrieve`."""

from bucketsearch.database.connection import Database
from bucketsearch.index import texts
from bucketsearch.model.notice import Notice
from bucketsearch.search.filters import Key
from bucketsearch.search.question import passing, split_filters
from bucketsearch.search.retrieval import Answer, Retriever
from bucketsearch.search.rows import rows_by_id, with_object_fields
from bucketsearch.search.search import Searcher
from bucketsearch.search.tree import EVERYTHING, words_of
from bucketsearch.service.context import Context, Grants
from bucketsearch.service.meaning import neighbours_of
from bucketsearch.service.replies import Passage, RetrieveReply
from bucketsearch.service.requests import RetrieveRequest
from bucketsearch.service.scope import scope_of
from bucketsearch.service.status import coverage


def retrieve(context: Context, request: RetrieveRequest, grants: Grants) -> RetrieveReply:
    """Returns the passages that best answer a question."""
    database = context.database
    with database.snapshot():
        searcher = context.searcher(scope_of(grants, request.bucket, request.prefix, request.type), per_document=True)
        covered = coverage(context, searcher.units.snapshot, grants)
        tree, notices = searcher.parse(request.q, any_word=True, name_binds=True)
        asked, filters = split_filters(tree or EVERYTHING)
        plan = searcher.plan(asked, True, notices)
        if not plan.clauses:
            notices.append(Notice("no_question", "the question has no word to rank passages by"))
        searcher.lookup.load(words_of(filters))
        allowed = passing(searcher, filters)
        if request.key is not None:
            allowed &= Key(request.key).mask(searcher.units)
        neighbours = neighbours_of(context, searcher, request.q, plan, allowed, notices)
        answers = Retriever(database, searcher, plan, allowed, neighbours).best(request.limit)
        passages = _passages(database, searcher, answers)
    return RetrieveReply(
        passages=passages,
        ranked_by=["words", "meaning"] if neighbours else ["words"],
        coverage=covered,
        notices=notices,
    )


def _passages(database: Database, searcher: Searcher, answers: list[Answer]) -> list[Passage]:
    """Gives each answer its source, and the fields of its document."""
    units, cited = searcher.units, [answer.unit for answer in answers]
    ids = units.snapshot.objects.column("id")[units.object[cited]].tolist()
    rows = rows_by_id(database, searcher.scope, ids)
    places = [(rows[id]["text_id"], number) for id, number in zip(ids, units.number[cited].tolist(), strict=True)]
    members = texts.documents_at(database, [(text, number) for text, number in places if number])
    return [
        Passage(
            bucket=row["bucket"],
            key=row["key"],
            member=excerpt.location.get("member"),
            location=excerpt.location,
            fields=with_object_fields(members[place].fields, row) if place in members else row["fields"],
            text=excerpt.text,
            highlights=excerpt.highlights,
            score=round(score, 6),
            offset=excerpt.offset,
        )
        for (_, score, excerpt), row, place in zip(answers, map(rows.__getitem__, ids), places, strict=True)
    ]
