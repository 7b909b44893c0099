"""The cluster that a run starts for itself is closed to everyone else."""

import asyncio
import os
import ssl
import sys
from http.client import HTTPConnection

import psutil
import pytest
from distributed import Security
from distributed.core import rpc

from nnsweep.engine.cluster import local_client
from tests.helpers import call, write


def listeners():
    ours = [psutil.Process(), *psutil.Process().children(recursive=True)]
    connections = [each for process in ours for each in process.net_connections("inet")]
    return {each.laddr for each in connections if each.status == psutil.CONN_LISTEN}


async def ask(address, **options):
    async with rpc(address, timeout=0.3, connection_args=options) as peer:
        return await asyncio.wait_for(peer.identity(), 5)


@pytest.mark.parametrize("cores", [1, 2])
def test_ports_are_on_loopback_and_need_the_certificate(cores):
    before, environment = listeners(), dict(os.environ)
    stranger = Security.temporary().get_connection_args("client")
    stranger["ssl_context"].verify_mode = ssl.CERT_NONE
    with local_client(cores, processes=cores > 1) as client:
        opened = listeners() - before
        assert {each.ip for each in opened} == {"127.0.0.1"}
        assert sum(client.nthreads().values()) == cores

        workers = client.scheduler_info()["workers"]
        addresses = [client.scheduler.address, *workers, *(w["nanny"] for w in workers.values())]
        for address in filter(None, addresses):
            assert asyncio.run(ask(address, **client.security.get_connection_args("client")))
            for attempt in (ask(address.replace("tls", "tcp")), ask(address, **stranger)):
                with pytest.raises(OSError):
                    asyncio.run(attempt)

        for port in {
            each.port for each in opened if f"tls://127.0.0.1:{each.port}" not in addresses
        }:
            page = HTTPConnection("127.0.0.1", port, timeout=5)
            page.request("GET", "/json/identity.json")
            assert page.getresponse().status == 404
            page.close()
    assert listeners() == before
    assert dict(os.environ) == environment


def test_a_script_needs_no_main_guard(tmp_path):
    script = """
        import nnsweep as nn
        print("started")
        def mine(rng, N):
            return {"x": nn.random_patterns(1, N, rng=rng).size}
        print(nn.sweep(mine, {"N": [3]}, replicas=4, cores=2).x.sum().item())
    """
    assert call([sys.executable, write(tmp_path / "s.py", script)], tmp_path) == "started\n12\n"
