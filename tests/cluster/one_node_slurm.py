"""A throw-away Slurm on loopback, run as the current user."""

import os
import pwd
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

NODE = "test-node"
# Slurm hands out any device file as a GPU.
STAND_IN_GPUS = ["/dev/zero", "/dev/full"]
LOOPBACK_IN_PROC = "0100007F"


def wait_until(condition, what):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


class Slurm:
    def __init__(self, folder):
        # Inherited settings could lead to a real cluster.
        foreign = ("SLURM", "SBATCH_", "SINFO_", "SQUEUE_", "SCONTROL_", "SCANCEL_")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        self.env["SLURM_CONF"] = str(folder / "slurm.conf")
        self.env |= loopback_host_env(folder)

    def __call__(self, *command):
        return subprocess.run(command, env=self.env, stdout=subprocess.PIPE, text=True, check=True, timeout=60).stdout

    def wait_for_empty_queue(self):
        wait_until(lambda: not self("squeue", "--noheader"), "the queue to empty")

    def jobs(self, number):
        """The fields of a job, or of each task of an array."""
        lines = self("scontrol", "--oneliner", "show", "job", number).splitlines()
        return [dict(field.split("=", 1) for field in line.split() if "=" in field) for line in lines]


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]


def listening_addresses(port):
    tables = [path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()]
    return {row[1].split(":")[0] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"}


def write_settings(folder, ports, has_gpus):
    user = pwd.getpwuid(os.geteuid()).pw_name
    settings = {
        "ClusterName": "render",
        "SlurmctldHost": f"{NODE}(127.0.0.1)",
        "SlurmctldPort": ports[0],
        "SlurmdPort": ports[1],
        "CommunicationParameters": "NoInAddrAny,NoCtldInAddrAny",
        "SlurmUser": user,
        "SlurmdUser": user,
        # A requeued task waits for its old credential to expire.
        "AuthInfo": f"socket={folder}/munge.socket,cred_expire=10",
        "StateSaveLocation": folder,
        "SlurmdSpoolDir": folder / "spool",
        "SlurmctldPidFile": folder / "slurmctld.pid",
        "SlurmdPidFile": folder / "slurmd.pid",
        "MailProg": "/bin/true",
        "ProctrackType": "proctrack/pgid",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1",
        "SlurmdParameters": "config_overrides",
        "GresTypes": "gpu",
        "NodeName": f"{NODE} NodeAddr=127.0.0.1 CPUs=2" + (f" Gres=gpu:{len(STAND_IN_GPUS)}" if has_gpus else ""),
        "PartitionName": f"main Nodes={NODE} Default=YES",
    }
    (folder / "slurm.conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    (folder / "gres.conf").write_text("".join(f"Name=gpu File={path}\n" for path in STAND_IN_GPUS if has_gpus))
    (folder / "spool").mkdir()


def loopback_host_env(folder):
    """Slurm binds to the address of the host's name, so it is shown a name of its own, which means loopback."""
    (folder / "hosts").write_text(f"127.0.0.1 {NODE}\n")
    env = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTNAME": NODE, "NSS_WRAPPER_HOSTS": str(folder / "hosts")}
    probe = f"import socket as s; assert s.gethostname() == {NODE!r} and s.gethostbyname({NODE!r}) == '127.0.0.1'"
    subprocess.run([sys.executable, "-c", probe], env=os.environ | env, check=True)
    return env


@contextmanager
def daemon(command, env):
    """What it logs, pytest shows after a failure."""
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            finally:
                process.kill()


@contextmanager
def running_slurm(has_gpus):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="render-slurm-")))
        slurm, ports = Slurm(folder), free_ports()
        write_settings(folder, ports, has_gpus)
        daemons = []

        def start(command, is_ready):
            daemons.append(stack.enter_context(daemon(command, slurm.env)))
            wait_until(lambda: any(each.poll() is not None for each in daemons) or is_ready(), command[0])
            assert all(each.poll() is None for each in daemons), "a daemon has ended"

        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munge_socket = folder / "munge.socket"
        # --force lets the socket lie in a folder that other users cannot enter.
        start(["munged", "--foreground", "--force", f"--socket={munge_socket}", *files], munge_socket.exists)
        start(["slurmctld", "-D"], lambda: listening_addresses(ports[0]))
        start(["slurmd", "-D"], lambda: slurm("sinfo", "--noheader", "--format=%T").strip() == "idle")
        assert [listening_addresses(port) for port in ports] == [{LOOPBACK_IN_PROC}] * 2
        try:
            yield slurm
        finally:
            slurm("scancel", "--partition=main")
            slurm.wait_for_empty_queue()
