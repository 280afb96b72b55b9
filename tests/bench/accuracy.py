"""Unwound stacks beside perf's, and inline chains beside llvm-symbolizer's."""
import collections
import csv
import json
import os
import re
import shutil
import subprocess

from bench.harness import PROFPACK


def output(*words, **options):
    return subprocess.run([str(word) for word in words], check=True, capture_output=True,
                          text=True, **options).stdout


def rows(result, query):
    lines = output(PROFPACK, "sql", result, query, "--format", "csv").splitlines()
    return csv.reader(lines[1:])


def compare_stacks(bench):
    """Frames in files, by name and offset. perf gives the kernel's by another kind of address."""
    ours = collections.defaultdict(list)
    for tid, time_ns, module, address in rows(bench.result("dwarf"), """
            SELECT tid, time_ns, m.name, f.address FROM samples JOIN stacks f USING (stack_id)
            JOIN modules m ON m.id = f.module_id WHERE m.kind = 'file' AND NOT f.inlined
            ORDER BY depth"""):
        ours[tid, int(time_ns)].append((module, int(address)))
    samples = output("perf", "script", "--no-inline", "--max-stack", 2000, "--ns", "-F",
                     "tid,time,ip,dso", "-i", bench.inputs / "dwarf.data").strip().split("\n\n")
    equal = longer = 0
    for sample in samples:
        tid, time = sample.split(":")[0].split()
        mine = ours[tid, int(time.replace(".", ""))]
        theirs = [(os.path.basename(path), int(address, 16))
                  for address, path in re.findall(r"(\w+) \((/.*)\)", sample)]
        equal += mine == theirs
        longer += len(mine) > len(theirs) and mine[:len(theirs)] == theirs
    bench.row("Unwound stacks of dwarf.data, address by address",
              f"{equal:,} equal, {longer:,} longer", f"`perf script`: {len(samples):,}",
              f"{equal / len(samples):.2%}", "99%", equal >= 0.99 * len(samples))


def link_addresses(path, offsets):
    """A false frame pointer may lead outside the file's segments. Address 0 has no line either."""
    segments = [[int(number, 16) for number in found] for found in
                re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+)", output("readelf", "-lW", path))]
    return [next((offset - start + address for start, address, size in segments
                  if start <= offset < start + size), 0) for offset in offsets]


def source_path(path):
    """llvm 14 writes a relative compilation directory twice: ./malloc/./malloc/arena.c."""
    return os.path.normpath(re.sub(r"^(\./.+/)\1", r"\1", path))


def compare_lines(result):
    """For each address, whether its inline chain has the same files and lines in both tools."""
    chains, chain = collections.defaultdict(dict), []
    for module, address, file, line, inlined in rows(result, """
            SELECT module_id, address, file, line, inlined FROM stacks ORDER BY stack_id, depth"""):
        chain += [(os.path.normpath(file), int(line))] if int(line or 0) else []
        if inlined == "0":
            chains[module][int(address or 0)], chain = chain, []
    for module, code, symbols in rows(result, "SELECT module_id, code_path, symbols_path "
                                              "FROM resolutions WHERE detail = 'lines'"):
        addresses = link_addresses(code, chains[module])
        answers = output("llvm-symbolizer", f"--obj={symbols}", "--output-style=JSON",
                         input="".join(f"{address:#x}\n" for address in addresses))
        for ours, answer in zip(chains[module].values(), answers.splitlines(), strict=True):
            yield ours == [(source_path(frame["FileName"]), frame["Line"])
                           for frame in json.loads(answer)["Symbol"] if frame["Line"]]


def run(bench):
    compare_stacks(bench)
    if not shutil.which("llvm-symbolizer"):
        bench.row("Files and lines", "skipped: llvm-symbolizer is not installed", "", "")
        return
    verdicts = [*compare_lines(bench.result("dwarf")), *compare_lines(bench.result("fp-small"))]
    bench.row("Files and lines of the inline chains at each address", f"{sum(verdicts):,} equal",
              f"`llvm-symbolizer`: {len(verdicts):,}", f"{sum(verdicts) / len(verdicts):.2%}",
              "all", all(verdicts))
