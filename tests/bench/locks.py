"""What tracing costs a lock that nobody else wants, and threads that do nothing but wait."""
import statistics
import subprocess
from pathlib import Path

from bench.harness import PROFPACK

SOURCE = Path(__file__).resolve().parents[1] / "fixtures" / "record" / "waits.c"
RECORD = (PROFPACK, "record", "-a", "locks-and-waits", "-o", "locks.profpack", "--force", "--")


def scene_ns(bench, scene, *recorder):
    return float(subprocess.run([*recorder, "./waits", scene], cwd=bench.scratch, check=True,
                                capture_output=True).stdout)


def run(bench):
    subprocess.run(["gcc", "-O2", "-g", "-pthread", "-o", bench.scratch / "waits", SOURCE],
                   check=True)
    for scene, work in (("time-lock", "An uncontended lock and unlock"),
                        ("time-handover", "A handover between two threads, by a condition")):
        runs = [(scene_ns(bench, scene), scene_ns(bench, scene, *RECORD))
                for _ in range(bench.repeats)]
        alone, ours = map(statistics.median, zip(*runs))
        bench.row(f"{work}, under `locks-and-waits`", f"{ours:,.1f} ns",
                  f"unrecorded: {alone:,.1f} ns", f"{ours / alone:.2f} of its time")
