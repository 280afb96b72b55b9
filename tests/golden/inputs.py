"""The constructed inputs of the golden results, other than those of tiny.c."""
import struct

from cli import test_branches as branches
from cli import test_jit as jit
from cli import test_kernel_symbols as kernel
from support import perfdata as pd
from support import power, pprof, timed
from support.timed import MS, clock

WALL_NS = 1_700_000_000 * 10**9
VDSO, BPF = 0x7fff00000000, 0xffffffffa0000000
CALLGRIND = ("# callgrind format\nevents: Ir\nob=simulated\nfl=a.c\nfn=main\n1 1\n"
             "cfn=even\ncalls=2 5\n2 30\nfn=even\n5 20\ncfn=even'2\ncalls=1 5\n6 10\n"
             "fn=even'2\n5 10\n")
FOLDED = "main;fractions 0.3\nmain 0.4\n"
EXTERNAL = {
    "requests.csv": timed.intervals(("request", 0, 3, 100, 100), ("round", 0, 6)),
    "watts.csv": timed.readings("watts.INST", (0, 1.5), (4, -2.25)),
    "reads.csv": timed.readings("reads.COUNT", (0, 10, 100, 100), (4, 25, 100, 100)),
    "sent.csv": timed.readings("sent.INST", (1, 3), (5, 4)),
}
JIT_DUMP = jit.dump(jit.load(1, jit.CODE, "early", 1), jit.load(clock(12.5), jit.CODE, "late", 2))


class Collection(timed.Timed):
    """What `record` writes, by docs/record-format.md."""

    def binary_note(self, kind, time, payload, *texts):
        payload += b"".join(pd.padded(text, 1) for text in texts)
        head = self.pack("QIIq", timed.NOTE_MAGIC, kind, len(payload), clock(time))
        self.add(timed.NOTE_RECORD, head + payload + bytes(-len(payload) % 8))

    def add_facts(self):
        self.describe("golden", "1.0", "x86_64", "Model 1", ["app", "two words"])
        self.collected(0, 30)
        self.pause(20, 25)
        self.note(timed.MARK, 2, "warm")
        self.note(timed.METRICS, 0, "team.ini", "per_wait = cpu-clock / wait-time")
        self.note(4, 0, "commit", "größe")
        for level, message in enumerate(("it began", "it was slow")):
            self.binary_note(5, 0, self.words(WALL_NS, level), message)
        for time in (0, 30):
            self.binary_note(6, time, self.words(5 + 2 * MS * time), "tsc")
        self.binary_note(13, 1, self.pack("qii", MS, -1, -1), "kernel", "gpu 0")
        self.side(2, self.words(1, 4), clock(1))
        for kind in (5, 6):
            self.side(kind, self.words(clock(1), 1, 1), clock(1))

    def add_threads(self):
        self.thread(101, 1, 29)
        self.comm("worker", tid=101, time=clock(1))
        self.fork(200, pd.PID, clock(2))
        self.busy("main;parse", 0, 3).busy("main;render;render", 3, 5, tid=101, cpu=1)
        self.busy("main;_Z4forkv", 5, 6, pid=200)
        for time, kind in enumerate(("in", "preempt", "in", "wait")):
            self.switch(kind, 2 * time + 1, tid=101, cpu=1)

    def add_cut_stack(self):
        """Its callers are in two mappings of one file, and it stops short of its root."""
        main, shift = self.address("main"), 0x10000000
        self.mmap(self.path, self.BASE + shift, 0x1000)
        self.sample(self.address("cut"), clock(16), period=MS,
                    chain=[pd.IN_USER, self.address("cut"), main, main + shift, pd.IN_USER])

    def add_wait(self):
        """The main thread waits 3 ms, in two pieces, for a lock that the worker releases."""
        for number, (key, value, text) in enumerate((
                ("object_kind", 0, "mutex"), ("object", 0, "queue_lock"),
                ("call", 0, "pthread_mutex_lock"), ("releaser", 101, ""))):
            self.binary_note(15, 0, self.pack("iIq", number - 1, 0, value), key, text)
        for time, length, tag, count in ((6, 1, 2, 0), (7, 2, 3, 1)):
            self.run("main;lock", time=clock(time), event=1, period=length * MS,
                     raw=self.pack("III", tag, count, 0))

    def add_other_code(self, vdso, dump_path):
        """One sample in each kind of module."""
        self.kernel_mmap("[kernel.kallsyms]_text", kernel.TEXT, 0x1000, kernel.TEXT)
        self.kernel_mmap("/lib/modules/1/kvm.ko", kernel.MODULE, 0x4000)
        self.side(17, self.pack("QIHH", BPF, 64, 1, 0) + pd.padded("bpf_prog_filter"), 0)
        self.mmap("[vdso]", VDSO, 0x4000, build_id=vdso.build_id)
        self.binary_note(11, 0, pd.padded(vdso.build_id.hex(), 1) + vdso.path.read_bytes())
        self.mmap("//anon", jit.CODE, 0x1000)
        self.mmap(dump_path, 0x1000, 0x1000)
        main = self.address("main")
        for time, address in enumerate((kernel.TEXT + 0x110, kernel.MODULE + 4, BPF + 4), 9):
            self.sample(address, clock(time), mode=pd.KERNEL, period=MS,
                        chain=[pd.IN_KERNEL, address, pd.IN_USER, main])
        offset, address, _ = vdso.segments[0]
        in_vdso = VDSO + vdso.symbols["now"] - address + offset
        for time, address in enumerate((jit.CODE, jit.CODE, in_vdso, 0x50), 12):
            self.sample(address, clock(time), [main], period=MS)


