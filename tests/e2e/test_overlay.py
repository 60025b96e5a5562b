"""Whatever the user's commands do to files, they do on a layer, and nothing changes for real."""

import os
import shutil
import stat
import sys
import unittest
from pathlib import Path

from tests.e2e.harness import TROUBLE, UNRACE, Finished, UnraceTest, Word, run

OVERLAY = UNRACE.with_name("unrace-overlay")
CHURN = Path(__file__).with_name("churn.py")
CPU = ("--device", "cpu")
NOBODY = 65534

needs_mounts = unittest.skipUnless(
    run(["sh", "-c", "unshare -Urm mount -t tmpfs none /tmp"]).returncode == 0,
    "needs user namespaces, to mount a small disk",
)

STATIC = r"""
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
    char text[8] = "";
    return write(open("a", O_WRONLY), "new", 3) != 3 || rename("a", "out/b") != 0 ||
           read(open("out/b", O_RDONLY), text, 3) != 3 || puts(text) < 0;
}
"""

# It fails if it finds what an earlier run has saved.
SAVER = r"""
#include <cstdio>
#include <unistd.h>
__global__ void step(int *x) { x[threadIdx.x] = 1; }
int main(int count, char **paths) {
    int *x;
    cudaMalloc(&x, 256);
    step<<<1, 64>>>(x);
    if (access("saved", F_OK) == 0)
        return 1;
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "w");
        if (!file || fputs("new", file) < 0 || fclose(file) != 0)
            return 2;
    }
}
"""

MAKEFILE = "out/app: sim.cu\n\tnvcc -o out/app sim.cu\nclean:\n\trm -f out/*\n"


def state(folder: Path) -> dict[Path, object]:
    """Any change to a file or folder moves its change time."""
    found = {path: path.lstat() for path in (folder, *folder.rglob("*"))}
    return {
        path: (s.st_ino, s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_nlink)
        for path, s in found.items()
    }


class FilesTest(UnraceTest):
    def setUp(self) -> None:
        super().setUp()
        self.top = self.lay_out("top")
        self.here = self.top / "here"

    def lay_out(self, name: str) -> Path:
        for file in "a", "b", ".hidden/a", "dir/a", "dir/dir/b", "../disk/a", "../disk/dir/a":
            self.write(os.path.normpath(f"{name}/here/{file}"), f"old {file}\n")
        (self.scratch / name / "here/out").symlink_to("../disk")
        (self.scratch / name / "here/link").symlink_to("dir/a")
        return self.scratch / name


class Layers(FilesTest):
    layers = 0

    def on_layer(self, *words: Word, options: tuple[Word, ...] = (), status: int = 0) -> Finished:
        """Runs a command on a new layer, and as an ordinary user."""
        self.layers += 1
        self.layer = self.scratch / "scratch" / f"layer{self.layers}"
        self.layer.mkdir(parents=True)
        program = self.scratch / OVERLAY.name
        shutil.copy(OVERLAY, program)
        user: tuple[str, ...] = ()
        if os.getuid() == 0:
            self.command("chown", "-hR", f"{NOBODY}:{NOBODY}", self.scratch)
            user = ("setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups")
        before = state(self.top)
        places = (self.layer.parent, self.layer, self.here)
        done = self.command(*user, program, *options, "--", *places, *words, status=status)
        self.assertEqual(state(self.top), before)
        return done

    def shell(self, script: str, *options: Word) -> str:
        return self.on_layer("sh", "-ec", script, options=options).stdout

    def test_random_operations_have_the_results_of_real_ones(self) -> None:
        for seed in 0, 7, 13:
            words = (sys.executable, "-S", CHURN, seed, 400)
            expected = self.command(*words, cwd=self.lay_out(f"real{seed}") / "here").stdout
            layer = self.scratch / "scratch" / f"churn{seed}"
            layer.mkdir(parents=True)
            before = state(self.top)
            done = self.command(OVERLAY, "--", layer.parent, layer, self.here, *words)
            self.assertEqual(done.stdout.splitlines(), expected.splitlines(), f"seed {seed}")
            self.assertEqual(state(self.top), before)

    def test_the_usual_tools_see_their_own_changes(self) -> None:
        said = self.shell(
            """mkdir -p dir/1/2/3/4/5/6/7; seq -f dir/a-rather-long-name-%g 1000 | xargs touch; ls dir | wc -l
            sed -i s/old/new/ link out/a; cp -a dir copy; rm -r dir; mv ../disk ../moved
            tar cf - . | tar tf - | wc -l; cat link ../moved/a; ln -sfn ../moved out
            printf '#!/bin/sh\\ncat "$(dirname "$0")/../here/b"' >out/script; chmod +x out/script
            out/script; cd out/dir; /bin/pwd; readlink /proc/self/cwd; cd ../..; rm -rf ./*; ls -A"""
        )
        place = str(self.top / "moved/dir")
        expected = ["1003", "1018", "new dir/a", "new ../disk/a", "old b", place, place, ".hidden"]
        self.assertEqual(said.splitlines(), expected)

    def test_a_static_program_is_held_too(self) -> None:
        self.command("cc", "-static", "-o", self.here / "static", self.write("static.c", STATIC))
        self.assertEqual(self.on_layer("./static").stdout, "new\n")

    def test_huge_files_cost_nothing(self) -> None:
        for name in "moved", "replaced", "extended":
            os.truncate(
                self.write(f"top/disk/{name}", "x" * (1 << 20) * (name != "extended")), 100 << 30
            )
        said = self.shell("cd out; mv moved m; echo >replaced; echo >>extended; stat -c%s m r* e*")
        self.assertEqual(said.split(), [str(100 << 30), "1", str((100 << 30) + 1)])
        self.assertLess(sum(path.lstat().st_blocks for path in self.layer.rglob("*")), 500)

    def test_a_layer_goes_on_from_another_and_leaves_that_alone(self) -> None:
        self.shell("rm a; mv dir moved; mkdir made; echo built >made/app")
        first = self.layer
        for _ in range(2):
            said = self.shell("echo run >>made/app; cat made/* moved/a; ls", "--after", first)
            self.assertEqual(said, "built\nrun\nold dir/a\nb\nlink\nmade\nmoved\nout\n")

    def test_a_search_never_strays_into_the_layer(self) -> None:
        said = self.shell(f"cd {self.scratch}; touch new; ls; find scratch/ -maxdepth 3")
        self.assertEqual(said.split(), ["new", "top", OVERLAY.name, "scratch/", "scratch/layer1"])

    def test_pipes_and_permissions_are_real(self) -> None:
        os.mkfifo(self.here / "pipe")
        (self.here / "a").chmod(stat.S_IRUSR)
        said = self.shell("test -p pipe; ! (echo >a) 2>&1; echo out | cat /dev/stdin")
        self.assertRegex(said, "Permission denied\nout\n")

    def test_the_status_and_signals_are_the_commands(self) -> None:
        self.on_layer("sh", "-c", "sleep 1000 & kill -STOP $!; kill -CONT $!; exit 7", status=7)
        self.on_layer("sh", "-c", "kill -SEGV $$", status=128 + 11)
        late = "(while kill -0 $$; do :; done; echo late) 2>/dev/null &"
        self.assertEqual(self.shell(late, "--patient"), "late\n")

    @needs_mounts
    def test_another_disk_inside_the_folder(self) -> None:
        (self.scratch / "scratch/layer").mkdir(parents=True)
        script = """mount -t tmpfs none dir; cd dir; echo old >kept
            "$0" -- "$1" "$1/layer" "$PWD" sh -c 'echo new >>kept; mv kept ../a; cat ../a'; cat kept"""
        words = ("unshare", "-Urm", "sh", "-ec", script, OVERLAY, self.scratch / "scratch")
        self.assertEqual(self.command(*words, cwd=self.here).stdout, "old\nnew\nold\n")


