"""Call counts that are estimated from branch stacks, and call stacks that fill the ring."""
import csv
import gzip
import random

from support import perfdata as pd
from support.branches import (ANY, ANY_CALL, CALL, CALL_STACK, INDIRECT_CALL, JUMP, RETURN,
                              SAVE_TYPE, USER_ONLY, branch, program)
from support.case import Case


class Estimates(Case):
    def calls(self, result):
        return self.costs(result, column="estimated_calls")

    def test_calls_share_the_period_and_change_no_cost(self):
        p = program("br_inst_retired.near_call:u", ANY_CALL | USER_ONLY)
        p.run("main;f;g", 10, branches=[branch(p, "f", "g")] * 3 + [branch(p, "main", "f")])
        p.run("main;f", 2, branches=[branch(p, "unsampled", "g")] * 4)
        result = self.imported(p)
        self.assertEqual(self.calls(result), {"g": 9500, "f": 2500})
        self.assertEqual(self.costs(result), {"g": 10000, "f": 2000})
        self.assertEqual(self.costs(result, column="total"),
                         {"main": 12000, "f": 12000, "g": 10000})
        self.assertIn("estimated", self.profpack("report", result).text)
        self.assertNotIn("calls", self.json("report", result)["rows"][0])
        tree = self.json("report", result, "--top-down")["rows"]
        self.assertEqual([row["function"] for row in tree], ["main", "f", "g"])
        self.assertNotIn("estimated_calls", tree[0])
        self.profpack("export", result, "--format", "tables", "-o", "tables")
        with gzip.open(self.folder / "tables" / "function_totals.csv.gz", "rt") as table:
            self.assertEqual({row["self"]: row["estimated_calls"] for row in csv.DictReader(table)},
                             {"10000": "9500", "2000": "2500", "0": ""})
        self.profpack("resolve", result)
        self.profpack("verify", result)
        self.assertEqual(self.calls(result), {"g": 9500, "f": 2500})

    def test_a_sample_in_the_kernel_does_not_repeat_the_branches_of_user_code(self):
        p = program("br_inst_retired.near_call", ANY_CALL | USER_ONLY)
        p.run("main;f", branches=[branch(p, "main", "f")])
        p.run("main;f", 5, mode=pd.KERNEL, branches=[branch(p, "main", "f")])
        self.assertEqual(self.calls(self.imported(p)), {"f": 1000})

    def simulate(self, p, by_cycles, is_typed):
        """Runs a loop, keeps its last 32 branches as a processor does, and counts the calls."""
        chance, ring, counts, due = random.Random(5), [], {"small": 0, "large": 0}, 0
        period = 1009 if by_cycles else 101
        for _ in range(20000):
            callee = "large" if chance.random() < 0.2 else "small"
            counts[callee] += 1
            steps = [("main", callee, CALL if callee == "small" else INDIRECT_CALL)]
            steps += [(callee, callee, JUMP)] * (6 if callee == "large" else 1)
            for step in (*steps, (callee, "main", RETURN)):
                cycles = chance.randint(5, 15)
                offset = 0 if step[2] in (CALL, INDIRECT_CALL) else 1
                ring = [branch(p, *step[:2], step[2] if is_typed else 0, cycles, offset),
                        *ring[:31]]
                due += cycles if by_cycles else 1
                if due >= period:
                    due -= period
                    p.run([step[1]], period=period, branches=ring)
        return counts

    def test_estimates_are_near_the_true_counts(self):
        for p, by_cycles, is_typed in (
                (program("BR_INST_RETIRED.NEAR_TAKEN", ANY | SAVE_TYPE), False, True),
                (program("cycles", ANY | SAVE_TYPE, 0, order=">"), True, True),
                (program("ex_ret_brn_tkn", ANY), False, False),
                (program("cycles", ANY, 0), True, False)):
            counts = self.simulate(p, by_cycles, is_typed)
            found = self.calls(self.imported(p))
            self.assertEqual(set(found), set(counts))
            for name, count in counts.items():
                self.assertAlmostEqual(found[name], count, delta=0.05 * count)

    def test_a_branch_without_a_type_is_a_call_where_it_enters_a_function(self):
        p = program("cycles", ANY, 0)
        # Each sample stands for 1,000 cycles, of which its branches cover 100.
        nameless = (p.address("first"), p.BASE + 0x3000000, 10 << 4)
        p.run("main;first;f;loop", 3, branches=[
            branch(p, "main", "first", cycles=10), branch(p, "first", "f", cycles=10),
            branch(p, "first", "f", cycles=10), branch(p, "f", "main", cycles=20, offset=9),
            branch(p, "f", "loop", cycles=10), branch(p, "loop", "loop", cycles=30), nameless])
        result = self.imported(p)
        self.assertEqual(self.calls(result), {"first": 30, "f": 60})
        self.profpack("verify", result)
        self.profpack("merge", result, self.imported(p, name="again"), "-o", "both.profpack")
        self.assertEqual(self.calls("both.profpack"), {"first": 60, "f": 120})

    def test_branches_into_nameless_code_say_what_they_lack(self):
        p = program("cycles", ANY, 0)
        p.run("main", branches=[(p.address("main"), p.BASE + 0x3000000, 10 << 4)])
        result = self.imported(p)
        self.assertIn("takes symbols", self.profpack("report", result).text)
        self.assertNotIn("symbols", self.profpack("report", result, "--by", "thread").text)

    def test_a_comparison_has_each_sides_mean(self):
        (self.folder / "head").mkdir()
        for name, calls_of_g in (("base", 1), ("head/1", 2), ("head/2", 4)):
            p = program("br_inst_retired.near_call", ANY_CALL)
            p.run("main;f;g", branches=[branch(p, "f", "g")] * calls_of_g
                  + [branch(p, "main", "f")] * (4 - calls_of_g))
            self.imported(p, name=name)
            (self.folder / f"{name}.data").unlink()
        rows = self.json("diff", "base.profpack", "head")["rows"]
        self.assertEqual({row["function"]: (row["base_estimated_calls"],
                                            row["head_estimated_calls"]) for row in rows},
                         {"main": (None, None), "f": (750, 250), "g": (250, 750)})
        rows = self.json("diff", "base.profpack", "head", "--focus", "g")["rows"]
        self.assertNotIn("base_estimated_calls", rows[0])

    def test_no_estimate_without_a_basis(self):
        for p, kind, cycles in ((program("cycles", ANY, 0), 0, 0),
                                (program("br_inst_retired.near_call", ANY), 0, 9),
                                (program("cycles", ANY | SAVE_TYPE, 0), CALL, 0),
                                (program("branches", ANY | SAVE_TYPE), CALL, 9)):
            p.run("main;f", branches=[branch(p, "main", "f", kind, cycles)])
            result = self.imported(p)
            self.assertNotIn("estimated_calls", self.json("report", result)["rows"][0])
            self.assertIn("give no call counts", self.profpack("log", result).text)


class CallStacks(Case):
    def test_a_full_ring_counts_as_truncated(self):
        for feature, size in ((None, 32), (28, 16), (31, 8)):
            p = program("cycles", CALL_STACK | USER_ONLY, 0)
            pairs = p.pack("I", 1) + p.string("branches") + p.string(str(size))
            if feature:
                p.features[feature] = \
                    pairs if feature == 28 else p.pack("I", 1) + pairs + p.string("cpu_core")
            p.run("f", 2, branches=[branch(p, "f", "f")] * size)
            p.run("f", 5, branches=[branch(p, "f", "f")] * (size - 1))
            self.assertEqual(self.json("info", self.imported(p))["events"][0]["truncated"], 2)
