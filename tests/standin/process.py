"""One run of gpuvet: bounded in time, watched for processes left behind, and its outcome."""

import contextlib
import ctypes
import functools
import json
import os
import signal
import subprocess
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

POLL_S = 0.02
DYING_S = 5  # how long a process that has been killed may take to go, on a busy machine
PTRACE_CONT, PTRACE_SEIZE, PTRACE_O_TRACEEXIT = 7, 0x4206, 0x40


def wait_until(condition, within_s):
    """Returns whether the condition came true in time."""
    deadline = time.monotonic() + within_s
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_S)
    return True


@contextlib.contextmanager
def unkillable(pids):
    """A process that is killed meanwhile keeps its files and is not reaped. Any other signal stops it."""
    ptrace = ctypes.CDLL(None, use_errno=True).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4
    held = [pid for pid in pids if ptrace(PTRACE_SEIZE, pid, 0, PTRACE_O_TRACEEXIT) == 0]
    try:
        assert held == list(pids), os.strerror(ctypes.get_errno())
        yield
    finally:
        for pid in held:
            os.kill(pid, signal.SIGKILL)
            while os.WIFSTOPPED(os.waitpid(pid, 0)[1]):
                ptrace(PTRACE_CONT, pid, 0, 0)


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    seconds: float

    @functools.cached_property
    def doc(self):
        """The result document that --json printed."""
        assert self.stdout.startswith("{"), f"no document; exit status {self.status}\n{self.stderr}"
        return json.loads(self.stdout)

    def select(self, section, **wanted):
        """The entries of a section with these values: select("results", gpu=0, probe="mem.copy")."""
        entries = self.doc.get(section, [])
        return [entry for entry in entries if all(entry.get(key) == value for key, value in wanted.items())]

    def one(self, section, **wanted):
        found = self.select(section, **wanted)
        assert len(found) == 1, f"{len(found)} of {section} have {wanted}: {found or self.doc.get(section)}"
        return found[0]

    @property
    def verdicts(self):
        """Each GPU's verdict, by its index."""
        return {gpu["index"]: gpu["verdict"] for gpu in self.doc["gpus"]}


class Process:
    def __init__(self, argv, folder, environment, **options):
        # Every descendant inherits the mark, whatever becomes of its parent, group or session.
        mark = uuid.uuid4().hex
        self.mark = f"STANDIN_RUN={mark}".encode()
        # Files, not pipes: a process left behind would hold a pipe open.
        self.outputs = {name: tempfile.TemporaryFile() for name in ("stdout", "stderr")}  # noqa: SIM115
        options = {"stdin": subprocess.DEVNULL, "cwd": folder, **self.outputs, **options}
        self.started_s = time.monotonic()
        self.popen = subprocess.Popen(
            argv, env={**environment, "STANDIN_RUN": mark}, start_new_session=True, **options
        )

    def read(self, stream):
        """What has been written to "stdout" or "stderr" so far."""
        file = self.outputs[stream].fileno()
        return os.pread(file, os.fstat(file).st_size, 0).decode()

    def living(self):
        """The ids of this run's processes."""
        found = []
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self.mark in (path / "environ").read_bytes():
                    found.append(int(path.name))
        return found

    def signal(self, number):
        """Signals gpuvet's first process alone, as kill does."""
        self.popen.send_signal(number)

    def interrupt(self):
        """Signals the whole process group, as Ctrl-C does."""
        os.killpg(self.popen.pid, signal.SIGINT)

    def kill(self):
        for pid in self.living():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.popen.kill()
        self.popen.wait()

    def finish(self, within_s=120):
        try:
            ended = wait_until(lambda: self.popen.poll() is not None, within_s)
            seconds = time.monotonic() - self.started_s
            assert ended, f"still running after {within_s} s:\n{self.read('stderr')}"
            assert wait_until(lambda: not self.living(), DYING_S), f"processes left behind: {self.living()}"
        finally:
            self.kill()
        stderr = self.read("stderr")
        assert "\nstand-in: " not in f"\n{stderr}", stderr
        return Outcome(self.popen.returncode, self.read("stdout"), stderr, seconds)
