"""The results that some targets start from, and the seeds that no command test supplies."""
import gzip
import lzma
import os
import struct

from fuzz.seeds import save
from support import external
from support.case import Case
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
                      (clang, "-c", "--target=aarch64-linux"), (clang, "-c", "--target=thumbv7-linux"),
                      ("gcc", "-s")):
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
        yield from (("perf_pipe", packed.pipe()), ("perf_file", packed.file()))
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
