"""Looks at and meddles with the test server through kazoo, so as not to take zklock's word for anything."""

import json
import os
import re
import socket
import sys
import time

from kazoo.client import KazooClient
from kazoo.exceptions import NoNodeError


def connect():
    secret = os.environ.get("ZK_DIGEST")
    client = KazooClient(os.environ["ZK_DIRECT"], auth_data=[("digest", secret)] if secret else None)
    client.start()
    return client


def children(client, path):
    """The server may remove an empty container at any moment."""
    try:
        return client.get_children(path)
    except NoNodeError:
        return []


def walk(client, path):
    for child in sorted(children(client, path)):
        yield f"{path}/{child}"
        yield from walk(client, f"{path}/{child}")


def watchers():
    """How many sessions watch the data of each node."""
    with socket.create_connection(tuple(os.environ["ZK_DIRECT"].split(":"))) as server:
        server.sendall(b"wchp")
        listing = server.makefile(errors="replace").read()
    return {block.split("\n")[0]: block.count("\t") for block in re.split(r"\n(?=/)", listing)}


def restore(client, root, tree):
    """Puts a tree of tests/fixtures under that root, as if it had just been written there."""
    shift = int(time.time() * 1000) - tree["taken_ms"]
    tokens = {}
    for path, data in tree["nodes"].items():
        data = re.sub(r'("(?:started|finished)_ms":)(\d+)', lambda found: f"{found[1]}{int(found[2]) + shift}", data)
        # A receipt is named after its ticket's token, which is new.
        place = re.sub(r"\d{19}", lambda found: tokens.get(found[0], found[0]), path.removeprefix("/zklock"))
        client.create(root + place, data.replace('"/zklock/', f'"{root}/').encode(), makepath=True)
        if path in tree["tokens"]:
            tokens[f"{tree['tokens'][path]:019}"] = f"{client.exists(root + place).czxid:019}"


def main(command, path, *arguments):
    client = connect()
    if command == "ls":
        print(*sorted(children(client, path), key=lambda name: name[-10:]), sep="\n")
    elif command == "tree":
        print(*walk(client, path), sep="\n")
    elif command == "get":
        sys.stdout.buffer.write(client.get(path)[0])
    elif command == "written":
        print(client.exists(path).last_modified)
    elif command == "put":
        data = os.fsencode(arguments[0]) if arguments else sys.stdin.buffer.read()
        client.set(path, data) if client.exists(path) else client.create(path, data, makepath=True)
    elif command == "fill":
        client.ensure_path(path)
        locks = [f"{path}/{number:0250}" for number in range(int(arguments[0]))]
        for reply in [client.create_async(node) for lock in locks for node in (lock, f"{lock}/lock-0000000000")]:
            reply.get()
    elif command == "many":
        client.ensure_path(path)
        for reply in [client.create_async(f"{path}/{number:019}.old") for number in range(int(arguments[0]))]:
            reply.get()
    elif command == "copy":
        data = client.get(path)[0]
        for reply in [client.create_async(f"{path}-{number}", data) for number in range(int(arguments[0]))]:
            reply.get()
    elif command == "restore":
        restore(client, path, json.load(sys.stdin))
    elif command == "rm":
        client.delete(path, recursive=True)
    elif command == "delete":
        client.delete(path)
    elif command == "acl":
        print(*(f"{acl.id.scheme}:{acl.id.id.split(':')[0]}:{acl.perms}" for acl in client.get_acls(path)[0]))
    elif command == "watchers":
        for name in sorted(client.get_children(path), key=lambda name: name[-10:]):
            print(watchers().get(f"{path}/{name}", 0))
    else:
        raise ValueError(f"no command {command}")
    client.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
