"""The real command on a pseudo-terminal of 200 by 50, with a stopwatch."""

import os
import pty
import re
import select
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

SEATRIAL = Path(sys.executable).with_name("seatrial")
TIMEOUT = 60
STYLES = re.compile(rb"\x1b\[[\d;]*m")


class Session:
    def __init__(self, folder, pack, *arguments):
        (folder / "pack.py").write_text(pack)
        self._master, slave = pty.openpty()
        self._seen = bytearray()
        env = {"HOME": str(folder), "PATH": os.environ["PATH"], "TERM": "xterm-256color"}
        self._began = time.perf_counter()
        self._process = subprocess.Popen(
            [SEATRIAL, *arguments, "--pack", "pack.py", "--target", "rehearsal"],
            cwd=folder,
            env=env | {"COLUMNS": "200", "LINES": "50"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        with suppress(OSError):  # it cannot end while its output is unread
            while self._process.poll() is None:
                self.pause(0.05)
        self._process.wait()
        os.close(self._master)

    def wait_for(self, *texts):
        """Milliseconds from the start, or from the last key, until all of these were drawn."""
        # One deadline for all reads: a blinking cursor means that output never stops.
        give_up, answered = time.perf_counter() + TIMEOUT, time.perf_counter()
        while not all(text.encode() in STYLES.sub(b"", self._seen) for text in texts):
            if time.perf_counter() > give_up:
                last = STYLES.sub(b"", self._seen)[-3000:].decode(errors="replace")
                raise SystemExit(f"The console never drew {texts}. It last drew {last!r}")
            self._read(1)
            answered = time.perf_counter()
        return (answered - self._began) * 1000

    def key(self, keys, *answers):
        while self._read(0):
            pass
        self._seen.clear()
        self._began = time.perf_counter()
        os.write(self._master, keys.encode())
        return self.wait_for(*answers)

    def pause(self, seconds):
        until = time.perf_counter() + seconds
        while (left := until - time.perf_counter()) > 0:
            self._read(left)

    def wait_until_idle(self):
        """Wait until the console does nothing but blink its cursor."""
        before = 0
        while (now := self.busy_time()) - before > 40:
            before = now
            self.pause(1)

    def busy_time(self):
        """Milliseconds that its main thread has run. Other work on the machine adds little."""
        return int(Path(f"/proc/{self._process.pid}/schedstat").read_text().split()[0]) / 1e6

    def status(self):
        return Path(f"/proc/{self._process.pid}/status").read_text()

    def _read(self, seconds):
        ready = select.select([self._master], [], [], seconds)[0]
        while select.select([self._master], [], [], 0)[0]:
            self._seen += os.read(self._master, 2**16)
        return bool(ready)
