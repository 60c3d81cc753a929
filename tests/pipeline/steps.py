"""Calls a function before every step that a worker takes: each SQL statement and each request to AWS."""

import os
import signal
import traceback
from concurrent.futures import Executor, Future

from bucketsearch.database.connection import Database


class SteppingDatabase(Database):
    def __init__(self, settings, step, **options):
        super().__init__(settings, **options)
        self._step = step

    def _attempt(self, action):
        self._step()
        return super()._attempt(action)


class InlineExecutor(Executor):
    """Makes each request in the caller's thread, so that a worker's steps come in the same order every time."""

    def submit(self, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as fault:
            future.set_exception(fault)
        return future


def step_at_requests(world, step):
    for client in (world.store.client, world.queues.upload._client):
        client.meta.events.register("before-parameter-build", lambda **_: step())


def at_step(number, action):
    steps = iter(range(1_000_000))

    def step():
        if next(steps) == number:
            action()

    return step


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def survives(world, work):
    """Runs `work` in a forked process, and tells whether it ended without being killed."""
    # An open connection must not be shared with the child.
    for client in (world.store.client, world.queues.upload._client, world.aws.sqs):
        client.close()
    if (pid := os.fork()) == 0:
        status = 1
        try:
            work()
            status = 0
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status == 0
