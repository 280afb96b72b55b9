"""What the benchmarks share: timed runs, and rows that compare profpack with a peer."""
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

PROFPACK = os.environ.get("PROFPACK", "build/profpack")
MIB = 1 << 20


@dataclass
class Run:
    seconds: float
    peak_bytes: int


class Bench:
    def __init__(self, inputs, scratch, repeats):
        self.inputs, self.scratch, self.repeats = Path(inputs), Path(scratch), repeats
        self.rows = []

    def once(self, words):
        usage = self.scratch / "usage"
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", usage, *map(str, words)],
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, cwd=self.scratch)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"{words} failed:\n{done.stderr.decode()}")
        return Run(seconds, int(usage.read_text()) * 1024)

    def alternate(self, *commands, repeats=None):
        """For each command, its median time and largest memory. Taking turns evens out drift."""
        rounds = [[self.once(words) for words in commands] for _ in range(repeats or self.repeats)]
        return [Run(statistics.median(run.seconds for run in runs),
                    max(run.peak_bytes for run in runs)) for runs in zip(*rounds)]

    def measure(self, *words, repeats=None):
        return self.alternate(words, repeats=repeats)[0]

    def profpack(self, *words, **options):
        return self.measure(PROFPACK, *words, **options)

    def result(self, name):
        """The result of the input NAME.data, imported once."""
        path = self.scratch / f"{name}.profpack"
        if not path.exists():
            self.once([PROFPACK, "import", self.inputs / f"{name}.data", "-o", path])
        return path

    def script(self, name):
        """One run of `perf script` on the input NAME.data, which takes long enough to be steady."""
        return self.measure("perf", "script", "--no-inline", "-i", self.inputs / f"{name}.data",
                            repeats=1)

    def row(self, work, ours, peer, ratio, target="", holds=None):
        """A row without a target only reports."""
        self.rows += [holds] if target else []
        verdict = ("yes" if holds else "NO") if target else ""
        print(f"| {work} | {ours} | {peer} | {ratio} | {target} | {verdict} |", flush=True)

    def speed(self, work, ours, peer_name, peer, factor):
        """A row whose target is to be `factor` times as fast as the peer."""
        ratio = peer.seconds / ours.seconds
        self.row(work, f"{ours.seconds:.3f} s", f"{peer_name}: {peer.seconds:.2f} s",
                 f"{ratio:.1f}× as fast", f"{factor}×", ratio >= factor)

    def floor(self, ours, reading):
        """A row with the distance to `reading`, a run of cat on the same input."""
        self.row("The same, against only reading the input", f"{ours.seconds:.3f} s",
                 f"`cat`: {reading.seconds:.3f} s",
                 f"{ours.seconds / reading.seconds:.0f}× as long")

    def memory(self, work, ours, limit_mib, peer=""):
        self.row(work, f"{ours.peak_bytes / MIB:.0f} MiB", peer, "", f"{limit_mib} MiB",
                 ours.peak_bytes <= limit_mib * MIB)

    def size(self, work, name, share):
        """A row whose target is a result of at most `share` of `zstd -3` of its input."""
        packed = len(subprocess.run(["zstd", "-3", "-c", self.inputs / f"{name}.data"], check=True,
                                    capture_output=True).stdout)
        ours = self.result(name).stat().st_size
        self.row(work, f"{ours / 1e6:.1f} MB", f"`zstd -3`: {packed / 1e6:.1f} MB",
                 f"{ours / packed:.2f}", f"{share}", ours <= share * packed)
