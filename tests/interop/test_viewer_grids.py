"""The viewer's sums against those of `report`, in a real browser."""
from support.branches import ANY_CALL, branch, program
from support.perfdata import Program
from support.viewer import ViewerCase

METRICS = """
[fault_rate]
formula = page-faults / cpu-clock * 1e6
description = Faults for each millisecond.
threshold = > 1
[mixed]
formula = if(fault_rate > 1, min(fault_rate, 3), either(1 / page-faults, -abs(0 - 2)))
[per_request]
formula = cpu-clock / requests
"""


class Grids(ViewerCase):
    def test_grids_and_filters_equal_report(self):
        self.write("metrics.ini", METRICS)
        self.page(self.mixed(), "--metrics", "metrics.ini")
        self.browse("grids")

    def test_estimated_and_counted_calls(self):
        for name, calls_of_g in (("base", 1), ("run", 3)):
            p = program("br_inst_retired.near_call", ANY_CALL)
            p.run("main;f;g", branches=[branch(p, "f", "g")] * calls_of_g
                  + [branch(p, "main", "f")] * (4 - calls_of_g))
            self.page(self.imported(p, name=name))
        self.profpack("diff", "base.profpack", "run.profpack", "-o", "diff.html")
        self.page(self.write("counted.out", "events: Ir\nfn=main\n1 10\ncfn=f\ncalls=2 5\n1 70\n"
                                            "fn=f\n5 70\n"))
        self.browse("calls")

    def test_a_large_profile_has_coarser_times_and_exact_sums(self):
        p = Program()
        callers = [p.address("main")]
        leaves = [p.address(name) for name in ("a", "b", "c")]
        for i in range(250_001):
            p.sample(leaves[i * i % 7 % 3], 10**9 + i * 40_007, callers, period=40_000 + i % 13)
        self.page(self.imported(p))
        self.browse("large")
