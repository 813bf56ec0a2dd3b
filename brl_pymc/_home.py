"""Letting PyTensor start where the home folder cannot be written, as in many containers."""

import atexit
import os
from pathlib import Path


def spare_a_read_only_home() -> None:
    """Give PyTensor a private temporary folder if it cannot have its own and was told no other."""
    home = Path(os.path.expanduser("~"))
    usual, settings = home / ".pytensor", Path(os.environ.get("PYTENSORRC", home / ".pytensorrc"))
    flags = os.environ.get("PYTENSOR_FLAGS", "")
    if os.name == "nt" or os.access(usual if os.path.exists(usual) else home, os.W_OK):
        return
    if "compiledir" in flags or (os.path.isfile(settings) and "compiledir" in settings.read_text()):
        return
    import tempfile  # slow to import, and seldom needed

    folder = tempfile.TemporaryDirectory(prefix="brl-pymc-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    os.environ["PYTENSOR_FLAGS"] = f"{flags},base_compiledir={folder.name}".lstrip(",")
