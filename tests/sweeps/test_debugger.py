"""Each of the debugger's commands, and each way in which it stops."""

import re

from tests.e2e import test_screen
from tests.e2e.harness import DEMOS, ROOT, SUCCESS, TROUBLE, UnraceTest, Word

PROGRAM = ROOT / "tests" / "programs" / "debugged.cu"
STATEMENTS = PROGRAM.with_name("statements.cu")
LINES = {
    found[1]: number
    for program in (PROGRAM, STATEMENTS)
    for number, line in enumerate(program.read_text().splitlines(), 1)
    if (found := re.search(r"// (\w+)$", line))
}

WAITING = """__device__ volatile int flag;
__global__ void pass(int *out)
{
    int got = __shfl_xor_sync(~0u, threadIdx.x, 1);
    __syncthreads();
    while (blockIdx.x == 0 && !flag) {}
    flag = 1;
    while (out[0] == 0 && flag) {}
}
"""


class Commands(UnraceTest):
    def session(self, script: str, *words: Word, status: int = SUCCESS) -> None:
        """Each line is a command, and after each "|" something that it must say, in order."""
        rows = [row.strip().format(**LINES).split(" | ") for row in script.strip().splitlines()]
        self.write("script", "\n".join(row[0] for row in rows))
        done = self.unrace("--batch", "--device=cpu", "-x", "script", *words, status=status)
        said = rest = re.sub(" +", " ", done.stdout + done.stderr)
        for command, *answers in rows:
            for answer in answers:
                self.assertIn(answer, rest, f"after {command}:\n{said}")
                rest = rest[rest.index(answer) + len(answer) :]

    def test_templates_structs_calls_and_launches(self) -> None:
        self.session(
            """
            b twice if value == 4 | Breakpoint 1 in twice
            r | Launch 1: shade<<<2, (4,2)>>> | thread (3,0) of block 0 (with 1 other), in twice
            n | debugged.cu:{doubled}
            bt | #0 twice at | #1 shade at | :{lap}
            up | #1 thread (3,0)
            info locals | tile = {{{{<unset> | x = 3 | side = RIGHT, flags = 5}} | sum = 6 | lap = 1
            p point.norm() * SQUARE(WIDTH) + sizeof(T) | = 148
            table sum | min 0 | max 6 | (0,0): 0 2 4 6
            down | :{doubled}
            finish | :{loop}
            info threads | (0,0)-(2,0), (0,1)-(3,1) line | in twice | * thread (3,0) line {loop}
            delete 1
            watch sum | as thread (3,0) of block 0 sees it
            c | sum was 14 and is now 24
            delete
            b {store}
            c | (with 7 others)
            table x == y | true in 2 of 8 | (0,0): 1 · · · | (0,1): · 1 · ·
            p/x tile[1][1]@2 | = {{0xe, 0x17}}
            watch tile[1][1] | whichever thread
            reverse-continue | was <unset> and is now 14, by thread (1,1) of block 0 on line {fill}
            c | Breakpoint 3
            step | in operator()
            p column + y | = 2
            back | :{store}
            reverse-next 2 | __syncthreads();
            delete
            b {start} if launch == 7 && blockIdx.x == 1
            c | Launch 8 | of block 1
            block 0 | block 0 has ended
            """,
            PROGRAM,
            status=TROUBLE,
        )

    def test_marks_fit_every_kind_of_statement(self) -> None:
        self.session(
            """
            break {shadow} | :{shadow}
            break {bound}
            break {bottom}
            break {shifted}
            break {end}
            run
            info locals | pack = {{items = {{0.5, 2}}}} | CUBE = 8 | alias = 2 | half = 1.5 | j = 0
            print derived | {{{{id = 5}}, weight = 0.1, {{whole = 6, | mode = ON}}
            next
            print sum | = 0
            delete 1
            continue
            display first + blockDim.x | = 2
            continue | :{bottom}
            frame 2
            print n | = 3
            continue
            print y | = 101
            continue
            print y | = 102
            continue | first + blockDim.x = 11
            print blockDim | {{x = 1, y = 1, z = 1}}
            print sum | = 10410
            continue | 10410 | ended with status 0
            """,
            STATEMENTS,
        )

    def test_a_bad_access_and_a_late_block_of_a_large_grid(self) -> None:
        self.session(
            """
            run | Launch 10: count | out of bounds | Thread 5 of block 0 | :{stray}
            table total[lane - 1] | <bad access>
            reverse-continue | start of the launch
            c | out of bounds
            c | total 1 | ended with status 0
            set args 4
            run 10 | shade<<<1048576, (4,2)>>>
            block 1000000 | block 1000000
            next all 7 | :{lap}
            table sum | (0,1): 0 2 4 6
            print atomicAdd(out, 1.0f) | would change memory
            """,
            PROGRAM,
            "--",
            1,
            status=TROUBLE,
        )

    def test_an_assert_and_the_time_limit(self) -> None:
        self.session(
            """
            run | `fault != 2 || threadIdx.x != 6` failed | Thread 6 | :{assert}
            print lane | = 7
            set args 3
            run | time limit | Thread 7
            info threads | ended | * thread 7
            """,
            "--time-limit=3",
            PROGRAM,
            "--",
            2,
        )

    def test_a_thread_alone_waits_for_the_others(self) -> None:
        self.session(
            """
            run 1
            next | other threads have moved | :5
            print got | = 1
            info threads | threads 32-63 line 4
            next | other threads have moved | :6
            next | other threads have moved | :7
            print flag | = 1
            continue | Deadlock | :8
            """,
            "--launch=pass<<<2, 64>>>(int[1] = 0)",
            self.write("waiting.cu", WAITING),
        )

    def test_a_project_with_a_header(self) -> None:
        for name in ("word_hits.cu", "word_hits.h"):
            self.copy(DEMOS / name)
        build = "--build=nvcc -c word_hits.cu && nvcc word_hits.o -o hits"
        self.session(
            "run 1 | Launch 1\nnext 2\ninfo locals | = 0x", build, "--run=./hits", "word_hits.cu"
        )

    def test_the_replay_of_a_race_has_locals_and_only_accesses(self) -> None:
        self.session(
            "keep hottest max\nstep end | step 3 of 3 | A: reading= | B: reading= | Overwritten"
            "\nstep end | After | reading= | found no race",
            DEMOS / "hottest_sensor.cu",
        )


class Screen(test_screen.ScreenTest):
    def test_ctrl_c_stops_in_an_endless_loop(self) -> None:
        terminal = self.open(self.copy(PROGRAM).name, "--device=cpu", "--", 3)
        terminal.wait_for("simulating")
        terminal.press("Escape")
        terminal.wait_for("Cancelled")
        terminal.type("r")
        terminal.wait_for("launch 10")
        for keys in ("", "c"):
            terminal.type(keys)
            terminal.wait_for("Esc cancel")
            terminal.press("C-c")
            terminal.wait_gone("Esc cancel")
            terminal.wait_for("Interrupted.", "Thread 7 of block 0", "lane=")
