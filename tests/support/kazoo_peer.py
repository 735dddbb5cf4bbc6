"""Takes a lock with one of kazoo's recipes: kazoo_peer.py RECIPE PATH TAG. Then it runs a probe until TAG.stop."""

import subprocess
import sys

from zk import connect

recipe, path, tag = sys.argv[1:]
probe = ["probe", "log", tag, f"until={tag}.stop"]
client = connect()
if recipe == "Election":
    client.Election(path, tag).run(subprocess.call, probe)
else:
    with getattr(client, recipe)(path, tag):
        subprocess.call(probe)
client.stop()
