"""The checksums of a result's tables, written from their definition in docs/format.md."""
import sqlite3
import struct
import zlib
from contextlib import closing

COLUMNS = {"sqlite_schema": "type, name, tbl_name, sql",
           "pp_column": "chunk, name, encoding, count, length(data)"}


class Text(bytes):
    """Text as it is stored, told apart from a blob."""


def encode(value):
    if value is None:
        return struct.pack("<Bq", 5, 0)
    if isinstance(value, bytes):
        return struct.pack("<Bq", 3 if isinstance(value, Text) else 4, len(value)) + value
    return struct.pack("<Bq", 1, value) if isinstance(value, int) else struct.pack("<Bd", 2, value)


def checksums(database):
    names = [name for name, in database.execute(
        "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'pp_checksum'")]
    database.text_factory = Text
    sums = {name: sum(zlib.crc32(b"".join(map(encode, row)))
                      for row in database.execute(f"SELECT {COLUMNS.get(name, '*')} FROM {name}"))
            for name in [*names, "sqlite_schema"]}
    database.text_factory = str
    return sums


def edit(result, script, seal=True):
    """Runs SQL on a result. With `seal`, its checksums then agree with the change."""
    with closing(sqlite3.connect(result)) as database, database:
        database.executescript(script)
        if seal:
            database.executemany("UPDATE pp_checksum SET checksum = ?2 WHERE name = ?1",
                                 checksums(database).items())
