"""Listing, replacing and removing the sources of a result."""
from support.external import SECOND, START, WALL, ExternalCase, recording

EPOCH = WALL // SECOND
POWER = f"time,watts\n{EPOCH},10\n{EPOCH + 1},20.5\n"
PHASES = f"name,start,end\nload,{EPOCH},{EPOCH + 1}\n"
QUEUE = f"time,queue\n{EPOCH + 2},3\n"


class Sources(ExternalCase):
    def setUp(self):
        super().setUp()
        self.imported(recording())
        self.add(POWER, "--label", "meter=left", name="logs/power.csv")

    def test_list(self):
        self.add(PHASES, name="phases.csv")
        found = self.sources("id", "format", "parent_id", "end", "intervals", "readings")
        self.assertEqual(found, [
            (0, "perf", None, 2 * SECOND, 0, 0), (1, "csv", 0, SECOND, 0, 2),
            (2, "csv", 0, SECOND, 1, 0)])
        self.assertRegex(self.profpack("sources", self.result).text, r"100.0% +logs/power.csv")

    def test_the_same_data_counts_once(self):
        resaved = f"\ufeffTIME;Watts\r\n{EPOCH + 1};20,5\r\n{EPOCH};10\r\n"
        for text, name in [(POWER, "logs/power.csv"), (POWER, "copy.csv"), (resaved, "excel.csv")]:
            self.assertIn("already imported", self.add(text, name=name))
            self.assertEqual(sorted(self.values()), [10, 20.5])
        self.assertEqual(self.rows("SELECT * FROM labels"), [(1, "meter", "left")])

    def test_twice_in_one_command(self):
        self.alone(POWER, "data.csv")
        self.assertEqual(self.sources("parent_id", "readings"), [(None, 2)])

    def test_a_log_that_has_grown(self):
        self.add(POWER + f"{EPOCH + 2},30\n")
        self.assertEqual(self.values(), [10, 20.5, 30])

    def test_other_options_replace_the_placement(self):
        self.add(POWER, "--time-offset", "1s")
        self.assertEqual(self.times(), [START + SECOND, START + 2 * SECOND])

    def test_other_data_under_one_name_is_kept(self):
        self.assertNotIn("warning", self.add(f"time,watts\n{EPOCH + 2},7\n", name="logs/power.csv"))
        self.assertRegex(self.add(f"time,watts\n{EPOCH},10\n"), "warning.*both count.*--remove 1")
        self.assertEqual(self.values(), [10, 20.5, 7, 10])
        self.assertIn("several", self.refused("sources", self.result, "--remove", "power.csv"))

    def test_removal_leaves_the_others_whole(self):
        costs = self.costs(self.result)
        self.add(f"time,event\n{EPOCH},secret\n", name="marks.csv")
        self.add(PHASES, name="phases.csv")
        self.add(QUEUE, "--label", "k=v", name="queue.csv")
        self.profpack("sources", self.result, "--remove", "power.csv", "--remove", "2")
        self.assertEqual(self.sources("path")[1:], [("phases.csv",), ("queue.csv",)])
        self.assertEqual(self.intervals("name, time_ns, intervals.source_id"), [("load", START, 1)])
        self.assertEqual(self.readings("name, value, readings.source_id"), [("queue", 3, 2)])
        self.assertEqual(self.rows("SELECT * FROM labels"), [(2, "k", "v")])
        self.assertEqual(self.costs(self.result), costs)
        for gone in [b"secret", b"watts"]:
            self.assertNotIn(gone, (self.folder / self.result).read_bytes())

    def test_refusals_change_nothing(self):
        before = (self.folder / self.result).read_bytes()
        for name, cause in [("0", "only external data"), ("7", "no source"), ("x", "no source")]:
            self.assertIn(cause, self.refused("sources", self.result, "--remove", "1",
                                              "--remove", name))
        self.assertEqual((self.folder / self.result).read_bytes(), before)

    def test_resolve_and_the_original_survive(self):
        self.profpack("resolve", self.result, "--search-dir", self.folder)
        self.assertEqual(self.readings(), [("watts", START, 10), ("watts", START + SECOND, 20.5)])
        self.profpack("export", self.result, "--format", "perf", "-o", "back.data")
        self.assertEqual((self.folder / "back.data").read_bytes(), bytes(recording()))

    def test_files_alone_share_a_clock_that_outlives_the_first(self):
        self.alone(POWER, name="a-hostname-lab9.csv")
        self.add(PHASES, name="phases.csv")
        self.add(POWER, "--parent", "0", name="again.csv")
        self.add(QUEUE, name="queue.csv")
        self.assertEqual(self.sources("path", "parent_id"),
                         [("phases.csv", None), ("again.csv", 0), ("queue.csv", 0)])
        self.assertEqual(self.times(), [WALL, WALL + SECOND, WALL + 2 * SECOND])
        self.assertEqual(self.json("info", self.result)["host"], "lab9")
        self.assertIn("nothing would be left", self.refused(
            "sources", self.result, "--remove=0", "--remove=1", "--remove=2"))
