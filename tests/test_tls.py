"""A lost connection leaves the others alone, also with an OpenSSL that remembers its error."""

import asyncio
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Security
from tornado.iostream import SSLIOStream, StreamClosedError

from nnsweep.engine.cluster.tls import clear_errors_on_close


def connected(security):
    here, there = socket.socketpair()
    server = security.get_listen_args("scheduler")["ssl_context"]
    client = security.get_connection_args("worker")["ssl_context"]
    with ThreadPoolExecutor(1) as thread:
        served = thread.submit(server.wrap_socket, here, server_side=True)
        worker = client.wrap_socket(there)
        return served.result(), worker


def test_a_write_to_a_lost_worker_does_not_break_another_connection():
    clear_errors_on_close()
    security = Security.temporary()
    (to_lost, lost), (to_healthy, healthy) = connected(security), connected(security)
    lost.close()

    async def write():
        await SSLIOStream(to_lost).write(b"task")

    with pytest.raises(StreamClosedError):
        asyncio.run(write())
    with to_healthy, healthy, pytest.raises(ssl.SSLWantReadError):
        to_healthy.setblocking(False)
        to_healthy.recv(1)
