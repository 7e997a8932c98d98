"""Model scores on disk, in SQLite. If the file fails, the scores are computed again."""

import sqlite3
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gricean.files.cache import cache_folder

MAX_BYTES = 1 << 30

_SCHEMA = "CREATE TABLE IF NOT EXISTS scores (key BLOB NOT NULL UNIQUE, answer BLOB NOT NULL)"
_TRANSIENT = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
}


class ScoreFile:
    """Answers by key, each with a checksum. When the file is full, the oldest fifth makes room.

    Every operation has its own connection and one short transaction, so that threads and processes can share
    the file, and it can be deleted at any time.
    """

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self.path = cache_folder() / "scores" / "scores-v1.sqlite"
        self.max_bytes = max_bytes
        self._warned = False

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """The answers that are present and intact."""
        found = {}
        with self._transaction() as database:
            for start in range(0, len(keys), 500):
                some = keys[start : start + 500]
                query = f"SELECT key, answer FROM scores WHERE key IN ({','.join('?' * len(some))})"
                for key, stored in database.execute(query, some):
                    is_bytes = isinstance(key, bytes) and isinstance(stored, bytes)
                    if is_bytes and stored == _with_checksum(key, stored[4:]):
                        found[key] = stored[4:]
        return found

    def put(self, answers: Mapping[bytes, bytes]) -> None:
        """Keep answers, if the disk allows."""
        with self._transaction() as database:
            rows = [(key, _with_checksum(key, answer)) for key, answer in sorted(answers.items())]
            database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", rows)
            while _used_bytes(database) > self.max_bytes and _evict(database):
                pass

    def count(self) -> int:
        """How many answers are kept."""
        total = 0
        if self.path.exists():
            with self._transaction() as database:
                (total,) = database.execute("SELECT count(*) FROM scores").fetchone()
        return total

    def size(self) -> int:
        """The bytes on disk."""
        return self.path.stat().st_size if self.path.exists() else 0

    def clear(self) -> None:
        """Delete every answer."""
        for suffix in ("", "-journal"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """A transaction that is abandoned with a warning if it fails."""
        try:
            database = self._connect()
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self._failed(error)
            database = sqlite3.connect(":memory:")
            database.execute(_SCHEMA)
        try:
            with closing(database), database:
                yield database
        except (sqlite3.Error, UnicodeError) as error:
            self._failed(error)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():  # closing a descriptor of a live database would drop this process's locks
            self.path.touch(mode=0o600)  # SQLite gives its journal the same permissions
        database = sqlite3.connect(self.path, timeout=10, isolation_level="IMMEDIATE")
        try:
            # The journal survives a killed process without syncing, and the checksums catch a lost write.
            database.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")
        except BaseException:
            database.close()
            raise
        return database

    def _failed(self, error: Exception) -> None:
        transient = isinstance(error, OSError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _TRANSIENT
        outcome = "cannot be used, so some scores are not kept"
        if not transient:
            outcome = "was damaged, and starts afresh"
            with suppress(OSError):
                self.clear()
        if not self._warned:
            self._warned = True
            warnings.warn(f"The cache {self.path} {outcome} ({error}).", stacklevel=1)


def _with_checksum(key: bytes, answer: bytes) -> bytes:
    return zlib.crc32(key + answer).to_bytes(4) + answer


def _used_bytes(database: sqlite3.Connection) -> int:
    names = ("page_count", "freelist_count", "page_size")
    pages, free, size = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
    return int((pages - free) * size)


def _evict(database: sqlite3.Connection) -> int:
    oldest = "SELECT min(rowid) + (max(rowid) - min(rowid)) / 5 FROM scores"
    return database.execute(f"DELETE FROM scores WHERE rowid <= ({oldest})").rowcount
