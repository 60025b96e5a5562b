"""Runs unrace on the programs of tests/filter, which the simulator cannot run whole.

With no GPU, the simulator stands in for one: it runs the rewritten kernels, and checks nothing.
"""

import json
import os
from typing import Any

from tests.e2e.harness import ROOT, Finished, UnraceTest, Word, has_gpu
from tests.e2e.preload import LIBRARY

PROGRAMS = ROOT / "tests" / "filter"

GPU = 'case "$*" in *compute_cap*) echo 8.0 ;; *) echo Stand-in ;; esac'
RACECHECK = r"""while [ $# -gt 0 ] && [ "$1" != --log-file ]; do shift; done
[ $# = 0 ] || printf '========= %s\n' COMPUTE-SANITIZER \
    'RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)' >"$2"
"""
# A build that nothing will run is of an empty file.
BUILD = """case $NVCC_APPEND_FLAGS in {needed}) nvcc -arch=compute_80 --no-compress -o a {name} ;;
*) nvcc -arch=compute_80 -cuda -x cu -o a /dev/null ;; esac"""


class Filtering(UnraceTest):
    def filter(self, verb: str, name: str, *words: Word, status: int | None) -> Finished:
        program = self.copy(PROGRAMS / name)
        if has_gpu():
            return self.unrace(verb, program, *words, status=status)
        self.write("bin/nvidia-smi", f"#!/bin/sh\n{GPU}\n").chmod(0o755)
        self.write("bin/compute-sanitizer", f"#!/bin/sh\n{RACECHECK}").chmod(0o755)
        env = {"PATH": f"{self.scratch}/bin:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "0"}
        run = f'UNRACE_SIM_KERNELS=none LD_PRELOAD="$LD_PRELOAD {LIBRARY}" ./a'
        needed = "*-O0*" if verb == "check" else "*-lineinfo*"
        options = ("--build", BUILD.format(needed=needed, name=name), "--run", run)
        return self.unrace(verb, *options, program, *words, env=env, status=status)

    def report(self, name: str, *words: Word, status: int) -> Any:
        return json.loads(self.filter("check", name, "--format=json", *words, status=status).stdout)
