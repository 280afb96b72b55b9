"""The viewer's summary, flame graph and timeline, in a real browser."""
from support.perfdata import PID, Program
from support.power import Machine
from support.timed import MARK, PROPERTY, Timed, clock, intervals, lines, readings
from support.viewer import MARKUP, ViewerCase


class Views(ViewerCase):
    def test_summary_flame_graph_timeline_and_keys(self):
        p = Timed().busy("main;parse;read", 0, 20).busy("main;parse", 20, 25)
        p.busy("main;emit;read;read", 30, 60, tid=1).busy("work", 55, 70).busy("work", 80, 100)
        p.busy("work", 60, 70, tid=1)
        p.note(PROPERTY, 0, "cores", "2")
        p.collected(0, 100)
        p.describe(host="lab7")
        p.thread(1, 30, 70)
        for kind, time, tid in (("wait", 25, PID), ("in", 55, PID), ("in", 30, 1)):
            p.switch(kind, time, tid)
        p.note(MARK, 40, "warmed up")
        p.pause(70, 80)
        self.page(self.joined(p, intervals(("load", 0, 22, PID, PID), ("vsync", 30, 46)),
                              readings("power.INST", (0, 5), (50, 9.5), (100, 9.5))))
        self.browse("views")

    def test_tracks_of_devices_and_cpus(self):
        m = Machine()
        m.sleep(0, 300, cpu=0, state=1)
        m.sleep(600, 1000, cpu=0, state=3)
        m.sleep(200, 900, cpu=10, state=1)
        m.sleep(100, 200, cpu=2, state=1)
        m.frequency(0, 0, 800)
        m.frequency(500, 0, 3200)
        self.page(self.imported(m, name="cpus"))
        rows = [("blur", 10, 30, "GPU"), ("copy", 40, 45, "GPU"), ("blur", 20, 80, "GPU #2")]
        self.page(self.joined(
            Timed().busy("wait", 0, 25).busy("work", 25, 100),
            "name,start_tsc.CLOCK_MONOTONIC_RAW,end_tsc,pid,track\n"
            + lines((name, clock(a), clock(b), PID, track) for name, a, b, track in rows)))
        self.page(self.write("game.csv", "Application,ProcessID,SwapChainAddress,CPUStartTime,"
                             "FrameTime,CPUBusy,GPUBusy\ngame.exe,7,0x1,0.5,20,5,19.5\n"))
        self.browse("devices")

    def test_markup_stays_text(self):
        p = Timed().busy(["main", "f" + MARKUP], 0, 10)
        p.comm("t<b>&amp;", time=clock(0))
        p.note(MARK, 5, "m" + MARKUP)
        self.page(self.joined(p, intervals(("i" + MARKUP, 0, 10, PID, PID))), "--title", MARKUP)
        self.browse("markup")

    def test_profiles_without_stacks_times_or_samples(self):
        self.page(self.write("folded.txt", "main;a 3\nmain;b 4\n"))
        self.page(self.write("counted.out", "events: Ir\nfn=main\n1 10\ncfn=f\ncalls=2 5\n1 70\n"
                                            "fn=f\n5 70\n"))
        self.page(self.write("counters.csv", readings("power.INST", (0, 5), (50, 9), (100, 9))))
        self.page(self.imported(Program(), name="empty"))
        self.profpack("strip", self.mixed(), "--raw", "-o", "stripped.profpack")
        self.page("stripped.profpack")
        self.page("run.profpack", "--tid", 101, "--time", "100ms:250ms", name="part")
        self.browse("odd_profiles")