def collection(vdso, dump_path):
    run = Collection(pd.Event(period=MS), pd.Event("wait-time", 1, 10, pd.USUAL | pd.RAW, 1))
    run.anchor(timed.ORIGIN, WALL_NS, clock=1)
    run.add_facts()
    run.add_threads()
    run.add_wait()
    run.add_cut_stack()
    run.add_other_code(vdso, dump_path)
    return bytes(run)


def sleeping_machine():
    machine = power.Machine()
    machine.frequency(0, 0, 800)
    machine.set_timer(5, 0x10, "hrtimer_wakeup", "main;nap")
    machine.idle(10, 0, 1)
    machine.fire(39, 0x10, "hrtimer_wakeup")
    machine.idle(40, 0, power.AWAKE)
    machine.frequency(60, 0, 2400)
    machine.sleep(70, 100, state=2)
    return bytes(machine)


def branch_stacks(name, branch_type, kind):
    """Big-endian. Of the 1,000 events that a sample stands for, g is called in 750."""
    run = branches.program(name, branch_type, order=">")
    return bytes(run.run("main;f;g", 2, branches=[
        *[branches.branch(run, "f", "g", kind)] * 3, branches.branch(run, "main", "f", kind)]))


def cut_short():
    """A pipe whose records hold two events each. Unknown records spread it over two chunks."""
    group = {"sample_type": pd.USUAL | pd.READ, "read_format": 4 | 8}
    run = pd.Program(pd.Event(**group), pd.Event("faults", config=2, **group))
    run.run("main;before", read=(2, 1000, 1, 5, 2))
    for _ in range(200):
        run.add(60, bytes(65000))
    run.run("main;after", read=(2, 3000, 1, 9, 2))
    return run.pipe() + struct.pack("<IHH", 9, 0, 80)


def heap_difference():
    profile = pprof.Profile("objects/count", "space/bytes")
    profile.sample("main;grow", 3, 4096, user="ann", size=(512, "bytes"))
    profile.sample("main;shrink", -1, -1024).sample([], 1, 8)
    for line in (10, 20):
        namesake = profile.function("lambda", "b.py", line)
        profile.sample([profile.location((namesake, line + 1))], 1, line)
    return bytes(profile.add(14, profile.string("space")))
