"""Servers that are not what zklock hopes for: mock_server.py PORT_FILE BEHAVIOUR [NUMBER].

http      answers anything with an HTTP error
silent    accepts, and never answers
hang-up   accepts and closes, adding a line to PORT_FILE.count
timeout   shakes hands as ZooKeeper does, granting a session timeout of NUMBER
sequence  goes on to create tickets, with the sequence number NUMBER (no real server gets there in a test's time)
error     shakes hands, and answers every request with the result code NUMBER
fickle    does that to the first request on each connection, and hangs up at the second
hasty     is like sequence, but answers a password before the handshake, as a server on Netty now and then does
keeper    shakes hands as ClickHouse Keeper does, in a frame of NUMBER bytes
"""

import socketserver
import struct
import sys
import time

PORT_FILE, BEHAVIOUR, NUMBER = sys.argv[1], sys.argv[2], int((sys.argv[3:] or [0])[0])
CREATE2, CLOSE = 15, -11


def sized(data):
    return struct.pack(">i", len(data)) + data


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def frame(self):
        header = self.rfile.read(4)
        return self.rfile.read(struct.unpack(">i", header)[0]) if header else None

    def handle(self):
        if BEHAVIOUR == "hang-up":
            with open(PORT_FILE + ".count", "a") as count:
                print(file=count)
        elif BEHAVIOUR == "silent":
            time.sleep(120)
        elif BEHAVIOUR == "http":
            self.request.recv(4096)
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
        elif self.frame():
            if BEHAVIOUR == "hasty":
                self.wfile.write(sized(self.frame()[:4] + bytes(12)))
            timeout = NUMBER if BEHAVIOUR == "timeout" else 4000
            password, size = (bytes(16), NUMBER) if BEHAVIOUR == "keeper" else (b"p" * 16, 37)
            self.wfile.write(sized((struct.pack(">iiq", 0, timeout, 7) + sized(password) + b"\0")[:size]))
            self.refuse_requests() if BEHAVIOUR in ("error", "fickle") else self.serve_requests()

    def refuse_requests(self):
        while request := self.frame():
            closes = struct.unpack(">i", request[4:8])[0] == CLOSE
            self.wfile.write(sized(request[:4] + struct.pack(">qi", 1, 0 if closes else NUMBER) + sized(b"/")))
            if BEHAVIOUR == "fickle":
                return self.frame()

    def serve_requests(self):
        node = b""
        while request := self.frame():
            xid, opcode = struct.unpack(">ii", request[:8])
            body = b""
            if opcode == CREATE2:
                path = request[12:12 + struct.unpack(">i", request[8:12])[0]] + b"%010d" % NUMBER
                node = path.rsplit(b"/", 1)[1]
                body = sized(path) + bytes(68)
            elif opcode != CLOSE:
                body = struct.pack(">i", 1) + sized(node) + bytes(68)
            self.wfile.write(sized(struct.pack(">iqi", xid, 1, 0) + body))


with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
    with open(PORT_FILE, "w") as file:
        print(server.server_address[1], file=file)
    server.serve_forever()
