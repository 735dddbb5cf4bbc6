"""An interactive bash on a real pseudo-terminal, driven by a script on stdin with one step a line:

type TEXT    types it, and Enter
key LETTER   types Ctrl and that letter
see REGEX    waits for it in what was printed since the last match
until SHELL  waits for a command, run outside the terminal, to succeed
hang-up      closes the terminal

All that was printed is left in the file "screen".
"""

import os
import pty
import re
import select
import subprocess
import sys
import termios
import time


class Terminal:
    def __init__(self):
        pid, self.fd = pty.fork()
        if pid == 0:
            termios.tcsetwinsize(0, (24, 120))
            os.environ.update(PS1="ready> ", TERM="xterm", HISTFILE="/dev/null")
            os.execvp("env", ["env", "--default-signal", "bash", "--norc", "--noediting", "-i"])
        self.screen = b""
        self.seen = 0

    def wait(self, condition, what):
        deadline = time.monotonic() + 30
        while not condition():
            if time.monotonic() > deadline:
                sys.exit(f"gave up waiting for {what}; the screen has:\n{self.screen!r}")
            if select.select([self.fd] if self.fd else [], [], [], 0.02)[0]:
                self.screen += os.read(self.fd, 65536)

    def matches(self, pattern):
        match = re.compile(pattern.encode()).search(self.screen, self.seen)
        if match:
            self.seen = match.end()
        return match

    def step(self, verb, text):
        if verb == "type":
            os.write(self.fd, text.encode() + b"\n")
        elif verb == "key":
            os.write(self.fd, bytes([ord(text.upper()) - 64]))
        elif verb == "see":
            self.wait(lambda: self.matches(text), text)
        elif verb == "until":
            self.wait(lambda: subprocess.call(["bash", "-c", text], stdin=subprocess.DEVNULL) == 0, text)
        elif verb == "hang-up":
            os.close(self.fd)
            self.fd = None
        else:
            sys.exit(f"no such step: {verb}")


terminal = Terminal()
terminal.step("see", "ready> ")
for line in sys.stdin.read().splitlines():
    terminal.step(*line.strip().partition(" ")[::2])
with open("screen", "wb") as file:
    file.write(terminal.screen)
