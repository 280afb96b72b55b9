"""Import, report and flame graph of a large frame-pointer recording, beside perf."""
from bench.harness import MIB, PROFPACK


def run(bench):
    data = bench.inputs / "fp.data"
    report, ours, floor = bench.alternate(
        ["perf", "report", "-i", data, "--stdio", "--no-children", "-g", "none"],
        [PROFPACK, "import", data, "-o", "timed.profpack", "--force"], ["cat", data],
        repeats=2 * bench.repeats + 1)
    small = bench.profpack("import", bench.inputs / "fp-small.data", "-o", "timed.profpack",
                           "--force")
    bench.speed("Import fp.data, with names, lines and index", ours, "`perf report`", report, 1)
    bench.floor(ours, floor)
    bench.memory("Its peak memory", ours, 256, f"`perf report`: {report.peak_bytes / MIB:.0f} MiB")
    growth = ours.peak_bytes / small.peak_bytes
    bench.row("The same for a tenth of the samples", f"{small.peak_bytes / MIB:.0f} MiB", "",
              f"{growth:.2f}× for ten times as many", "2×", growth <= 2)
    bench.speed("Flat report from the result", bench.profpack("report", bench.result("fp")),
                "`perf report`", report, 30)
    flame = bench.profpack("export", data, "-o", "flame.svg")
    bench.speed("fp.data to flame graph", flame, "`perf script`", bench.script("fp"), 4)
    bench.row("Its peak memory", f"{flame.peak_bytes / MIB:.0f} MiB", "", "")
    bench.size("Size of the result", "fp", 0.7)
