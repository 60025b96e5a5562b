"""Times launches on a GPU: by themselves, under the filter, and under racecheck."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from tests.e2e import preload
from tests.e2e.harness import UNRACE, Word, run

SOURCE = Path(__file__).with_suffix(".cu")
LEAST_GAIN = 30


def milliseconds(*words: Word, env: Mapping[str, str] | None = None) -> dict[str, float]:
    done = run(words, env=env)
    done.check_returncode()
    rows = [line.split() for line in done.stdout.splitlines() if not line.startswith("=")]
    return {name: float(time) for name, time in rows}


def main(scratch: Path) -> int:
    asked = run(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]).stdout
    architecture = asked.split()[0].replace(".", "")
    plain, unoptimised = scratch / "plain", scratch / "unoptimised"
    run(["nvcc", "-arch=native", "-lineinfo", "-o", plain, SOURCE]).check_returncode()
    preload.build(SOURCE, unoptimised, architecture=architecture)
    shadow = scratch / "run" / "shadow.cu"
    shadow.parent.mkdir()
    shadow.write_bytes(UNRACE.with_name("shadow_source.cu").read_bytes())
    filtering = {
        "LD_PRELOAD": str(UNRACE.with_name("libunrace-probe.so")),
        "UNRACE_PROBE_REPORT": str(scratch / "report"),
        "UNRACE_PROBE_FILTER": str(shadow),
        "UNRACE_PROBE_ARCHITECTURE": architecture,
    }
    native = milliseconds(plain)
    filtered = milliseconds(unoptimised, env=filtering)
    checked = milliseconds("compute-sanitizer", "--tool", "racecheck", plain)
    print(f"{'ms':10} {'native':>8} {'filter':>8} {'racecheck':>10} {'gain':>6}")
    gains = {name: checked[name] / filtered[name] for name in native}
    for name, gain in gains.items():
        print(
            f"{name:10} {native[name]:8.2f} {filtered[name]:8.2f} {checked[name]:10.0f} {gain:6.0f}"
        )
    # A launch that was not watched would be as fast as a native one.
    return min(gains.values()) < LEAST_GAIN or any(filtered[n] < 2 * native[n] for n in native)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
