"""Made the golden results of format 1, once. It needs x86-64, and writes only to a new folder.

usage: PYTHONPATH=tests python3 -m golden.build NEW_FOLDER
"""
import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

from cli import test_branches as branches
from cli import test_kernel_symbols as kernel
from golden import inputs
from golden.answers import Answers
from support import perfdata as pd
from support.listings import ListingCase, line
from support.programs import Elf
from support.reader import Result
from support.timed import MS, clock

# Results remember paths, so these have to say nothing of the machine.
WORKSHOP = Path("/tmp/profpack-golden")
TINY = (Path(__file__).parent / "tiny.c").read_text()
STACK = 0x7ffc00000000


def rows(keys, *values):
    return {"rows": [dict(zip(keys.split(), row, strict=True)) for row in values]}


class Builder(ListingCase):
    def __init__(self, target):
        super().__init__()
        self.folder, self.target = WORKSHOP, target

    def write(self, name, content):
        path = super().write(name, content)
        os.utime(path, ns=(inputs.WALL_NS,) * 2)
        return path

    def compile(self, name, text, *flags):
        self.write(f"src/{name}.c", text)
        (self.folder / "bin").mkdir(exist_ok=True)
        self.execute("gcc", "-O1", "-g", "-nostdlib", "-fno-omit-frame-pointer", "-Wl,--build-id",
                     f"-fdebug-prefix-map={self.folder}=/build", "-Wl,-z,noseparate-code",
                     "-fno-ident", f"src/{name}.c", "-o", f"bin/{name}", *flags)
        return Elf(self, f"bin/{name}")

    def library(self, name, *flags):
        return self.compile(name, f"int {name}(int n) {{ return n + 1; }}\n", "-shared", *flags)

    def keep(self, name, originals, constructed, stacks=None, whole=None):
        """`stacks` are the first event's by construction. `whole` is the result before `strip`."""
        result, whole = Result(self.folder / name), Result(self.folder / (whole or name))
        answers = Answers(result, whole.totals())
        if stacks:
            found = {}
            for sample in (row for row in whole.samples() if row["event"] == 0):
                stack = ";".join([place[0] for place in answers.places(sample)][::-1])
                found[stack] = found.get(stack, 0) + sample["value"]
            self.assertEqual(found, stacks)
        details = [] if result.tables["source"][0]["stripped"] else list(answers.details())
        expected = {
            "originals": {source: hashlib.sha256(content).hexdigest()
                          for source, content in originals.items()},
            "totals": [answers.info(), *answers.reports()], "details": details,
            "constructed": [(words.split(), answer) for words, answer in constructed.items()],
            "views": answers.views()}
        text = json.dumps(expected, ensure_ascii=False).replace('[["', '\n[["')
        (self.target / f"{name}.json").write_text(text.replace("}, {", "},\n {") + "\n")
        shutil.copyfile(self.folder / name, self.target / f"{name}.profpack")

    def make_collection(self):
        vdso = self.library("now", "-g0")
        data = inputs.collection(vdso, str(self.write("jit/jit-100.dump", inputs.JIT_DUMP)))
        self.write("run.data", data)
        self.profpack("import", "run.data", "--kallsyms", self.write("kallsyms", kernel.kallsyms()),
                      "--search-dir", "jit", "-o", "collection")
        for name, text in inputs.EXTERNAL.items():
            self.write(name, text)
            self.profpack("import", name, "--into", "collection", "--time-offset", "0s",
                          *["--counter-kind", "increase"] * (name == "sent.csv"))
        self.keep("collection", {0: data}, {
            "info": {"host": "golden", "labels": {"commit": "größe"},
                     "marks": [{"name": "warm", "time": 2 * MS}],
                     "pauses": [{"start": 20 * MS, "end": 25 * MS}]},
            "report --metrics none --event cpu-clock --during request": rows(
                "function self", ("main", 0), ("parse", 3 * MS)),
            "report --event cpu-clock --by cpu": rows("cpu self", (0, 12 * MS), (1, 2 * MS)),
            "report --by object": {"rows": [{
                "object": "queue_lock", "kind": "mutex", "self": 3 * MS, "samples": 1,
                "releasers": [{"thread": "worker", "tid": 101}]}]},
            "report --event cpu-clock --by process": rows(
                "pid self per_wait", (100, 13 * MS, 13 / 3), (200, MS, None)),
        }, {"main;parse": 3 * MS, "main;render;render": 2 * MS,
            **{"main;" + rest: MS for rest in ("fork()", "main;cut", "first", "in_module", "early",
                                               "late", "now", "bpf_prog_filter", "[unknown]")}})

    def snapshots(self, tiny, libraries):
        """The values are powers of two, so a sum says which stacks are in it."""
        run = pd.Recording(pd.Event(sample_type=pd.USUAL | pd.REGS_USER | pd.STACK_USER,
                                    register_mask=7 << 6))
        run.describe("golden", "1.0", "x86_64")
        run.comm("tiny")
        tiny.map_into(run, "/usr/bin/tiny", inode=7, generation=3, build_id=None)
        run.list_build_id("/usr/bin/tiny", tiny.build_id)
        leaf = self.listing(tiny, "leaf")
        doubles, clears = (self.first(leaf, what, TINY).address for what in ("doubles", "clears"))
        call = self.first(self.listing(tiny, "work"), "calls leaf", TINY, calls=True)
        returns = call.address + call.size, tiny.at("_start") + 5
        stack = run.words(returns[0], STACK + 64, returns[1], 0, 0xfeed, 0xfeed)
        samples = [(doubles, 48), (clears, 24), (clears, 8), (tiny.at("bare"), 48)]
        for number, library in enumerate(libraries, 1):
            library.base += number << 20
            library.map_into(run, f"/usr/lib/{library.path.name}")
            samples.append((library.at(library.path.name), 0))
        for number, (address, valid) in enumerate(samples):
            frame = STACK + (32 if address == tiny.at("bare") else 8)
            run.sample(address, clock(number), chain=[], period=2**number, valid=valid or 48,
                       stack=stack if valid else stack[16:] + bytes(16),
                       registers=[frame if valid else 0, STACK + 16 * (not valid), address])
        run.sample(kernel.TEXT, clock(20), chain=[pd.IN_KERNEL, kernel.TEXT], mode=pd.KERNEL,
                   period=512, stack=stack, registers=[STACK + 8, STACK, clears])
        return bytes(run)

    def make_native(self):
        tiny = self.compile("tiny", TINY, "-static", "-no-pie", "-momit-leaf-frame-pointer")
        libraries = [self.library(*words) for words in (
            ("gone",), ("no_id", "-Wl,--build-id=none"), ("plain", "-g0", "-Wl,-z,separate-code"),
            ("split", "-gsplit-dwarf"))]
        libraries.append(self.compile("hidden", "static int hidden(void) { return 1; }\n"
                                      "void *kept = hidden;\n", "-shared"))
        self.execute("strip", "bin/hidden")
        self.write("dwarf.data", data := self.snapshots(tiny, libraries))
        self.library("gone", "-O0")  # another build, which is refused
        self.remove(*self.folder.glob("bin/*.dwo"))
        self.profpack("import", "dwarf.data", "--search-dir", "bin", "--source-dir", "src",
                      "--source-map", f"/build={self.folder}", "--embed", "-o", "native")
        self.profpack("resolve", "native", "--remember-only", "--sysroot", "src", "--vmlinux",
                      "bin/tiny", "--remove-path", self.folder / "bin")
        lines = [{"line": line(what, TINY), "total": cost, "text": TINY.splitlines()[
            line(what, TINY) - 1]} for what, cost in (("calls twice", 1), ("clears", 518))]
        code = [{"address": row.address} for row in self.listing(tiny, "leaf")]
        annotated = {"annotate leaf": {"lines": lines, "blocks": [{"instructions": code}]}}
        self.keep("native", {0: data}, annotated, {
            "_start;work;leaf;twice": 1, "_start;work;leaf": 2, "work;leaf": 4, "bare": 8,
            "[unknown]": 16, "_start;no_id": 32, "_start;plain": 64, "_start;split": 128,
            f"_start;hidden+{libraries[-1].symbols['hidden']:#x}": 256,
            "_start;work;leaf;[unknown]": 512})
        self.profpack("strip", "native", "--snapshots", "-o", "no-snapshots")
        self.keep("no-snapshots", {}, annotated)

    def make_power(self):
        self.write("power.data", data := inputs.sleeping_machine())
        self.profpack("import", "power.data", "-o", "power")
        self.keep("power", {0: data}, {
            "report --by frequency --time 0:100us": rows(
                "frequency time", (800, 60_000), (2400, 40_000)),
            "report --by sleep-state --time 10us:100us": rows(
                "state time", ("running", 30_000), ("state 1", 30_000), ("state 2", 30_000))})

    def make_incomplete(self):
        self.write("cut.data", data := inputs.cut_short())
        self.profpack("import", "cut.data", "-o", "incomplete")
        self.keep("incomplete", {0: data}, {"info": {"complete": False}},
                  {"main;before": 1000, "main;after": 2000})

    def make_merged(self):
        files = {
            "calls.data": inputs.branch_stacks("br_inst_retired.near_call", branches.ANY_CALL, 0),
            "branches.data": inputs.branch_stacks("br_inst_retired.near_taken", branches.ANY, 0),
            "heap.pb": inputs.heap_difference(), "callgrind.out": inputs.CALLGRIND,
            "run.folded": inputs.FOLDED}
        for name, content in files.items():
            self.write(name, content)
        self.profpack("merge", *files, "--label", "fleet=all", "-o", "merged")
        estimates = rows("function estimated_calls", ("main", None), ("f", 500), ("g", 1500))
        self.keep("merged", {0: files["calls.data"], 1: files["branches.data"]}, {
            "report --event br_inst_retired.near_call": estimates,
            "report --event br_inst_retired.near_taken": estimates,
            "report --event Ir": rows("function self total calls", ("main", 1, 31, 0),
                                      ("even", 30, 30, 3)),
            "report --event samples": rows("function self", ("main", 0.4), ("fractions", 0.3)),
            "report": {"event": "space", **rows(
                "function self", ("main", 0), ("grow", 4096), ("shrink", -1024), ("lambda", 10),
                ("lambda", 20))}}, {"main;f;g": 2000})

    def make_stripped(self):
        self.profpack("strip", "collection", "--raw", "-o", "stripped")
        self.keep("stripped", {}, {"info": {"labels": {"commit": "größe"}}}, whole="collection")

    def make_all(self):
        self.folder.mkdir()
        try:
            for make in (self.make_collection, self.make_stripped, self.make_native,
                         self.make_power, self.make_incomplete, self.make_merged):
                make()
        finally:
            shutil.rmtree(self.folder)


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    Builder(Path(sys.argv[1]).resolve()).make_all()
