"""Runs fuzz targets, several at a time, and fails if any has a finding.

usage: python3 -m fuzz BUILD SECONDS JOBS TARGET...        (with tests/ on PYTHONPATH)
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from fuzz import fixtures, seeds

MAX_INPUT_BYTES = {"result_tables": 65536, "result_columns": 65536, "elf": 26000, "settings": 1024,
                   "perf_file": 12000, "perf_pipe": 12000, "symbol_lists": 2048}
# The entropic schedule, and a search for leaks after each input, would take most of the time.
OPTIONS = ("-timeout=30", "-rss_limit_mb=2500", "-entropic=0", "-detect_leaks=0")
MEMORY_FOLDER = "/dev/shm"


def last_number(pattern, text):
    return int((re.findall(pattern, text) or [0])[-1])


def run_target(build, seconds, target):
    """Returns a line about the run, and whether it passed."""
    corpus, findings, log = (build / part / target for part in ("corpus", "findings", "logs"))
    for folder in (corpus, findings, log.parent):
        folder.mkdir(parents=True, exist_ok=True)
    program, place = build / "fuzzers" / target, os.access(MEMORY_FOLDER, os.W_OK)
    with tempfile.TemporaryDirectory(dir=MEMORY_FOLDER if place else None) as scratch, \
            log.open("w") as output:
        status = subprocess.call(
            [program, corpus, build / "seeds" / target, *OPTIONS, f"-max_total_time={seconds}",
             f"-max_len={MAX_INPUT_BYTES.get(target, 4096)}", "-len_control=0", "-close_fd_mask=3",
             "-print_final_stats=1", f"-artifact_prefix={findings}/"], stderr=output,
            env={**os.environ, "TMPDIR": scratch, "FUZZ_FIXTURES": str(build / "fixtures")})
    text = log.read_text(errors="replace")
    inputs, edges = last_number(r"executed_units: (\d+)", text), last_number(r"cov: (\d+)", text)
    line = f"{'FAIL' if status else 'ok  '} {target} ({inputs:,} inputs, {edges:,} edges)"
    if status:
        line += f"\n  see {log}"
    for finding in re.findall(r"Test unit written to (.+)", text):
        line += f"\n  repeat with: FUZZ_FIXTURES={build}/fixtures {program} {finding}"
    return line, not status


def main(build, seconds, jobs, *targets):
    build = Path(build).resolve()
    if int(seconds) < 1:
        sys.exit("FUZZ_SECONDS has to be at least 1")
    shutil.rmtree(build / "seeds", ignore_errors=True)
    fixtures.build(build)
    passed = True
    with ProcessPoolExecutor(int(jobs)) as pool:
        for job in [pool.submit(seeds.gather, build / "seeds", module)
                    for module, fed in seeds.MODULES.items() if set(fed) & set(targets)]:
            job.result()
        for job in [pool.submit(run_target, build, seconds, target) for target in targets]:
            line, is_ok = job.result()
            passed &= is_ok
            print(line, flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
