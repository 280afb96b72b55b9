"""The results that some targets start from, and the seeds that no command test supplies."""
import gzip
import lzma
import os
import struct
from pathlib import Path

from fuzz.seeds import RESULTS, save, small_result
from support import external
from support.case import ROOT, Case
from support.perfdata import Program
from support.programs import SOURCES

# In the order of `options` in targets/settings.c.
OPTION_VALUES = ("1.5ms:2", "depth > 1", "lo*", "100,101", "0,1", "a?p", "cpu-clock", "app!parse",
                 "x=if(depth>1,min(1,2),elapsed())/cpu-clock", "2", "4", "50,85,115", "100ms", "7",
                 "5%", "95%", "unit,empty", "2.5%", "main")
NAMES = ("_ZN2ns3BoxIiE3getEv.constprop.0@plt", "_ZZ4mainENKUliE0_clEi", "f.llvm.123@@V_1",
         "_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "_RNvCs1234_3app4main",
         "main.(*T).run.func1", "App$$Lambda$12/0x00007f.run", "JS:*f /a.js:1:13", "libz.so.1.3",
         "void (anonymous namespace)::operator<< <int>(A<B>&) [clone .cold]")
SMALL = ("-O2", "-g", "-shared", "-fPIC", "-nostdlib", "-fdebug-prefix-map=/=",
         "-Wl,--build-id,-z,noseparate-code,-z,norelro,-z,max-page-size=16")


def uncompressed_frame(content):
    """A zstd frame that holds its content as it is, where the fuzzer can change it."""
    return b"\x28\xb5\x2f\xfd\0\x58" + (len(content) << 3 | 1).to_bytes(3, "little") + content


def go_table():
    names, count = b"main.f\0main.g\0\0\0", 2
    head = struct.pack("<I4B8Q", 0xfffffff1, 0, 0, 1, 8, count, 0, 0x300, 72, 0, 0, 0, 88)
    return head + names + struct.pack("<9I", 0, 20, 0x80, 28, 0x400, 0, 0, 0x80, 7)


def with_notes():
    """A recording with each kind of the collector's own records."""
    run = Program().run("main;f", 3)
    owner, texts = run.pack("ii", 100, 100), b"name\0text\0"
    payloads = {3: texts, 4: texts, 5: run.words(7, 1) + texts, 6: run.words(5) + b"tsc\0",
                7: texts, 10: run.words(0xffffffff81000000, 64) + texts, 11: b"ab12\0\x7fELF",
                12: b"m.ini\0a = name / 2\n", 13: run.words(10**6) + owner + texts,
                14: run.pack("d", 1.5) + owner + texts, 15: run.pack("iIq", -1, 0, 3) + texts,
                16: b"cpu-clock\0"}
    run.kernel_mmap("[kernel.kallsyms]_text", 0xffffffff81000000, 4096, 0xffffffff81000000)
    run.mmap("[vdso]", 0x7000, 4096, build_id=b"\xab\x12")
    for step, kind in enumerate((1, *range(3, 17), 6, 13, 14, 8, 2)):
        payload = payloads.get(kind, b"")
        run.add(65, b"PROFPACK" + run.pack("IIq", kind, len(payload), 10**9 + step * 10**5) +
                payload + bytes(-len(payload) % 8))
    return run


