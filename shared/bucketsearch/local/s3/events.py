"""S3's event notifications, for the one bucket that is indexed."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote_plus

from botocore.exceptions import BotoCoreError, ClientError

from bucketsearch.local.s3 import BUCKET

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

MESSAGES_PER_REQUEST = 10


class Events:
    """Sends notifications to the upload queue, in the form that S3 gives them."""

    def __init__(self, sqs: "SQSClient", queue_url: str, warn: Callable[[str], None]) -> None:
        self._sqs = sqs
        self._queue_url = queue_url
        self._warn = warn

    def created(self, bucket: str, keys: Sequence[str]) -> None:
        self._send("ObjectCreated:Put", bucket, keys)

    def removed(self, bucket: str, keys: Sequence[str]) -> None:
        self._send("ObjectRemoved:Delete", bucket, keys)

    def _send(self, name: str, bucket: str, keys: Sequence[str]) -> None:
        if bucket != BUCKET:
            return
        try:
            for start in range(0, len(keys), MESSAGES_PER_REQUEST):
                batch = enumerate(keys[start : start + MESSAGES_PER_REQUEST])
                self._sqs.send_message_batch(
                    QueueUrl=self._queue_url,
                    Entries=[{"Id": str(number), "MessageBody": _message(name, key)} for number, key in batch],
                )
        except (BotoCoreError, ClientError):
            self._warn("A change could not be queued; the next walk finds it.")


def _message(name: str, key: str) -> str:
    s3 = {"bucket": {"name": BUCKET}, "object": {"key": quote_plus(key, safe="/")}}
    return json.dumps({"Records": [{"eventVersion": "2.1", "eventSource": "aws:s3", "eventName": name, "s3": s3}]})
