"""Runs on the target, under any Python 3: listens there, and carries connections over stdio.

A frame is a connection's number, a length and that many bytes. Number 0 announces the port.
An empty frame opens a connection that is not known, and ends the sending side of one that is.
"""

import contextlib
import socket
import struct
import sys
import threading

HEADER = struct.Struct("!II")


def main(address: str, port: int) -> None:
    writing = threading.Lock()
    connections: "dict[int, socket.socket]" = {}  # noqa: UP037

    def emit(number: int, data: bytes) -> None:
        with writing:
            sys.stdout.buffer.write(HEADER.pack(number, len(data)) + data)
            sys.stdout.buffer.flush()

    def carry(number: int, connection: socket.socket) -> None:
        with contextlib.suppress(OSError):
            for data in iter(lambda: connection.recv(65536), b""):
                emit(number, data)
        emit(number, b"")

    def accept() -> None:
        for number in range(1, 2**32):
            connections[number] = connection = server.accept()[0]
            emit(number, b"")
            threading.Thread(target=carry, args=(number, connection), daemon=True).start()

    server = socket.socket()
    server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        server.bind((address, port))
    except OSError as error:
        sys.exit(error.strerror)
    server.listen(64)
    emit(0, str(server.getsockname()[1]).encode())
    threading.Thread(target=accept, daemon=True).start()
    for header in iter(lambda: sys.stdin.buffer.read(HEADER.size), b""):
        number, length = HEADER.unpack(header)
        data = sys.stdin.buffer.read(length)
        with contextlib.suppress(OSError):
            if data:
                connections[number].sendall(data)
            else:
                with connections.pop(number) as connection:
                    connection.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
