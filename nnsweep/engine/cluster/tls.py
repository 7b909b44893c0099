"""Keep one broken TLS connection from breaking the others.

With newer versions of OpenSSL, such as conda's, Python leaves the error of a failed write in
OpenSSL's queue (CPython's bug gh-148594). The same thread's next read then fails too, on whichever
connection. A single lost worker would thus cut the scheduler off from everyone.
"""

import ssl
from functools import cache

from tornado.iostream import SSLIOStream


@cache
def clear_errors_on_close() -> None:
    """Empty OpenSSL's error queue whenever Tornado closes a connection, as it does on any error."""
    close, context = SSLIOStream.close_fd, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)

    def close_and_clear(stream: SSLIOStream) -> None:
        close(stream)
        # Python has no call to empty the queue, but does so when it prepares a new connection.
        context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_side=True)

    SSLIOStream.close_fd = close_and_clear  # type: ignore[method-assign, assignment]
