"""A private sshd and a private one-node Slurm, which listen on the loopback address alone.

Each lives in one test's scratch folder, runs as the current user, and stops with the test.
"""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

from tests.e2e.harness import Word, run
from tests.e2e.programs import RunTest, wait_until

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def daemon(name: str) -> str:
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    assert path, f"{name} is missing: run `make test-remote`"
    return path


class ServerTest(RunTest):
    """`env` makes ssh and srun use the servers. Jobs keep their scratch folders in `far`."""

    def setUp(self) -> None:
        super().setUp()
        self.far = self.scratch / "far"
        self.far.mkdir()
        self.env: dict[str, str] = {}

    def serve(self, name: str, *words: Word) -> None:
        with open(self.scratch / f"{name}.log", "wb") as log:
            server = subprocess.Popen(
                [daemon(name), *map(str, words)],
                env={**os.environ, **self.env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)

    def configure_ssh(self, port: int) -> None:
        """The host "cluster" is then that port. ssh's process ids go to the file ssh.pids."""
        home = self.scratch
        config = self.write(
            "ssh_config",
            f"Host *\nHostName {LOOPBACK}\nPort {port}\nIdentityFile {home}/user_key\n"
            f"IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {home}/known_hosts\n"
            "StrictHostKeyChecking accept-new\nLogLevel ERROR\n",
        )
        wrapper = f'echo $$ >>{home}/ssh.pids\nexec {shutil.which("ssh")} -F {config} "$@"\n'
        self.write("bin/ssh", "#!/bin/sh\n" + wrapper).chmod(0o755)
        self.env["PATH"] = f"{home}/bin:{os.environ['PATH']}"

    def start_sshd(self) -> None:
        home, port = self.scratch, free_port()
        for key in "host_key", "user_key":
            self.command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
        passed = {"TMPDIR": self.far, "PATH": os.environ["PATH"], **self.env}
        settings = " ".join(f'"{name}={value}"' for name, value in passed.items())
        config = self.write(
            "sshd_config",
            f"ListenAddress {LOOPBACK}:{port}\nHostKey {home}/host_key\nPidFile none\n"
            f"AuthorizedKeysFile {home}/user_key.pub\nStrictModes no\nUsePAM no\n"
            f"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv {settings}\n",
        )
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self.serve("sshd", "-D", "-e", "-f", config)
        self.configure_ssh(port)
        wait_until(lambda: run(["ssh", "cluster", "true"], env=self.env).returncode == 0, "sshd")

    def start_slurm(self) -> None:
        home, user = self.scratch, getpass.getuser()
        host = socket.gethostname().partition(".")[0]
        self.write("munge.key", os.urandom(128)).chmod(0o600)
        files = (f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed", "log"))
        self.serve("munged", "--foreground", "--force", f"--socket={home}/munge", *files)
        wait_until((home / "munge").exists, "munged listens")
        config = self.write(
            "slurm.conf",
            f"ClusterName=test\nSlurmctldHost={host}({LOOPBACK})\n"
            f"SlurmctldPort={free_port()}\nSlurmdPort={free_port()}\n"
            "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny\n"
            f"SlurmUser={user}\nSlurmdUser={user}\nAuthInfo=socket={home}/munge\n"
            f"StateSaveLocation={home}/state\nSlurmdSpoolDir={home}/spool\n"
            f"SlurmctldPidFile={home}/slurmctld.pid\nSlurmdPidFile={home}/slurmd.pid\n"
            "ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\n"
            "MailProg=/bin/true\nSlurmdParameters=config_overrides\nReturnToService=2\n"
            f"NodeName=node NodeHostname={host} NodeAddr={LOOPBACK} CPUs=1\n"
            "PartitionName=all Nodes=node Default=YES State=UP\n",
        )
        for folder in "state", "spool":
            (home / folder).mkdir()
        self.env["SLURM_CONF"] = str(config)
        self.serve("slurmctld", "-D")
        self.serve("slurmd", "-D", "-N", "node")
        wait_until(lambda: self.slurm("sinfo", "-h", "-o", "%t") == "idle", "the node is idle")
        self.addCleanup(wait_until, lambda: not self.queue(), "the queue is empty")
        self.addCleanup(self.slurm, "scancel", "--user", user)

    def slurm(self, *words: str) -> str:
        return run(words, self.scratch, self.env).stdout.strip()

    def queue(self) -> list[str]:
        """The states of the jobs, sorted: "PD" is pending and "R" running."""
        return sorted(self.slurm("squeue", "-h", "-o", "%t").split())
