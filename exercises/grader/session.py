"""Take untrusted steps in worker processes, within limits, and carry on when one is killed.

The student's code has one worker and the checks have another, each in its own sandbox. The session
passes their lines to and fro, and takes a verdict only from the checks' worker.

A Jupyter kernel would not do: it needs sockets across the sandbox's wall, sends out all that a
cell prints, and gives no way to stop a cell on its CPU time or memory.
"""

import json
import os
import re
import signal
import sys
import time
import weakref
from contextlib import suppress
from itertools import cycle
from pathlib import Path
from subprocess import PIPE, STDOUT
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any

import psutil

from exercises.grader.release import source_notebook
from exercises.grader.sandbox import Rules, launch
from exercises.grader.sheets import Sheet
from exercises.grader.worker import TIME_IS_UP
from netlab.grading.checks import Verdict
from netlab.grading.link import LONGEST

MOST_PROCESSES = 32
WAITING = 3  # a step may take this many times its CPU limit by the clock
GRACE = 2  # seconds in which a worker may end a step itself, and so keep its variables
SETUP_SECONDS = 600
# In cells' limits, how long a notebook's cells may go on, and then its checks.
ALL_CELLS, ALL_CHECKS = 20, 30
PATIENCE, HURRY = 3, 10  # after three timeouts, a cell gets a tenth of the limit
VERDICTS = ("passed", "blank", "wrong", "error")
STOPS = {
    "timed out": "It ran for too long and was stopped. Does every loop end?",
    "out of memory": "It used too much memory and was stopped.",
    "asked for input": "It waited for typing, and nobody types during grading.",
    "too many processes": "It started too many processes and was stopped.",
    "crashed": "It ended the Python process.",
}


class Worker:
    """One process, in a scratch folder of its own. It ends with ``close()``, or when dropped."""

    def __init__(self, rules: Rules) -> None:
        scratch = TemporaryDirectory(prefix="netlab-", ignore_cleanup_errors=True)
        command, variables = launch(rules, Path(scratch.name))
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": STDOUT, "start_new_session": True}
        self.process = psutil.Popen(command, cwd=scratch.name, env=variables, **pipes)
        self.close = weakref.finalize(self, _end, self.process, scratch)

    def exchange(self, line: bytes) -> bytes:
        with suppress(OSError):
            self.process.stdin.write(line.rstrip() + b"\n")
            self.process.stdin.flush()
        return self.process.stdout.readline(LONGEST + 2)

    def usage(self) -> tuple[int, int, float]:
        """Count its processes, their memory and their CPU time."""
        family, memory, cpu = _family(self.process), 0, 0.0
        for process in family:
            with suppress(psutil.Error):
                # Pages that forked processes share must not be counted once for each.
                full = process.memory_full_info() if len(family) > 3 else process.memory_info()
                memory += getattr(full, "pss", full.rss)
                cpu += sum(process.cpu_times()[:4])
        return len(family), memory, cpu


