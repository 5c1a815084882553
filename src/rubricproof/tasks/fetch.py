"""Downloading the published benchmark, whose third-party passages cannot be shipped."""

import shutil
import tarfile
import tempfile
import zlib
from pathlib import Path, PurePosixPath

from platformdirs import user_cache_path

from rubricproof.errors import InputError

COMMIT = "a2d47e1189426cddc8ba53177e1f69728e9ac20d"
ARCHIVE_URL = f"https://github.com/impossiblerubrics/impossible_rubrics/archive/{COMMIT}.tar.gz"
MAX_UNPACKED = 1024**3


def cached_checkout() -> Path:
    return user_cache_path("rubricproof") / f"impossible_rubrics-{COMMIT[:12]}"


def _unpack(archive: tarfile.TarFile, folder: Path) -> None:
    total = 0
    for member in archive:
        if archive.pax_headers.get("comment", COMMIT) != COMMIT:
            raise tarfile.TarError(f"it is not of commit {COMMIT[:12]}")
        total += member.size
        if total > MAX_UNPACKED:
            raise tarfile.TarError("it unpacks to more than 1 GB")
        parts = PurePosixPath(member.name).parts
        target = folder.joinpath(*parts[1:]).resolve()
        if member.name.startswith("/") or not target.is_relative_to(folder.resolve()):
            raise tarfile.TarError(f"it holds the unsafe path {member.name!r}")
        if member.isfile() and len(parts) > 1 and (content := archive.extractfile(member)):
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                shutil.copyfileobj(content, file)
    if not (folder / "data").is_dir():
        raise tarfile.TarError("it has no data folder")


def fetch(url: str = ARCHIVE_URL) -> Path:
    """Download the pinned commit into the user's cache, unless it is there."""
    from http.client import HTTPException
    from urllib.request import urlopen

    checkout = cached_checkout()
    if checkout.exists():
        return checkout
    try:
        checkout.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=checkout.parent) as scratch:
            download, unpacked = Path(scratch, "archive"), Path(scratch, "checkout")
            with urlopen(url, timeout=60) as response, download.open("wb") as file:
                shutil.copyfileobj(response, file)
            if not tarfile.is_tarfile(download):
                raise tarfile.TarError("it is not a tar archive")
            with tarfile.open(download) as archive:
                _unpack(archive, unpacked)
            # Another fetch may have finished in the meantime.
            if not checkout.exists():
                unpacked.rename(checkout)
    except (OSError, EOFError, ValueError, zlib.error, HTTPException, tarfile.TarError) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(
            f"Could not fetch the benchmark from {url}: {cause}. Check the connection, name a "
            f"mirror with --url, or clone the repository at {COMMIT[:12]} and pass its folder."
        ) from None
    return checkout