class Checking(FilesTest):
    def test_a_project_and_its_commands_change_nothing(self) -> None:
        self.write("top/here/sim.cu", SAVER)
        self.write("top/here/Makefile", MAKEFILE)
        os.truncate(self.write("top/here/checkpoint", ""), 100 << 30)
        (self.top / "disk/dir").rename(self.top / "beside")
        self.write("top/disk/app", "the user's own")
        before = state(self.top)
        build = ("--build", "make clean && make", "--run", "out/app", "sim.cu")
        paths = ("saved", "checkpoint", "out/a", ".hidden/a", "../beside/a", self.here / "b")
        self.unrace("check", *CPU, *build, "--", *paths, cwd=self.here)
        self.assertEqual(state(self.top), before)

    def test_loose_files_and_their_checks_change_nothing(self) -> None:
        self.write("top/here/sim.cu", SAVER)
        before = state(self.top)
        checks = ("--test", "rm -r out/* sim.cu", "--reference", f"rm -r {self.top}/disk")
        words = ("--nvcc-flags=-Xlinker -Map=a", "sim.cu", "sim.cu", "--", "saved", "out/a", "link")
        self.unrace("compare", *CPU, *checks, *words, cwd=self.here)
        self.assertEqual(state(self.top), before)

    def test_where_nothing_can_be_traced_it_is_for_the_user_to_say(self) -> None:
        """A process has one tracer, so a layer around unrace makes such a system."""
        (self.scratch / "outer/layer").mkdir(parents=True)
        outer = (OVERLAY, "--", self.scratch / "outer", self.scratch / "outer/layer", self.here)
        words = (*outer, UNRACE, "check", *CPU, self.write("sim.cu", SAVER), "--", "saved")
        self.assertIn("UNRACE_NO_OVERLAY=1", self.command(*words, status=TROUBLE).stderr)
        off = {"UNRACE_NO_OVERLAY": "1"}
        self.command(*words, env=off)
        build = ("--build", "make clean", "--run", "true", self.scratch / "sim.cu")
        self.assertIn(
            "changing your files", self.unrace("check", *build, env=off, status=TROUBLE).stderr
        )

    def test_run_is_the_users_own_run(self) -> None:
        self.unrace("run", *CPU, self.write("sim.cu", SAVER), "--", "out/a", cwd=self.here)
        self.assertEqual((self.top / "disk/a").read_text(), "new")

    @needs_mounts
    def test_a_full_scratch_disk_says_so(self) -> None:
        self.write("top/here/sim.cu", SAVER)
        self.write("top/here/big", bytes(1) + b"x" * (12 << 20))
        script = 'mount -t tmpfs -o size=$0 none "$TMPDIR" && exec "$@"'
        appends = ("--build", "echo >>big", "--run", "true")
        for size, words in ("8k", ()), ("200k", ()), ("10m", appends):
            done = self.command(
                *("unshare", "-Urm", "sh", "-c", script, size, str(UNRACE), "check", *CPU, *words),
                "sim.cu",
                cwd=self.here,
                env={"TMPDIR": str(self.top / "disk")},
                status=TROUBLE,
            )
            self.assertIn(
                f"the disk of the scratch folder, in {self.top}/disk, is full", done.stderr
            )
