"""A DNS server on a loopback address: name_server.py ADDRESS. Every name is 127.0.0.1, and is printed."""

import socket
import struct
import sys

with socket.socket(type=socket.SOCK_DGRAM) as server:
    server.bind((sys.argv[1], 53))
    print("ready")
    while True:
        query, client = server.recvfrom(512)
        question = query[12:query.index(0, 12) + 5]
        print(question)
        wants_ipv4 = question[-4:-2] == b"\0\1"
        record = struct.pack(">HHHIH4B", 0xC00C, 1, 1, 60, 4, 127, 0, 0, 1) if wants_ipv4 else b""
        server.sendto(query[:2] + struct.pack(">5H", 0x8180, 1, wants_ipv4, 0, 0) + question + record, client)