def with_features():
    """A recording with perf's rarer features and records, and with simpleperf's."""
    run = Program().run("main;f", 2)
    pairs = run.pack("I", 1) + run.string("branches") + run.string("32")
    symbols = b"\x0a\x02/a\x10\x02\x18\x10\x22\x07\x08\x10\x10\x08\x1a\x01f\x32\x02\x08\x01"
    kallsyms = b"ffffffff81000000 T _text\nffffffffc0000000 t f\t[kvm]\n"
    run.features.update({
        5: run.string("6.1"), 7: run.pack("II", 2, 2), 10: run.words(1024), 28: pairs,
        13: run.pack("I", 1) + run.string("0-1") + run.pack("I", 1), 134: run.records[1],
        31: run.pack("I", 1) + pairs + run.string("cpu"),
        132: run.pack("I", len(symbols)) + symbols,
        129: b"event_type_info\0cpu-clock,1,0\n\0simpleperf_version\0one\0"})
    listed = run.pack("I", len(kallsyms)) + kallsyms
    for kind, body in ((78, run.words(2, 1) + b"renamed\0"), (79, run.words(31, 2**30, 5)),
                       (32769, listed), (32770, run.words(2, 1, 0) + b"/nowhere/app\0"),
                       (32771, run.words(0, 64, 1) + b"f\0"), (32772, run.encode(32769, listed)),
                       (32773, b""), (32774, run.words(1, 0, 9))):
        run.add(kind, body)
    return run


class Builder(Case):
    """Borrows a test's folder and its ways to run programs."""

    def make_results(self, folder):
        self.imported(external.recording(), name="recording")
        result = self.imported(external.recording(), name="varied")
        for name, text in {"counter": "time_ms,depth\n0,1\n1,2\n900,3\n",
                           "tasks": "name,start_ms,end_ms,tid\nload,0,2,100\n"}.items():
            self.profpack("import", self.write(f"{name}.csv", text), "--into", result,
                          "--clock", "elapsed")
        folder.mkdir(parents=True, exist_ok=True)
        for path in self.folder.glob("*.profpack"):
            (folder / path.name).write_bytes(path.read_bytes())

    def binaries(self):
        clang = os.environ.get("FUZZ_CC", "clang")
        for words in (("gcc", "-gdwarf-5"), ("gcc", "-gdwarf-3", "-fno-asynchronous-unwind-tables"),
                      ("gcc", "-gdwarf64", "-ffunction-sections"), (clang, "-gdwarf-5"),
                      (clang, "-xc++"), ("gcc", "-c"), ("gcc", "-gz"), ("gcc", "-m32"),
                      (clang, "-c", "--target=aarch64-linux"),
                      (clang, "-c", "--target=thumbv7-linux"), ("gcc", "-s")):
            for source in ("shapes.c", "library.c"):
                done = self.execute(*words, *SMALL, SOURCES / source, "-o", "app", status=None)
                if not done.returncode:
                    yield (self.folder / "app").read_bytes()
        packed = lzma.compress((self.folder / "app").read_bytes())
        yield from (packed, uncompressed_frame((self.folder / "app").read_bytes()))
        for section, content in {".gopclntab": go_table(), ".gnu_debugdata": packed}.items():
            self.execute("objcopy", f"--add-section={section}={self.write('part', content)}", "app",
                         "more")
            yield (self.folder / "more").read_bytes()

    def seeds(self):
        for number, value in enumerate(OPTION_VALUES):
            yield "settings", bytes([3, number]) + value.encode()
        yield from (("symbol_lists", b"\3" + name.encode()) for name in NAMES)
        yield from (("elf", content) for content in self.binaries())
        packed = Program().run("main;f", 2).run("main")
        frame, packed.records = uncompressed_frame(b"".join(packed.records)), []
        packed.add(81, frame[:100])
        packed.add(83, packed.words(len(frame) - 100) + frame[100:])
        for run in (packed, with_notes(), with_features()):
            yield from (("perf_pipe", run.pipe()), ("perf_file", run.file()))
        content, _, _ = small_result(self.imported(with_notes()).read_bytes())
        for content in (content, *map(Path.read_bytes, ROOT.glob("tests/golden/*/*.profpack"))):
            yield from ((target, content) for target in RESULTS)
        yield "stack_text", b"\2main;f 1 2\nmain 0.5 3\n"
        yield "stack_text", b"\1" + uncompressed_frame(gzip.compress(b"main;f 1\n", 0, mtime=0))


def build(folder):
    builder = Builder()
    builder.setUp()
    try:
        builder.make_results(folder / "fixtures")
        for target, content in builder.seeds():
            save(folder / "seeds", target, content)
    finally:
        builder.doCleanups()
