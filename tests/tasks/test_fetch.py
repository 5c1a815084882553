import io
import json
import tarfile
from pathlib import Path

import pytest
from aiohttp import web
from support.server import Server
from support.world import task

from rubricproof.tasks.fetch import COMMIT, cached_checkout

RECORD = json.dumps(task().to_data()).encode()


def archive(*names, commit=COMMIT):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", pax_headers={"comment": commit}) as tar:
        for name in names:
            member = tarfile.TarInfo(f"checkout/{name}")
            member.size = len(RECORD)
            tar.addfile(member, io.BytesIO(RECORD))
    return packed.getvalue()


GOOD = archive("data/one.json", "environments.json")


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    async def download(request):
        server.downloads += 1
        return web.Response(body=server.body, status=200 if server.body else 404)

    monkeypatch.setattr("rubricproof.tasks.fetch.user_cache_path", tmp_path.joinpath)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server(routes=[web.get("/a.tar.gz", download)]) as server:
        server.body, server.downloads, server.address = GOOD, 0, f"{server.root}/a.tar.gz"
        # Should the flag or the variable ever be ignored, the download still stays on loopback.
        monkeypatch.setattr("rubricproof.tasks.fetch.ARCHIVE_URL", f"{server.root}/default")
        yield server


def test_after_one_download_the_tasks_go_by_the_name_published(cli, mirror):
    assert "tasks fetch" in cli("tasks", "list", "published").err
    for _ in range(2):
        ran = cli("tasks", "fetch", "--url", mirror.address)
        assert (Path(ran.out.strip()) / "data/one.json").read_bytes() == RECORD
    assert mirror.downloads == 1
    assert len(cli("tasks", "list", "published", "--json").json) == 1


def test_the_address_can_come_from_the_environment(cli, mirror, monkeypatch):
    monkeypatch.setenv("RUBRICPROOF_FETCH_URL", mirror.address)
    assert (cli("tasks", "fetch").code, mirror.downloads) == (0, 1)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "404"),
        (b"<html>Sign in</html>", "not a tar archive"),
        (GOOD[: len(GOOD) // 2], "Could not fetch"),
        (archive("README.md"), "no data folder"),
        (archive("data/one.json", commit="0" * 40), "not of commit"),
        (archive("data/one.json", "../../outside.json"), "unsafe path"),
    ],
    ids=["missing", "page", "cut off", "no tasks", "other commit", "path outside"],
)
def test_a_bad_download_is_explained_and_leaves_nothing(cli, mirror, body, cause):
    mirror.body = body
    ran = cli("tasks", "fetch", "--url", mirror.address)
    assert ran.code == 2
    assert cause in ran.err
    assert list(cached_checkout().parent.iterdir()) == []
