"""`up` from start to stop: what is started in which order, and what is watched while it runs."""

import json
import socket
import sqlite3
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from botocore.exceptions import BotoCoreError, ClientError

from bucketsearch.database.connection import Database, DatabaseUnavailable, StatementRefused
from bucketsearch.database.migrate import expected_version, migrate
from bucketsearch.database.queries import load_queries
from bucketsearch.extract.formats.ocr.data import check_ocr_data
from bucketsearch.ledger.leases import release_all
from bucketsearch.local import LocalError, display
from bucketsearch.local.buckets import EmulatedBucket, ExistingBuckets
from bucketsearch.local.data_directory import default_directory, lock_directory
from bucketsearch.local.emulator import Emulator, wiring
from bucketsearch.local.loopback import listen, listen_or_any_port, url_of
from bucketsearch.local.postgres import Postgres
from bucketsearch.local.processes import adopt_orphans, reap_children
from bucketsearch.local.runtime import Runtime
from bucketsearch.local.s3.events import Events
from bucketsearch.local.s3.folder import FolderUnavailable
from bucketsearch.local.secret_path import new_secret_path, save_address
from bucketsearch.local.semantic import prepare_semantic
from bucketsearch.local.server import MAX_UPLOAD_BYTES, HttpError, Request, Site, same_origin_only
from bucketsearch.local.sign_in import SignIn
from bucketsearch.local.topology import FUNCTION_SECONDS
from bucketsearch.local.wsgi_server import serving
from bucketsearch.settings import Settings, SettingsError

SQL = load_queries(__file__)
DEFAULT_S3_PORT = 8643
CONNECT_SECONDS = 5
PROGRESS_SECONDS = 0.5
HEALTH_CHECK_SECONDS = 10
VISIBILITY_SECONDS = max(FUNCTION_SECONDS.values()) + 30


@dataclass(frozen=True)
class Options:
    folder: Path | None
    port: int
    s3_port: int | None
    data_dir: Path | None
    database_url: str | None
    buckets: tuple[str, ...]
    endpoint_url: str | None
    sign_in: SignIn | None = None


def run(options: Options) -> NoReturn:
    """Runs until an exception, such as KeyboardInterrupt, and stops all that it started on the way out."""
    with ExitStack() as cleanup:
        cleanup.callback(reap_children)
        try:
            system = System(options, cleanup)
            system.load()
            system.keep_running()
        except (BotoCoreError, ClientError) as error:
            raise LocalError(f"The emulated SQS failed ({error}); start again.") from None
        finally:
            adopt_orphans()


