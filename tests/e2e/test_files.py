"""Files as people save them, and nothing lost or left behind whatever happens."""

import os
import re
import signal
import subprocess

from tests.e2e.harness import CASES, LOGS, PATIENCE, RACES, TROUBLE, UNRACE, UnraceTest
from tests.e2e.programs import programs_given, wait_until

CPU = ("--device", "cpu")
PEAK = (CASES / "peak_reading.cu").read_bytes()
GRADIENT = (CASES / "image_gradient.cu").read_bytes()
SHIFT_JIS = "// 最大値の表示\n".encode("shift_jis")
STAMP = b"2025-03-04T10:11:12.1234567Z "
NO_BREAK = "\u00a0".encode()

# Of all the pairs of accesses to s that might collide, only those with the first store do.
BUTTERFLY = """__global__ void k(int *data) {
    __shared__ int s[64];
    int t = threadIdx.x;
    s[t] = data[t];
    for (int half = 1; half < 64; half *= 2) {
        if (t < 32) {
            int low = t % half + t / half * 2 * half;
            int a = s[low], b = s[low + half];
            s[low] = a + b;
            s[low + half] = a - b;
        }
        __syncthreads();
    }
    data[t] = s[t];
}
"""

# It forks a child that leaves the session; both then wait for ever.
FORKING = """#include <unistd.h>
int main() {
    if (fork() == 0)
        setsid();
    pause();
}
"""


def windows(text: bytes) -> bytes:
    return b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")


class AsSaved(UnraceTest):
    def summary(self, source: bytes, log: bytes, status: int = RACES) -> list[object]:
        words = ("--log", self.write("log.txt", log), self.write("peak_reading.cu", source))
        return [
            (found["variable"], found["kind"], [(a["line"], a["text"]) for a in found["accesses"]])
            for found in self.findings(*words, status=status)
        ]

    def test_the_findings_are_the_same(self) -> None:
        log = (LOGS / "peak_reading.txt").read_bytes()
        lines = log.splitlines(keepends=True)
        forms = {
            "Windows": (windows(PEAK), windows(log)),
            "tabs and no last newline; cut off": (
                PEAK.replace(b"    ", b"\t").rstrip(),
                log[: log.index(b"RACECHECK SUMMARY")],
            ),
            "Shift-JIS; coloured, from CI": (
                SHIFT_JIS + PEAK.split(b"\n", 1)[1],
                b"".join(STAMP + b"\033[31m" + line[:-1] + b"\033[0m\n" for line in lines),
            ),
            "another machine's, from a web page": (
                PEAK,
                log.replace(b" in peak_", b" in /home/ci/my work/peak_").replace(b" ", NO_BREAK),
            ),
        }
        for name, (source, report) in forms.items():
            with self.subTest(name):
                self.assertEqual(
                    self.summary(source, report), [("peak", "competing writes", [(11, "peak")])]
                )
        self.assertEqual(self.summary(PEAK, lines[0], TROUBLE), [])

    def test_a_repair_keeps_every_other_byte_the_mode_and_the_link(self) -> None:
        body = GRADIENT.replace(b"    ", b"\t").rstrip()
        before = windows(b"// caf\xe9\n" + SHIFT_JIS + body)
        target = self.write('it\'s "é" $(touch ran)/-a `touch ran`;.cu', before)
        target.chmod(0o640)
        link = self.scratch / "-link.cu"
        link.symlink_to(target)
        diff = self.unrace("fix", *CPU, "--write", "./-link.cu").stdout
        after = target.read_bytes()
        added = [line for line in after.splitlines(True) if line not in before.splitlines(True)]
        self.assertRegex(b"".join(added), rb"\A(\t[^\r\n]*\r\n)+\Z")
        self.assertEqual(after.replace(b"".join(added), b""), before)
        self.assertEqual((link.is_symlink(), target.stat().st_mode & 0o777), (True, 0o640))
        self.assertEqual(len(list(self.scratch.rglob("*"))), 3)
        self.command("git", "apply", "--reverse", stdin=diff)
        self.assertEqual(target.read_bytes(), before)

    def test_a_whole_kernel_on_one_line_gets_the_same_repair(self) -> None:
        launch = ("--launch", "k<<<1, 64>>>(int[64])")
        repairs = []
        for line_end in "\n", " ":
            source = self.write("a.cu", BUTTERFLY.replace("\n", line_end))
            said = self.unrace("fix", *CPU, *launch, "--write", source).stderr
            self.assertIn("data race on `s` in k: hand-over between threads", said)
            repairs.append(re.sub(r"/\*.*?\*/|//.*", "", source.read_text()).split())
        self.assertEqual(repairs[0], repairs[1])
        self.assertEqual(repairs[0].count("__syncthreads();"), 2)

    def test_control_characters_never_reach_the_terminal(self) -> None:
        text = PEAK.replace(b"peak = mine;", b"peak = mine; // \033]0;owned\a \xc2\x9b")
        source = self.write("\033[2J\n/peak_reading.cu", text)
        for words in ["check"], ["check", "--format=json"], ["--batch", "-ex=list", "-ex=info"]:
            said = self.unrace(*words, "--log", LOGS / "peak_reading.txt", source, status=None)
            self.assertIn("peak", said.stdout)
            self.assertNotRegex(said.stdout + said.stderr, "[\033\a\x9b]")
        self.assertIn("^[[2J^J/peak_reading.cu", said.stdout)
        self.assertIn("// ^[]0;owned^G <U+009B>", said.stdout)


