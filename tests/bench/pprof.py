"""A report straight from a large pprof profile, beside Go's own tool."""
from bench.harness import MIB


def run(bench):
    export = bench.profpack("export", bench.result("fp"), "-o", "fp.pb.gz")
    bench.row("Export the result of fp.data to pprof", f"{export.seconds:.3f} s", "", "")
    peer = bench.measure("go", "tool", "pprof", "-top", "fp.pb.gz", repeats=1)
    ours = bench.profpack("report", "fp.pb.gz")
    bench.speed("Flat report from the pprof export of fp.data", ours, "`go tool pprof -top`", peer,
                3)
    bench.memory("Its peak memory", ours, 256,
                 f"`go tool pprof -top`: {peer.peak_bytes / MIB:.0f} MiB")