class System:
    def __init__(self, options: Options, cleanup: ExitStack) -> None:
        """Starts everything. What can be refused at once comes first."""
        settings = Settings.from_environment()
        check_ocr_data(settings)
        directory = options.data_dir or default_directory(options.folder, options.buckets, options.endpoint_url)
        if options.folder:
            _check_folder(options.folder, directory)
        source: EmulatedBucket | ExistingBuckets
        if options.buckets:
            source = ExistingBuckets(options.buckets, options.endpoint_url, display.warn)
        cleanup.enter_context(lock_directory(directory))
        listener = cleanup.enter_context(listen(options.port))
        if not options.buckets:
            s3_listener = cleanup.enter_context(_listen_for_s3(options.s3_port))
        self._emulator = cleanup.enter_context(Emulator(new_secret_path()))

        # With pgvector from the start, so that search by meaning can be turned on later.
        postgres = Postgres(directory / "postgres", with_pgvector=True)
        self._postgres = None if options.database_url else cleanup.enter_context(postgres)
        database_url = self._postgres.url() if self._postgres else options.database_url or ""
        database_settings = Settings(database_url=database_url, database_ca_file=settings.database_ca_file)
        _prepare_database(database_settings)
        semantic = prepare_semantic(settings, database_settings, display.warn)

        queues = self._emulator.create_queues("bucketsearch", VISIBILITY_SECONDS)
        sign_in = options.sign_in
        self._folder = upload = s3_url = None
        if not options.buckets:
            events = Events(self._emulator.sqs, queues["upload"], display.warn)
            source = EmulatedBucket(directory, options.folder, settings, events, display.warn, cleanup)
            s3_url = cleanup.enter_context(source.serving(s3_listener, new_secret_path() if sign_in else ""))
            self._folder, upload = source.folder, source.upload
        environment = {
            **source.environment(self._emulator.url),
            **wiring(",".join(source.names), queues),
            **semantic,
            "BUCKETSEARCH_DATABASE_URL": database_url,
            "BUCKETSEARCH_DATABASE_SECRET": "",
            "BUCKETSEARCH_DATABASE_REPLICA": "",
            "BUCKETSEARCH_DATABASE_IAM": "false",
        }
        log = directory / "functions.log"
        self._runtime = cleanup.enter_context(Runtime(self._emulator, queues, environment, log, display.warn))

        self._takes_uploads = upload is not None
        self._needs_sign_in = sign_in is not None
        self._next_health_check = time.monotonic() + HEALTH_CHECK_SECONDS
        self._walk_errors: dict[str, str] = {}
        self._stopping = threading.Event()
        cleanup.callback(self._stopping.set)
        self._url = url_of(listener)
        site = Site(self._runtime.answer, upload, live=True)
        app = sign_in.protect(site, self._runtime.answer, self._url) if sign_in else same_origin_only(site)
        cleanup.enter_context(serving(listener, app, MAX_UPLOAD_BYTES))

        display.say(f"Page and API  {self._url}")
        if not s3_url:
            access = "(read only)"
        elif sign_in:
            access = f"(emulated) at the address in {save_address(directory / 's3-url', s3_url)}"
        else:
            access = f"at {s3_url} (emulated; any credentials will do)"
        for name in source.names:
            display.say(f"Bucket        s3://{name} {access}")
        display.say(f"Data          {directory}")
        if sign_in:
            sign_in.announce(self._url, directory, settings)

    def load(self) -> None:
        """Indexes what the source holds now, and prints the outcome."""
        if self._folder:
            try:
                with display.progress("Scanning") as show:
                    self._folder.load(show)
            except FolderUnavailable as error:
                raise LocalError(f"{error}; bring its files back, or choose another --data-dir.") from None
            except sqlite3.Error as error:
                raise LocalError(f"Cannot record the folder's files in the data directory ({error}).") from None
            arguments = [self._stopping, self._runtime.request_walk]
            threading.Thread(target=self._folder.follow, args=arguments, daemon=True).start()
        self._runtime.start_walking()
        status = self._wait_until_settled()

        display.say()
        display.say(display.summary(status))
        if not self._needs_sign_in:
            invites_uploads = self._takes_uploads and not status["objects"]
            display.say(f"Open {self._url}" + (" and drop files on the page." if invites_uploads else ""))
            if rows := (self._get("/files", "status=indexed&limit=50") or {}).get("files"):
                display.say(f"or try: {display.search_to_try(rows, self._url)}")
        display.say("Ctrl-C stops it.")

    def keep_running(self) -> NoReturn:
        while True:
            self._watch(1)

    def _wait_until_settled(self) -> dict[str, Any]:
        """Shows progress until no file is pending and each walk has ended or failed. Returns the last status."""
        with display.progress("Indexing") as show:
            while True:
                before = time.monotonic()
                status: dict[str, Any] | None = self._get("/status")
                if status:
                    pending = status["by_status"]["pending"]
                    show(status["objects"] - pending, status["objects"])
                    self._report_walk_errors(status)
                    walks = [bucket["refresh"] for bucket in status["buckets"].values()]
                    if not pending and all(walk["error"] or not walk["running"] for walk in walks):
                        return status
                # Counting a large ledger must not take the time that filling it needs.
                self._watch(min(max(PROGRESS_SECONDS, 10 * (time.monotonic() - before)), 2))

    def _watch(self, seconds: float) -> None:
        """Sleeps, then reports new faults and starts PostgreSQL again if it has ended."""
        time.sleep(seconds)
        if not self._emulator.running:
            raise LocalError("The emulated SQS ended, perhaps for want of memory; start again.")
        if self._postgres and not self._postgres.running:
            display.warn("PostgreSQL ended; starting it again.")
            self._postgres.start()

        if time.monotonic() > self._next_health_check:
            self._next_health_check = time.monotonic() + HEALTH_CHECK_SECONDS
            self._runtime.report_dead_letters()
            if status := self._get("/status"):
                self._report_walk_errors(status)

    def _report_walk_errors(self, status: dict[str, Any]) -> None:
        """Prints each cause once, until a walk of that bucket has succeeded."""
        for name, bucket in status["buckets"].items():
            error = bucket["refresh"]["error"]
            if error and error != self._walk_errors.get(name):
                self._walk_errors[name] = error
                display.warn(f"The walk of {name} failed, so the index may be incomplete: {error}")
            elif not error and not bucket["refresh"]["running"] and name in self._walk_errors:
                del self._walk_errors[name]
                display.warn(f"The walk of {name} works again.")

    def _get(self, path: str, query: str = "") -> Any:
        """Returns the API's reply, or None while it has none."""
        try:
            response = self._runtime.answer(Request("GET", path, query, {}, b""))
        except HttpError:
            return None
        return json.loads(response.body) if response.status == 200 else None


def _listen_for_s3(port: int | None) -> socket.socket:
    return listen_or_any_port(DEFAULT_S3_PORT) if port is None else listen(port, "--s3-port")


def _check_folder(folder: Path, data_directory: Path) -> None:
    try:
        next(folder.iterdir(), None)
    except OSError as error:
        raise LocalError(f"Cannot read the folder {folder} ({error.strerror}); name a folder of documents.") from None
    if folder.resolve() == data_directory.resolve():
        raise LocalError(f"{folder} cannot be both the documents and the data directory; choose another --data-dir.")


def _prepare_database(settings: Settings) -> None:
    """Migrates the database, and clears what it remembers of the last run's workers and queues."""
    try:
        with closing(Database(settings, connect_seconds=CONNECT_SECONDS)) as database:
            if migrate(database) > expected_version():
                raise LocalError("A newer bucketsearch made this database; upgrade, or choose another --data-dir.")
            # Whoever held a lease ended with the last `up`, through no fault of the file.
            release_all(database)
            database.run(SQL["forget_queues"])
    except SettingsError as error:
        raise LocalError(str(error).replace("BUCKETSEARCH_DATABASE_URL", "--database-url")) from None
    except StatementRefused as error:
        raise LocalError(f"The database refused to be set up: {error.server_message} ({error}).") from None
    except DatabaseUnavailable as error:
        raise LocalError(f"The database is not usable ({error}); check --database-url, and that it runs.") from None
