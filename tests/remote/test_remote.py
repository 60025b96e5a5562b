"""--remote and --launcher, against real servers. With no GPU there, the simulator is what goes."""

import os
import signal
import socket

from tests.e2e.harness import CASES, RACES, TROUBLE
from tests.e2e.programs import MAKE, MOODY, wait_until
from tests.remote.servers import LOOPBACK, ServerTest

REMOTE = ("--remote", "cluster")
CPU = ("--device", "cpu")


class Ssh(ServerTest):
    def test_a_make_project_is_repaired(self) -> None:
        self.start_sshd()
        project = self.copy_project()
        build = ("--build", 'test -n "$SSH_CONNECTION" && make', *MAKE[2:])
        done = self.unrace("fix", *REMOTE, *build, "src/main.cu", cwd=project, env=self.env)
        self.assertIn("+++ b/include/tally.cuh", done.stdout)
        wait_until(lambda: not any(self.far.iterdir()), "nothing is left there")

    def test_names_and_arguments_stay_data(self) -> None:
        self.start_sshd()
        odd = f"a 'b' \"c\" $(touch {self.scratch.name})`false`;\\é*"
        program = self.write(f"{odd}/{odd}.cu", MOODY)
        self.write(f"{odd}/data", "file;")
        words = ("--input", self.write("in", "input"), "--", "echo", f"{odd}/data", "\n!")
        done = self.unrace("run", *REMOTE, *CPU, program, *words, env=self.env)
        self.assertEqual(done.stdout, f"[{odd}/data][\n!]file;input")

    def test_cancelling_stops_the_program_there(self) -> None:
        self.start_sshd()
        process = self.start_hanging(*REMOTE, *CPU, env=self.env)
        self.assertTrue(any(self.far.iterdir()))
        process.send_signal(signal.SIGINT)
        self.assert_nothing_is_left(self.far)

    def test_a_dropped_connection_is_named(self) -> None:
        self.start_sshd()
        process = self.start_hanging(*REMOTE, *CPU, env=self.env)
        os.kill(int((self.scratch / "ssh.pids").read_text().split()[-1]), signal.SIGKILL)
        self.assertIn("lost the connection to cluster", process.communicate()[0])
        self.assertEqual(process.returncode, TROUBLE)
        self.assert_nothing_is_left(self.far)

    def test_an_unreachable_host(self) -> None:
        with socket.socket() as deaf:
            deaf.bind((LOOPBACK, 0))
            self.configure_ssh(deaf.getsockname()[1])
            program = CASES / "peak_reading.cu"
            done = self.unrace("check", *REMOTE, program, env=self.env, status=TROUBLE)
        self.assertRegex(done.stderr, "cannot run a job on cluster: .*Connection refused")


class Slurm(ServerTest):
    def launcher(self) -> tuple[str, str]:
        return ("--launcher", f"srun env TMPDIR={self.far}")

    def test_a_class_is_checked(self) -> None:
        self.start_slurm()
        programs = [self.copy_case(name) for name in ("peak_reading", "take_turns")]
        programs.append(self.write("broken.cu", "oops"))
        words = ("check", "-j3", *self.launcher(), *CPU)
        rows = self.unrace(*words, *programs, env=self.env, status=RACES).stdout
        self.assertRegex(rows, "peak_reading.cu .*peak")
        self.assertRegex(rows, "take_turns.cu .*(clean|no race)")
        self.assertRegex(rows, "broken.cu .*compile")
        self.assertEqual(self.slurm("scontrol", "-o", "show", "job").count("JobId="), 3)

    def test_waiting_is_shown_and_cancelling_cancels(self) -> None:
        self.start_slurm()
        self.start_sshd()
        running = self.start_hanging(*self.launcher(), *CPU, env=self.env)
        for route in (), REMOTE:
            words = ("check", "-v", *route, *self.launcher(), *CPU, "moody.cu")
            waiting = self.start(*words, env=self.env)
            assert waiting.stdout
            self.assertTrue(any("queued and waiting" in line for line in waiting.stdout))
            self.assertEqual(self.queue(), ["PD", "R"])
            waiting.send_signal(signal.SIGINT)
            wait_until(lambda: self.queue() == ["R"], "the waiting job is withdrawn")
        running.send_signal(signal.SIGINT)
        wait_until(lambda: not self.queue(), "the running job is cancelled")
        self.assert_nothing_is_left(self.far)

    def test_a_refused_job(self) -> None:
        self.start_slurm()
        words = ("check", "--launcher", "srun -p nowhere", CASES / "peak_reading.cu")
        done = self.unrace(*words, env=self.env, status=TROUBLE)
        self.assertRegex(done.stderr, "cannot run a job through srun: .*invalid partition")
