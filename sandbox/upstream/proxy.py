"""Carries the API server's webhook calls to Kueue, so that the chart's Service and webhooks need no patching."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


def serve(port: int, webhook_port: int) -> None:
    """Starts an HTTPS proxy that sends every connection to Kueue's webhook.

    Calls to other Services then fail in TLS.
    """

    class Tunnel(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            while self.rfile.readline().strip():
                pass
            with suppress(OSError), socket.create_connection(("127.0.0.1", webhook_port)) as webhook:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                peers = {self.connection: webhook, webhook: self.connection}
                for peer in peers:
                    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while data := (source := select.select(peers, [], [])[0][0]).recv(2**16):
                    peers[source].sendall(data)

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

    threading.Thread(target=Server(("127.0.0.1", port), Tunnel).serve_forever, daemon=True).start()
