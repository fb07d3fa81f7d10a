"""Many small files, whether they lie in a folder or are packed."""

import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from protodoctor.core.errors import InputError
from protodoctor.sources.files.locate import parts
from protodoctor.sources.files.strict import naming_damage, open_bytes


def members(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file in a folder, a zip or a tar archive, at any depth.

    Any other file is its own only member.
    """
    for part in parts(path):
        with naming_damage(part):
            try:
                yield from _unpack(part)
            except (tarfile.TarError, zipfile.BadZipFile, zlib.error):
                raise InputError(f"{part} is not a whole archive. Fetch it again.") from None


def _unpack(path: Path) -> Iterator[tuple[str, bytes]]:
    name = path.name.lower()
    if name.endswith(".zip"):
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield Path(entry.filename).name, zipped.read(entry)
    elif name.endswith((".tar", ".tar.gz", ".tgz")):
        with open_bytes(path) as stream:  # read to the end, where gzip keeps its checksum
            content = io.BytesIO(stream.read())
        with tarfile.open(fileobj=content) as archive:
            for member in archive:
                if member.isfile():
                    yield Path(member.name).name, (archive.extractfile(member) or content).read()
    else:
        yield path.name, path.read_bytes()
