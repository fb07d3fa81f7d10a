"""Fetch open files against pinned checksums."""

from pathlib import Path

import pooch
import requests

from protodoctor.core.errors import InputError
from protodoctor.core.progress import log

RETRIES = 2
TIMEOUT = 30  # seconds of silence


def download(address: str, files: dict[str, str], remedy: str, fetched: list[Path]) -> None:
    """Fetch each of `files`, a path under `address` with its SHA-256, to its place in `fetched`."""
    for (name, digest), target in zip(files.items(), fetched, strict=True):
        log.info(f"downloading {address}{name}")
        # Pooch writes to a temporary file, and renames it only once the sum is right.
        store = pooch.create(
            target.parent,
            base_url=address,
            registry={target.name: digest},
            urls={target.name: address + name},
            retry_if_failed=RETRIES,
        )
        try:
            store.fetch(target.name, downloader=pooch.HTTPDownloader(True, timeout=TIMEOUT))
        except requests.RequestException as error:
            cause = type(error).__name__ if error.response is None else error.response.status_code
            raise InputError(f"{address}{name} could not be fetched ({cause}). {remedy}") from None
        except ValueError:
            raise InputError(f"{address}{name} came with a wrong checksum. {remedy}") from None
