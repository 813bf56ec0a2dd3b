"""Writing a file so that a crash or a full disk leaves the old one whole."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of ``path`` only once it is complete."""
    if Path(path).exists() and not Path(path).is_file():  # a device or pipe cannot be replaced
        with open(path, "wb") as device:
            yield device
        return
    target = Path(path).resolve()
    draft = _draft(target)
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise the OSError that writing would, without touching the file."""
    if Path(path).exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), os.fspath(path))
    if Path(path).is_file() or not Path(path).exists():
        draft = _draft(Path(path).resolve())
        try:
            draft.touch(exist_ok=False)
        except OSError as error:
            cause = f"cannot be written in its folder ({error.strerror})"
            raise OSError(error.errno, cause, os.fspath(path)) from None
        draft.unlink()


def _draft(target: Path) -> Path:
    return target.with_name(f".brl-{secrets.token_hex(8)}.tmp")
