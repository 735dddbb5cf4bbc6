"""Appends the name of each signal that arrives to the file "signals", and exits at TERM. Creates "ready" first."""

import signal

WATCHED = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGTERM,
           signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU, signal.SIGCONT}
signal.pthread_sigmask(signal.SIG_BLOCK, WATCHED)
open("ready", "w").close()
while (info := signal.sigtimedwait(WATCHED, 120)) and info.si_signo != signal.SIGTERM:
    with open("signals", "a") as file:
        print(signal.Signals(info.si_signo).name, file=file)
