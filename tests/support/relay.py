"""A loopback TCP proxy that can go silent, be slow, reset its connections, or lose one reply.

As a program: relay.py PORT_FILE TARGET_PORT [ADDRESS [PORT]]. It writes its port to PORT_FILE, and then obeys the
commands written to the FIFO PORT_FILE.in, confirming each on PORT_FILE.out.
"""

import asyncio
import os
import socket
import struct
import sys
import time

OPCODES = {"create": 15, "multi": 14, "close": -11}


class Relay:
    def __init__(self, target, rewrite=None, retries=0, waited=lambda since: None):
        """Calls waited at the end of each wait for the target's answer."""
        self.target = target
        self.waited = waited
        self.rewrite = rewrite
        self.retries = retries
        self.port = None
        self.connections = 0
        self.losses = 0
        self.bytes_held = 0
        self.sent = bytearray()
        self.record = False
        self._open = asyncio.Event()
        self._open.set()
        self._clients = set()
        self._trap = None
        self._one_way = 0
        self._jilts = False
        self._deafens = False

    async def start(self, address="127.0.0.1", port=0):
        self._server = await asyncio.start_server(self._serve, address, port, reuse_address=True)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    def bytes_sent(self):
        return len(self.sent)

    def delay(self, round_trip):
        """In seconds. Lowering it while anything is on its way would change the order."""
        self._one_way = float(round_trip) / 2

    def silence(self):
        """Holds everything back, as a cut cable would; even a close is not passed on."""
        self._open.clear()

    def resume(self):
        self._open.set()

    def heal(self):
        """Also calls off a loss that is still to come."""
        self.resume()
        self._trap = None
        self._jilts = False

    def jilt(self):
        """Lets each handshake through, and resets the connection at its first request."""
        self._jilts = True

    def deafen(self):
        """The next connection gets no answer, though all that it sends arrives."""
        self._deafens = True

    def reset(self):
        """While silent, only the client's side learns of it."""
        for writer in list(self._clients):
            if not writer.is_closing():
                linger = struct.pack("ii", 1, 0)
                writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                writer.transport.abort()

    def lose(self, what, operation):
        """Resets the connection at the next such operation: before its "request" arrives, or its "reply"."""
        self._trap = (what, OPCODES[operation])

    def stall(self, operation):
        """Goes silent at the next such request, and holds that back too."""
        self._trap = ("time", OPCODES[operation])

    def stall_reply(self, operation):
        """Lets the next such request through, and goes silent at its reply."""
        self._trap = ("late", OPCODES[operation])

    async def _serve(self, reader, writer):
        self.connections += 1
        writers = [writer]
        self._clients.add(writer)
        state = {"unparsed": b"", "greeted": False, "doomed": None, "asked": time.monotonic() + 3 * self._one_way}
        state["deaf"], self._deafens = self._deafens, False
        try:
            await self._open.wait()
            # In place of TCP's own handshake.
            await asyncio.sleep(2 * self._one_way)
            far_reader, far_writer = await self._connect()
            writers.append(far_writer)
            await asyncio.gather(
                self._pump(reader, far_writer, lambda data: self._inspect_requests(data, state)),
                self._pump(far_reader, writer, lambda data: self._inspect_replies(data, state)),
            )
        except OSError:
            pass
        finally:
            self._end_wait(state)
            self._clients.discard(writer)
            for each in writers:
                each.close()

    async def _connect(self):
        for _ in range(self.retries):
            try:
                return await asyncio.open_connection("127.0.0.1", self.target)
            except ConnectionRefusedError:
                await asyncio.sleep(0.05)
        return await asyncio.open_connection("127.0.0.1", self.target)

    async def _pump(self, reader, writer, inspect):
        try:
            while data := await reader.read(65536):
                await self._hold(data)
                data = inspect(data)
                await self._hold(data)
                if self._one_way:
                    asyncio.get_running_loop().call_later(self._one_way, self._deliver, writer, data)
                    continue
                writer.write(data)
                await writer.drain()
        except ConnectionAbortedError:
            self.losses += 1
            raise
        except OSError:
            pass
        await self._open.wait()
        await asyncio.sleep(self._one_way)
        writer.close()

    async def _hold(self, data):
        self.bytes_held += 0 if self._open.is_set() else len(data)
        await self._open.wait()

    @staticmethod
    def _deliver(writer, data):
        if not writer.is_closing():
            writer.write(data)

    def _end_wait(self, state):
        if state["asked"]:
            self.waited(state["asked"])
        state["asked"] = None

    def _inspect_requests(self, data, state):
        state["asked"] = state["asked"] or time.monotonic() + self._one_way
        if self.record:
            self.sent += data
        if self.rewrite:
            return data.replace(*self.rewrite)
        state["unparsed"] += data
        while len(state["unparsed"]) >= 12:
            length, xid, opcode = struct.unpack(">Iii", state["unparsed"][:12])
            if length > 1 << 21:  # not ZooKeeper's framing, as under TLS
                state["unparsed"] = b""
            if len(state["unparsed"]) < 4 + length:
                break
            state["unparsed"] = state["unparsed"][4 + length:]
            if state["greeted"] and self._jilts:
                raise ConnectionAbortedError
            if state["greeted"] and self._trap and self._trap[1] == opcode:
                what, self._trap = self._trap[0], None
                if what == "request":
                    raise ConnectionAbortedError
                if what == "time":
                    self.silence()
                else:
                    state["doomed"], state["late"] = struct.pack(">i", xid), what == "late"
            state["greeted"] = True
        return data

    def _inspect_replies(self, data, state):
        self._end_wait(state)
        if state["doomed"] and state["doomed"] in data:
            if not state["late"]:
                raise ConnectionAbortedError
            state["doomed"] = None
            self.silence()
        return b"" if state["deaf"] else data


async def main(port_file, target, address="127.0.0.1", port=0):
    relay = await Relay(int(target)).start(address, int(port))
    relay.record = True
    commands = asyncio.Queue()
    for suffix in (".in", ".out"):
        os.mkfifo(port_file + suffix)
    inbox, outbox = os.open(port_file + ".in", os.O_RDWR), os.open(port_file + ".out", os.O_RDWR)
    asyncio.get_running_loop().add_reader(inbox, lambda: commands.put_nowait(os.read(inbox, 4096)))
    with open(port_file, "w") as file:
        print(relay.port, file=file)
    while True:
        name, *arguments = (await commands.get()).decode().split()
        if name == "saw":
            result = arguments[0].encode() in relay.sent
        else:
            member = getattr(relay, name)
            result = member(*arguments) if callable(member) else member
        os.write(outbox, f"{result}\n".encode())


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
