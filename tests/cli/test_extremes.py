"""Inputs that fuzzing found, reduced to what matters in them."""
import json
import struct

from cli import test_jit
from support.case import Case
from support.checksums import edit
from support.perfdata import PID, Program


class ReceivedResults(Case):
    def test_an_index_that_gives_threads_a_total_cost_of_their_own(self):
        recording = Program()
        for tid in (101, 102):
            recording.comm("worker", tid=tid)
            recording.run([f"f{depth}" for depth in range(40)], 2, tid=tid)
        result = self.imported(recording)
        edit(result, "UPDATE pp_total SET self = 1 WHERE grouping = 3")
        for key, name in (("thread", "worker"), ("process", "app")):
            rows = self.json("diff", result, result, "--by", key)["rows"]
            self.assertEqual([row[key] for row in rows], [name])
        self.profpack("diff", result, result, "--format", "html")
        self.assertIn("totals", self.profpack("verify", result, status=1).text)


class Recordings(Case):
    def test_a_chunk_that_holds_records_but_no_sample(self):
        trace = self.profpack("export", self.imported(Program()), "--format", "trace-event", "-o",
                              "-")
        self.assertEqual(json.loads(trace.stdout)["traceEvents"], [])


class SymbolFiles(Case):
    def test_a_jitdump_whose_file_name_has_no_end(self):
        lines = struct.pack("<QQQII", test_jit.CODE, 1, test_jit.CODE + 64, 5, 1) + b"unending"
        path = self.write(f"jit-{PID}.dump", test_jit.dump(
            test_jit.entry(2, 90, lines), test_jit.load(100, test_jit.CODE, "hot", 1),
            padding=0xdeadbeef))
        recording = test_jit.running((150, 8))
        recording.mmap(str(path), 0x10000, 0x1000)
        result = self.imported(recording)
        self.assertEqual(self.costs(result, column="samples"), {"hot": 1})
        self.assertEqual(self.costs(result, by="line", column="samples"), {"[unknown]": 1})
