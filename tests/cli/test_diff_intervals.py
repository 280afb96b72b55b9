"""Comparing how long tasks and frames last."""
from support.perfdata import PID
from support.timed import MS, Timed, TimedCase, intervals


class Intervals(TimedCase):
    def compared(self, *words, by):
        return {row[by]: row for row in self.json("diff", *words, "--by", by)["rows"]}

    def run_with(self, name, *rows):
        return self.joined(Timed().busy("f", 0, 100), intervals(*rows), name=name)

    def test_tasks_and_frames_pair_up_by_name(self):
        base = self.run_with("base", ("parse", 0, 10, PID, PID), ("parse", 20, 25, PID, PID),
                             ("save", 30, 60, PID, PID), ("game@0x1F00", 0, 16))
        head = self.run_with("head", ("parse", 0, 40, PID, PID), ("load", 50, 51, PID, PID),
                             ("game@0x2a00", 0, 20), ("game@0x2a00", 20, 44))
        keys = ("base", "head", "delta", "base_count", "head_count", "status")
        for by, expected in {
                "task": {"parse": (15 * MS, 40 * MS, 25 * MS, 2, 1, None),
                         "save": (30 * MS, 0, -30 * MS, 1, 0, "gone"),
                         "load": (0, MS, MS, 0, 1, "new")},
                "frame": {"game@*": (16 * MS, 44 * MS, 28 * MS, 1, 2, None)}}.items():
            self.assertEqual({name: tuple(row[key] for key in keys)
                              for name, row in self.compared(base, head, by=by).items()}, expected)
        self.assertEqual(set(self.compared(base, head, "--time", "0:15ms", by="task")), {"parse"})
        row = self.compared(base, head, "--per", "parse", by="task")["parse"]
        self.assertEqual([row[key] for key in keys[:5]], [7.5 * MS, 40 * MS, 32.5 * MS, 1, 1])

    def test_runs_without_samples_tell_a_change_from_noise(self):
        for side, blur, copy in (("base", 10, 40), ("head", 20, 40.1)):
            (self.folder / side).mkdir()
            for run in range(5):
                text = intervals(("blur", 0, blur + run / 10), ("copy", 30, copy + run))
                self.profpack("import", self.write("run.csv", text), "-o", f"{side}/{run}.profpack")
        rows = self.compared("base", "head", by="frame")
        self.assertEqual({name: (row["delta"], row["status"]) for name, row in rows.items()},
                         {"blur": (10 * MS, "grew"), "copy": (MS // 10, "noise")})
        self.assertIn("has no tasks", self.profpack("diff", "base", "head", "--by", "task").text)

    def test_refusals(self):
        result = self.run_with("run", ("frame", 0, 10))
        for words, message in {("--normalize",): "compares durations",
                               ("--event", "cpu-clock"): "compares durations",
                               ("--metric", "a=1"): "no metrics by frame",
                               ("-o", "a.txt", "-o", "a.svg"): "always by function"}.items():
            self.assertIn(message, self.refused("diff", result, result, "--by", "frame", *words))
