"""Frequencies, sleep states and wake-ups, from constructed recordings."""
import random

from support.case import Case
from support.perfdata import Program
from support.power import AWAKE, IN_HARD_IRQ, Machine


def two_cpus(**options):
    m = Machine(**options)
    m.sleep(0, 300, state=1)
    m.sleep(400, 500, state=1)
    m.sleep(600, 1000, state=3)
    m.idle(200, 1, AWAKE)
    m.idle(900, 1, 0)
    m.frequency(0, 0, 800)
    m.frequency(250, 0, 3200)
    m.frequency(750, 0, 800)
    m.frequency(100, 1, 1500)
    return m


class Residency(Case):
    def times(self, result, by, *words):
        """Microseconds by CPU and state or frequency."""
        key = "state" if by == "sleep-state" else by
        return {(row["cpu"], row[key]): row["time"] / 1000
                for row in self.json("report", result, "--by", by, *words)["rows"]}

    def test_times_add_up_in_any_byte_order_and_order_of_records(self):
        for order in "<>":
            m = two_cpus(order=order)
            samples = m.records[-12:]
            random.Random(1).shuffle(samples)
            m.records[-12:] = samples
            result = self.imported(m)
            self.assertEqual(self.times(result, "sleep-state"), {
                (0, "state 1"): 400, (0, "state 3"): 400, (0, "running"): 200,
                (1, "[unknown state]"): 200, (1, "running"): 700, (1, "state 0"): 100})
            self.assertEqual(self.times(result, "frequency"),
                             {(0, 800): 500, (0, 3200): 500, (1, 1500): 900, (1, None): 100})

    def test_counts_shares_and_rates(self):
        row = self.json("report", self.imported(two_cpus()), "--by", "sleep-state")["rows"][0]
        self.assertEqual(row, {"cpu": 0, "state": "state 1", "time": 400000, "share": 0.4,
                               "count": 2, "mean": 200000, "rate": 2000})

    def test_filters(self):
        result = self.imported(two_cpus())
        self.assertEqual(self.times(result, "sleep-state", "--cpu", 0, "--time", "450us:"),
                         {(0, "state 1"): 50, (0, "running"): 100, (0, "state 3"): 400})
        self.assertEqual(self.times(result, "frequency", "--cpu", 0, "--during", "sleep:state 3"),
                         {(0, 3200): 150, (0, 800): 250})
        self.assertIn("whole CPUs", self.refused("report", result, "--by", "frequency", "--pid", 0))

    def test_lost_records_are_neither_sleep_nor_running(self):
        m = Machine()
        m.idle(0, 0, 1)
        m.sleep(100, 300)
        m.idle(600, 0, AWAKE)
        m.sleep(650, 700)
        self.assertEqual(self.times(self.imported(m), "sleep-state"),
                         {(0, "[not recorded]"): 400, (0, "state 1"): 250, (0, "running"): 50})

    def test_names_of_states_and_pauses(self):
        m = two_cpus()
        m.note(3, 0, b"sleep_states\0POLL,C1\0")
        m.note(8, 250)
        m.note(9, 450)
        result = self.imported(m)
        self.assertEqual(self.times(result, "sleep-state", "--cpu", 0),
                         {(0, "C1"): 300, (0, "state 3"): 400, (0, "running"): 100})
        self.assertEqual(self.costs(result, by="cpu"), {0: 2, 1: 1})

    def test_merged_recordings_add_up(self):
        self.imported(two_cpus(), name="a")
        m = Machine()
        m.sleep(0, 100)
        m.sleep(150, 200)
        self.profpack("merge", "a.profpack", self.imported(m), "-o", "two.profpack")
        self.assertEqual(self.times("two.profpack", "sleep-state", "--cpu", 0),
                         {(0, "state 1"): 550, (0, "state 3"): 400, (0, "running"): 250})

    def test_the_timeline_and_the_exports_have_them(self):
        m = two_cpus()
        result = self.imported(m)
        series = {each["key"]: each["overall"] for each in self.json(
            "timeline", result, "--series", "cpu-frequency@cpu 0")["series"]}
        self.assertAlmostEqual(series["cpu-frequency@cpu 0"], 2000, delta=1)
        self.assertIn("sleep:state 3",
                      self.profpack("export", result, "--format", "trace-event").text)
        self.assertEqual(self.profpack("export", result, "--format", "perf").stdout, bytes(m))
        self.profpack("verify", result)

    def test_absent_data_is_no_zero(self):
        m = Machine()
        m.irq(0, 24, "eth0")
        done = self.profpack("import", self.write("quiet.data", m), "-o", "quiet.profpack")
        self.assertIn("power:cpu_frequency never occurred", done.messages)
        self.assertIn("power:cpu_idle never occurred", done.messages)
        for by in ("frequency", "sleep-state"):
            self.assertIn("emitted none", self.refused("report", "quiet.profpack", "--by", by))
        for event, is_absent in (("power:cpu_frequency", True), ("irq:irq_handler_entry", False)):
            report = self.profpack("report", "quiet.profpack", "--event", event).text
            self.assertEqual("no sample of this event" in report, is_absent)
        other = self.imported(Program().run("f"))
        self.assertIn("--analysis cpu-frequency",
                      self.refused("report", other, "--by", "frequency"))

    def test_samples_that_cannot_be_followed_give_no_states(self):
        sparse, bare, wild = Machine(), two_cpus(), Machine()
        sparse.idle(0, 0, 1, period=50)
        del bare.features[1]
        wild.trace("power:cpu_idle", 0, 0, 1, 2**31)
        for m, cause in ((sparse, "a period of 1"), (bare, "format is missing"),
                         (wild, "give no states")):
            message = self.refused("report", self.write("x.data", m), "--by", "sleep-state")
            self.assertIn(cause, message)

    def test_a_damaged_format_is_no_crash(self):
        m = two_cpus()
        sound = m.features[1]
        for old, new in ((b"u32 state;", b"u32 stat[;"), (b"offset:8;", b"offset:\0;"),
                         (b"size:4;\tsigned:0;\n\tfield:u32 cpu_id", b"size:9;\tsigned:0;\n"
                          b"\tfield:u32 cpu_id"), (b"offset:12;", b"offset:99;")):
            m.features[1] = sound.replace(old, new)
            self.assertIn("give no states", self.refused("report", self.write("x.data", m),
                                                         "--by", "sleep-state"))


