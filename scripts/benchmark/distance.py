"""A loopback proxy that puts a server at a distance. It has threads, as asyncio's timers are too coarse for 1 ms."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue


def spawn(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def carry(source: socket.socket, sink: socket.socket, one_way: float) -> None:
    on_the_way: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def receive() -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                on_the_way.put((time.monotonic() + one_way, data))
        on_the_way.put((0, b""))

    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    spawn(receive)
    with suppress(OSError):
        for due, data in iter(on_the_way.get, (0, b"")):
            time.sleep(max(0, due - time.monotonic()))
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)


def serve(client: socket.socket, address: str, round_trip: float) -> None:
    host, port = address.split(":")
    # In place of TCP's own handshake.
    time.sleep(round_trip)
    with client, socket.create_connection((host, int(port))) as server:
        replies = spawn(carry, server, client, round_trip / 2)
        carry(client, server, round_trip / 2)
        replies.join()


@contextmanager
def at_distance(address: str, round_trip: float) -> Iterator[str]:
    """Yields the address to use in its place. The round trip is in seconds."""
    def accept() -> None:
        with suppress(OSError):
            while True:
                spawn(serve, listener.accept()[0], address, round_trip)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        spawn(accept)
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)
