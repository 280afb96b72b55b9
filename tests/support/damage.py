"""Damages a small result byte by byte, and judges what the commands make of it."""
import sqlite3
from contextlib import closing

from support import timed
from support.perfdata import Program

RESULT = "damaged.profpack"
READERS = (("report", RESULT, "--format", "json"), ("info", RESULT, "--format", "json"),
           ("report", RESULT, "--by", "line", "--time", "0:1", "--format", "json"),
           ("export", RESULT, "--format", "perf"), ("export", RESULT, "--format", "folded"))
# These go on past a wrong checksum, or write, and only have to end in good order.
OTHERS = (("report", RESULT, "--top-down", "--ignore-damage"), ("info", RESULT, "--ignore-damage"),
          ("export", RESULT, "--format", "pprof", "--ignore-damage"),
          ("export", RESULT, "--format", "perf", "--ignore-damage"),
          ("export", RESULT, "--format", "tables", "-o", "tables", "--force", "--ignore-damage"),
          ("sql", RESULT, "SELECT * FROM samples", "--ignore-damage"),
          ("annotate", RESULT, "f", "--ignore-damage"), ("timeline", RESULT, "--ignore-damage"),
          ("diff", RESULT, RESULT, "--ignore-damage"), ("trend", RESULT),
          ("export", RESULT, "--format", "html", "--ignore-damage"),
          ("metrics", RESULT, "--ignore-damage"), ("log", RESULT), ("sources", RESULT),
          ("strip", RESULT, "--list"), ("strip", RESULT, "--raw", "-o", "bare", "--force"),
          ("import", "more.csv", "--into", RESULT),
          ("merge", RESULT, "-o", "merged.profpack", "--force"), ("resolve", RESULT))


def small_recording():
    recording = Program().run("main;f", 3).run("main;g;g", 2, tid=101).run("main")
    recording.describe(host="host", command=["app", "--fast"])
    recording.anchor(10**9, 17 * 10**17)
    recording.side(14, b"", 10**9)
    return recording


def used_places(content):
    """The offsets of the bytes that are not amid zeros."""
    return [at for at in range(len(content)) if any(content[max(at - 3, 0):at + 4])]


def pages_of(path, name):
    """The first byte of a table's or an index's root page, and the size of a page."""
    with closing(sqlite3.connect(path)) as database:
        (size,), = database.execute("PRAGMA page_size")
        (page,), = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = ?", (name,))
    return (page - 1) * size, size


def flipped(content, at, mask):
    return content[:at] + bytes([content[at] ^ mask]) + content[at + 1:]


class DamageTests:
    """For a Case."""

    def prepare(self):
        """Returns the bytes of a sound result, and remembers what the readers say of it."""
        content = self.imported(small_recording(), "--label", "run=1").read_bytes()
        self.write(RESULT, content)
        self.write("more.csv", timed.intervals(("load", 0, 1)))
        self.answers = [self.profpack(*words).stdout for words in READERS]
        return content

    def assert_unharmed(self):
        self.assertEqual([self.profpack(*words).stdout for words in READERS], self.answers)

    def judge(self, content, readers=READERS, others=OTHERS):
        """Returns "harmless", "repaired" or "found"."""
        self.write(RESULT, content)
        status = self.profpack("verify", RESULT, status=None).returncode
        self.assertIn(status, (0, 1))
        if not status:
            self.assert_unharmed()
            return "harmless"
        for words in readers:
            done = self.profpack(*words, status=None)
            self.assertIn(done.returncode, (0, 2), (words, done.messages))
        for words in others:
            done = self.profpack(*words, status=None)
            self.assertIn(done.returncode, (0, 2), (words, done.messages))
        path = self.write(RESULT, content)
        done = self.profpack("verify", RESULT, "--repair", status=None)
        self.assertIn(done.returncode, (0, 1), done.messages)
        if done.returncode:
            self.assertEqual(path.read_bytes(), content)
            return "found"
        self.profpack("verify", RESULT)
        self.assert_unharmed()
        return "repaired"
