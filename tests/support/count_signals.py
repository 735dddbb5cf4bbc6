"""Appends the name of each signal that arrives to the file "signals". It first writes its pid to "ready".

It exits at TERM or, given the name of a file, once that exists.
"""

import os
import signal
import sys
import time

WATCHED = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGTERM,
           signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU, signal.SIGCONT}
signal.pthread_sigmask(signal.SIG_BLOCK, WATCHED)
with open("ready.new", "w") as file:
    print(os.getpid(), file=file)
os.rename("ready.new", "ready")
stop, until = sys.argv[1:], time.monotonic() + 120
while time.monotonic() < until and not any(map(os.path.exists, stop)):
    info = signal.sigtimedwait(WATCHED, 0.05)
    if not info or info.si_signo not in WATCHED:
        continue
    if info.si_signo == signal.SIGTERM and not stop:
        break
    with open("signals", "a") as file:
        print(signal.Signals(info.si_signo).name, file=file)
