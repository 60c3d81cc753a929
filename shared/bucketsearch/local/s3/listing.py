"""ListObjects, in both of its versions."""

from collections.abc import Iterator, Mapping
from itertools import islice
from urllib.parse import quote, unquote

from werkzeug import Response

from bucketsearch.local.s3.catalog import StoredObject
from bucketsearch.local.s3.protocol import STORAGE_CLASS, timestamp, whole_number, xml_response
from bucketsearch.local.s3.storage import Storage

MAX_KEYS = 1000
# Sorts after whatever a key can go on with.
PAST_ALL_KEYS = "\U0010ffff" * 257


def list_objects(storage: Storage, bucket: str, query: Mapping[str, str]) -> Response:
    def encoded(text: str | None) -> str | None:
        return quote(text) if text and query.get("encoding-type") == "url" else text

    prefix, delimiter = query.get("prefix", ""), query.get("delimiter", "")
    after = unquote(query.get("continuation-token", "")) or query.get("start-after") or query.get("marker", "")
    limit = min(whole_number(query.get("max-keys", str(MAX_KEYS)), "max-keys"), MAX_KEYS)
    entries = _entries(storage, bucket, prefix, delimiter, after)
    page = list(islice(entries, limit))
    has_more = next(entries, None) is not None
    last = page[-1][0] if page and has_more else None

    paging: dict[str, object]
    if query.get("list-type") == "2":
        paging = {
            "KeyCount": len(page),
            "StartAfter": encoded(query.get("start-after")),
            "ContinuationToken": query.get("continuation-token"),
            "NextContinuationToken": last and quote(last),
        }
    else:
        paging = {"Marker": encoded(after), "NextMarker": encoded(last)}
    return xml_response(
        "ListBucketResult",
        {
            "Name": bucket,
            "Prefix": encoded(prefix),
            "Delimiter": encoded(delimiter or None),
            "MaxKeys": limit,
            "EncodingType": query.get("encoding-type"),
            "IsTruncated": last is not None,
            **paging,
            "Contents": [{"Key": encoded(name), **_attributes(stored)} for name, stored in page if stored],
            "CommonPrefixes": [{"Prefix": encoded(name)} for name, stored in page if not stored],
        },
    )


def _entries(
    storage: Storage, bucket: str, prefix: str, delimiter: str, after: str
) -> Iterator[tuple[str, StoredObject | None]]:
    """Yields each key with its object, and each common prefix with None, in order."""
    objects = storage.objects(bucket, prefix, after and after + "\0")
    while stored := next(objects, None):
        end = stored.key.find(delimiter, len(prefix)) if delimiter else -1
        if end < 0:
            yield stored.key, stored
            continue
        common_prefix = stored.key[: end + len(delimiter)]
        if common_prefix != after:
            yield common_prefix, None
        objects = storage.objects(bucket, prefix, common_prefix + PAST_ALL_KEYS)


def _attributes(stored: StoredObject) -> dict[str, object]:
    return {
        "LastModified": timestamp(stored.modified),
        "ETag": f'"{stored.etag}"',
        "Size": stored.size,
        "StorageClass": stored.headers.get(STORAGE_CLASS, "STANDARD"),
    }
