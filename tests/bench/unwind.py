"""Import of a recording with copied stacks, beside perf."""


def run(bench):
    data = bench.inputs / "dwarf.data"
    ours = bench.profpack("import", data, "-o", "timed.profpack", "--force")
    peer = bench.measure("perf", "script", "--no-inline", "-i", data)
    bench.speed("Import dwarf.data, with unwinding, inlines and lines", ours,
                "`perf script --no-inline`", peer, 2.5)
    bench.floor(ours, bench.measure("cat", data))
    bench.memory("Its peak memory", ours, 256)
    bench.size("Size of its result", "dwarf", 1)