class Session:
    """A notebook's run. After a fatal step, a new worker replays the steps that came before.

    Each limit that a step meets is added to ``notes``.
    """

    def __init__(self, rules: Rules, sheet: Sheet, notes: list[str]) -> None:
        self.rules, self.notes = rules, notes
        self.setup = _imports(sheet), source_notebook(sheet).metadata.netlab
        self.history: list[tuple[str, tuple[Any, ...], float]] = []
        self.started = time.monotonic()
        self.student, self.checker = self._prepared(), self._prepared(rules.idle)

    def take(self, action: str, *arguments: Any) -> Verdict:
        """Take a step. Time runs out for cells first, so that checks can still award points."""
        hurried = action == "cell" and self.notes.count("timed out") >= PATIENCE
        step = action, arguments, self.rules.seconds / (HURRY if hurried else 1)
        allowed = self.rules.seconds * (ALL_CELLS if action == "cell" else ALL_CHECKS)
        verdict = Verdict("timed out")
        while time.monotonic() - self.started < allowed:
            if not self.student.close.alive:
                self._replay()
                continue
            workers = [self.checker, self.student] if action == "check" else [self.student]
            verdict = self._run(workers, *step)
            if action != "check" and self.student.close.alive:
                self.history.append(step)
            if action == "check" and verdict.outcome in STOPS:  # it was left in mid-check
                self.checker.close()
                self.checker = self._prepared()
            break
        if verdict.outcome in STOPS:
            self.notes.append(verdict.outcome)
        return Verdict(verdict.outcome, STOPS.get(verdict.outcome, verdict.message))

    def close(self) -> None:
        """End the student's worker. The checks' has run none of their code, so it serves again."""
        self.student.close()
        self.rules.idle.append(self.checker)

    def _prepared(self, idle: list[Worker] | None = None) -> Worker:
        began = time.monotonic()
        try:
            worker = (idle or []).pop()
        except IndexError:
            worker = Worker(self.rules)
        if not (ready := self._run([worker], "prepare", self.setup, SETUP_SECONDS)):
            raise ValueError(f"The grader could not start: {ready.message or ready.outcome}")
        self.started += time.monotonic() - began  # the grader's time is not the student's
        return worker

    def _replay(self) -> None:
        """Start a new worker and retake the steps. If one is fatal this time, forget it."""
        self.student = self._prepared()
        for step in list(self.history):
            self._run([self.student], *step)
            if not self.student.close.alive:
                self.history.remove(step)
                return

    def _run(self, workers: list[Worker], action: str, arguments: Any, seconds: float) -> Verdict:
        """Have the first worker take a step. One that dies, or will not stop, is closed."""
        line, busy = json.dumps({"action": action, "arguments": arguments}).encode(), workers[0]
        checking = len(workers) > 1

        def talk() -> None:  # on a thread, since a worker that hangs can block a write or a read
            nonlocal line, busy
            for busy in cycle(workers):
                line = busy.exchange(line)
                if not (checking and line.startswith(b"[")):  # an array is for the other worker
                    break

        if not (stop := self._watch(Thread(target=talk, daemon=True), workers, seconds)):
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                reply = json.loads(line[:20_000])
                # In a check, the student's worker may say that it was stopped, and nothing else.
                believed = (*STOPS, *VERDICTS) if busy is workers[0] else tuple(STOPS)
                if reply["outcome"] in believed:
                    if reply["noisy"] and not checking:
                        self.notes.append("too much output")
                    return Verdict(reply["outcome"], str(reply["message"]))
        workers[-1].close()
        return Verdict(stop or "crashed", line[:500].decode(errors="replace"))

    def _watch(self, talk: Thread, workers: list[Worker], seconds: float) -> str:
        """Wait for the talk to end, or name the limit that is passed first."""
        started, cpu_before = time.monotonic(), None
        talk.start()
        while not self.rules.cancelled.is_set():
            talk.join(0.1)
            if not talk.is_alive():
                return ""
            processes, memory, cpu = zip(*(worker.usage() for worker in workers), strict=True)
            cpu_before = sum(cpu) if cpu_before is None else cpu_before
            spent = max(sum(cpu) - cpu_before, (time.monotonic() - started) / WAITING)
            if spent > seconds + GRACE:
                return "timed out"
            if spent > seconds and TIME_IS_UP:
                _signal(workers[-1].process, TIME_IS_UP)
            if max(memory) > self.rules.megabytes * 10**6 and not self.rules.trusted:
                return "out of memory"
            if max(processes) > MOST_PROCESSES:
                return "too many processes"
        raise KeyboardInterrupt


def _imports(sheet: Sheet) -> str:
    """Write the imports behind a sheet's checks, netlab's lazy submodules among them."""
    programs = "\n".join(f"{one.visible}\n{one.hidden}" for one in sheet.exercises.values())
    lines = re.findall(r"(?m)^(?:import|from) .*", programs)
    lazy = [f"import netlab; netlab.{name}" for name in re.findall(r"\bnetlab\.(\w+)\.", programs)]
    return "\n".join(dict.fromkeys(lines + lazy))


def _family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def _signal(process: psutil.Process, number: int) -> None:
    for member in _family(process):
        with suppress(psutil.Error):
            member.send_signal(number)


def _end(process: psutil.Popen, scratch: TemporaryDirectory[str]) -> None:
    """End a worker and whatever it started."""
    _signal(process, getattr(signal, "SIGKILL", signal.SIGTERM))
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    scratch.cleanup()
