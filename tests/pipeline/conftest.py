from contextlib import closing

import boto3
import botocore.session
import pytest
from botocore.loaders import create_loader
from botocore.retries.standard import ExponentialBackoff

from tests.pipeline.audit import processes_left
from tests.pipeline.steps import InlineExecutor
from tests.pipeline.world import World

# Loading the descriptions of S3 and SQS anew would take longer than most tests do.
LOADER = create_loader()


@pytest.fixture
def one_thread(monkeypatch):
    monkeypatch.setattr("bucketsearch.pipeline.batches.ThreadPoolExecutor", lambda _: InlineExecutor())


@pytest.fixture
def world(aws, database_url, tmp_path, monkeypatch):
    """Whatever a test does to it, the ledger must end true to the bucket, with no process left."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(ExponentialBackoff, "delay_amount", lambda *_: 0)
    session = botocore.session.get_session()
    session.register_component("data_loader", LOADER)
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", boto3.Session(botocore_session=session))
    with closing(World(aws, database_url)) as world:
        yield world
        world.check()
    assert processes_left(tmp_path) == []
