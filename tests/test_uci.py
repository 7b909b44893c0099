import hashlib
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from nnsweep.tables import NAMES, uci
from nnsweep.tables.reading import locate, read_table

LENSES = b"1  3  1  1  1  3\n2  1  2  1  2  2\n3  2  1  2  1  3\n4  1  2  2  2  1\n"


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """A local stand-in for the repository, which holds a small lenses table."""
    (tmp_path / "site/lenses").mkdir(parents=True)
    (tmp_path / "site/lenses/lenses.data").write_bytes(LENSES)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as local:
        monkeypatch.setattr(uci, "BASE_URL", f"http://127.0.0.1:{local.server_port}")
        monkeypatch.setattr(uci, "user_cache_path", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("NNSWEEP_DATA", raising=False)
        expect(monkeypatch, "lenses", LENSES)
        threading.Thread(target=local.serve_forever, args=(0.01,)).start()
        yield
        local.shutdown()


def expect(monkeypatch, name, content):
    entry = replace(uci.CATALOGUE[name], sha256=hashlib.sha256(content).hexdigest())
    monkeypatch.setitem(uci.CATALOGUE, name, entry)


def test_the_names():
    assert NAMES[:6] == ("lenses", "iris", "vote", "bupa", "mushroom", "chess")
    widths = [len(set(entry.columns.split())) for entry in uci.CATALOGUE.values()]
    assert widths == [6, 5, 17, 7, 23, 37]
    assert all(entry.label in entry.columns.split() for entry in uci.CATALOGUE.values())


def test_a_table_is_downloaded_once(tmp_path):
    assert locate("lenses").read_bytes() == LENSES
    (tmp_path / "site/lenses/lenses.data").unlink()
    assert locate("lenses") == tmp_path / "cache/lenses.data"


def test_a_damaged_copy_is_replaced():
    locate("lenses").write_bytes(LENSES[:20])
    assert locate("lenses").read_bytes() == LENSES


def test_a_wrong_download_is_not_kept(tmp_path):
    (tmp_path / "site/lenses/lenses.data").write_text("<html>Please log in</html>")
    with pytest.raises(ValueError, match="wrong SHA-256"):
        locate("lenses")
    assert not list((tmp_path / "cache").iterdir())


@pytest.mark.parametrize("hangs", [False, True])
def test_offline_says_which_file_to_put_where(hangs, tmp_path, monkeypatch):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if hangs:
            dead.listen()
        monkeypatch.setattr(uci, "BASE_URL", f"http://127.0.0.1:{dead.getsockname()[1]}")
        monkeypatch.setattr(uci, "TIMEOUT_SECONDS", 0.1)
        with pytest.raises(ValueError, match="NNSWEEP_DATA") as caught:
            read_table("iris")
    assert f"/iris/iris.data as {tmp_path / 'cache/iris.data'}" in str(caught.value)


def test_the_data_folder_is_checked_and_never_written(tmp_path, monkeypatch):
    (folder := tmp_path / "data").mkdir()
    monkeypatch.setenv("NNSWEEP_DATA", str(folder))
    with pytest.raises(ValueError, match=r"Save .*lenses\.data as .*lenses\.data"):
        locate("lenses")
    assert not list(folder.iterdir())
    (folder / "lenses.data").write_bytes(b"other")
    with pytest.raises(ValueError, match="SHA-256"):
        locate("lenses")
    assert (folder / "lenses.data").read_bytes() == b"other"
    (folder / "lenses.data").write_bytes(LENSES)
    assert locate("lenses") == folder / "lenses.data"
    assert not (tmp_path / "cache").exists()


def test_lenses_holds_categories():
    table = read_table("lenses")
    assert list(table.features) == ["age", "prescription", "astigmatism", "tear-rate"]
    assert list(table.features["age"].cat.categories) == ["1", "2", "3"]
    assert list(table.labels) == ["3", "2", "3", "1"]
    assert "Cendrowska" in table.describe()


def test_a_named_table_takes_another_label():
    table = read_table("lenses", label="astigmatism", ignore=[2])
    assert list(table.features) == ["prescription", "tear-rate", "lenses"]
    assert list(table.labels) == ["1", "1", "2", "2"]


def test_bupa_says_that_its_target_is_no_diagnosis(tmp_path, monkeypatch):
    content = b"80,70,40,20,30,0.5,1\n91,60,50,35,20,4.0,2\n88,50,30,10,55,6.0,2\n"
    (tmp_path / "bupa.data").write_bytes(content)
    monkeypatch.setenv("NNSWEEP_DATA", str(tmp_path))
    expect(monkeypatch, "bupa", content)
    table = read_table("bupa")
    assert list(table.labels) == ["1", "2", "2"]
    assert "no diagnosis" in table.describe()
