"""Writing a file so that a crash or a full disk leaves the old one whole."""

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
    draft = target.with_name(f".brl-{secrets.token_hex(8)}.tmp")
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