class NothingLost(UnraceTest):
    def test_a_file_edited_meanwhile_is_not_overwritten(self) -> None:
        source = self.write("a.cu", GRADIENT)
        os.mkfifo(self.scratch / "gate")
        editor = subprocess.Popen(["sh", "-c", "exec 3>gate; echo // mine >a.cu"], cwd=self.scratch)
        self.addCleanup(editor.wait)
        self.addCleanup(editor.kill)
        done = self.unrace("fix", *CPU, "--test", "cat gate", "--write", source, status=TROUBLE)
        self.assertIn("a.cu has changed on disk", done.stderr)
        self.assertEqual(source.read_text(), "// mine\n")

    def test_a_full_disk_is_an_error(self) -> None:
        words = ("--log", LOGS / "take_turns.txt", CASES / "take_turns.cu")
        self.assertIn(
            "No space", self.unrace("fix", *words, "-o", "/dev/full", status=TROUBLE).stderr
        )
        done = self.command(
            "sh", "-c", '"$@" >/dev/full', "sh", UNRACE, "check", *words, status=TROUBLE
        )
        self.assertIn("standard output", done.stderr)

    def test_a_write_that_is_cut_short_leaves_the_old_file(self) -> None:
        old = self.write("out.cu", "precious")
        words = ("fix", "--log", LOGS / "take_turns.txt", CASES / "take_turns.cu", "-o", old)
        done = self.command("prlimit", "--fsize=1000", UNRACE, *words, status=TROUBLE)
        self.assertIn("out.cu", done.stderr)
        self.assertEqual((old.read_text(), os.listdir(self.scratch)), ("precious", ["out.cu"]))

    def test_no_signal_leaves_a_child_or_a_folder_or_disturbs_another_unrace(self) -> None:
        source = self.write("a.cu", FORKING)
        started = {}
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGKILL:
            folder = self.scratch / number.name
            folder.mkdir()
            words = [UNRACE, "check", *CPU, "--time-limit", str(PATIENCE), source, "--", folder]
            unrace = subprocess.Popen(
                ["env", "--default-signal", f"TMPDIR={folder}", *map(str, words)],
                stderr=subprocess.PIPE,
            )
            self.addCleanup(unrace.kill)
            started[number] = unrace, folder
        for number, (unrace, folder) in started.items():
            wait_until(
                lambda: len(programs_given(folder)) > 1 or unrace.poll() is not None, "it forks"
            )
            self.assertNotEqual(os.listdir(folder), [])
            unrace.send_signal(number)
            self.assertEqual((unrace.communicate()[1], unrace.returncode), (b"", -number))
            if number == signal.SIGKILL:
                wait_until(
                    lambda: not os.listdir(folder) and not programs_given(folder),
                    "all is gone",
                )
            self.assertEqual(os.listdir(folder), [])
            self.assertFalse(programs_given(folder))


class Limits(UnraceTest):
    def test_a_huge_source_is_refused_unread(self) -> None:
        source = self.write("a.cu", "")
        os.truncate(source, 17 << 20)
        self.assertIn("larger than 16 MB", self.unrace("check", source, status=TROUBLE).stderr)

    def test_a_huge_log_is_refused_unread(self) -> None:
        log = self.write("log.txt", "")
        os.truncate(log, 2 << 30)
        done = self.unrace("check", "--log", log, CASES / "take_turns.cu", status=TROUBLE)
        self.assertIn("1 GB", done.stderr)

    def test_an_endless_script_or_lesson_is_refused(self) -> None:
        self.write("a.cu", "")
        for words in ["--batch", "-x", "/dev/zero", "a.cu"], ["learn", "/dev/zero"]:
            self.assertIn("larger than 16 MB", self.unrace(*words, status=TROUBLE).stderr)

    def test_endless_output_is_no_verdict(self) -> None:
        source = self.write(
            "a.cu", '#include <cstdio>\nint main() { for (;;) printf("%999d", 1); }'
        )
        self.assertIn("64 MB", self.unrace("check", *CPU, source, status=TROUBLE).stderr)
