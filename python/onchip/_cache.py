"""A cache of compiled code on disk, which several processes may share.

Each file starts with the SHA-256 of the rest, so that a damaged one reads as a miss.
"""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

_DIGEST_BYTES = hashlib.sha256().digest_size


def _folder() -> Path:
    if chosen := os.environ.get("ONCHIP_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "onchip")


def key_of(*parts: object) -> str:
    """The name of the entry for these parts, whose `repr` must be the same in every process."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def load(key: str) -> bytes | None:
    """The stored bytes, or None if they are missing, unreadable or damaged."""
    try:
        stored = (_folder() / key).read_bytes()
    except OSError:
        return None
    digest, data = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return data if hashlib.sha256(data).digest() == digest else None


def store(key: str, data: bytes) -> None:
    """Writes an entry atomically, or does nothing if the folder cannot be written."""
    folder = _folder()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as private:
            draft = Path(private, key)
            draft.write_bytes(hashlib.sha256(data).digest() + data)
            draft.replace(folder / key)