class WakeUps(Case):
    def test_causes_within_the_sleep_or_just_after_it(self):
        m = Machine()
        m.sleep(0, 1000)
        m.irq(990, 24, "eth0")
        m.irq(995, 25, "second")
        m.sleep(2000, 3000)
        m.trace("irq_vectors:reschedule_entry", 3005, 0, 253)
        m.sleep(4000, 5000)
        m.irq(4500, 26, "elsewhere", cpu=1)
        m.irq(5500, 27, "too late")
        m.sleep(6000, 7000)
        m.fire(7003, 1, "tick_handler")
        m.sleep(8000, 9000)
        m.fire(8990, 1, "tick_handler")
        m.trace("timer:timer_expire_entry", 8995, 0, 2, m.function("process_timeout"))
        m.sleep(10000, 11000)
        m.irq(11001, 11, "arch_timer")
        m.trace("timer:hrtimer_expire_entry", 11002, 0, 1, 0, m.function("tick_handler"))
        self.assertEqual(self.stacks(self.imported(m)), {
            "[IRQ];[irq 24: eth0]": 1, "[IPI];[reschedule]": 1, "[unknown cause]": 1,
            "[timer];tick_handler": 2, "[timer];process_timeout": 1})

    def test_a_timer_is_charged_to_whoever_set_it(self):
        m = Machine()
        m.set_timer(0, 7, "hrtimer_wakeup", "main;poll_loop")
        for start in (1000, 3000):
            m.sleep(start, start + 1000)
            m.fire(start + 990, 7, "hrtimer_wakeup")
            m.set_timer(start + 995, 7, "hrtimer_wakeup", "main;bystander", IN_HARD_IRQ)
        m.set_timer(4500, 7, "hrtimer_wakeup", "main;nap")
        m.sleep(5000, 6000)
        m.fire(5990, 7, "hrtimer_wakeup")
        m.sleep(7000, 8000)
        m.fire(7990, 7, "tick_handler")
        result = self.imported(m)
        self.assertEqual(self.stacks(result), {
            "main;poll_loop;[timer];hrtimer_wakeup": 2, "main;nap;[timer];hrtimer_wakeup": 1,
            "[timer];tick_handler": 1})
        self.assertEqual(self.json("report", result, "--comm", "app")["total"], 3)
        self.profpack("resolve", result)
        self.assertEqual(self.costs(result, column="total")["[timer]"], 4)

    def test_the_original_comes_back_when_wake_ups_fill_a_chunk(self):
        m = Machine()
        m.idle(0, 0, AWAKE)
        m.records += m.records[-1:] * 270000
        result = self.imported(m)
        self.assertEqual(self.costs(result), {"[unknown cause]": 270001})
        self.assertTrue(self.profpack("export", result, "--format", "perf").stdout == bytes(m))

    def test_diff(self):
        for name, count in (("base", 2), ("head", 5)):
            m = Machine()
            for n in range(count):
                m.sleep(n * 1000, n * 1000 + 500)
                m.irq(n * 1000 + 499, 24, "eth0")
            self.imported(m, name=name)
        row = self.json("diff", "base.profpack", "head.profpack")["rows"][0]
        self.assertEqual((row["function"], row["delta"]), ("[irq 24: eth0]", 3))
