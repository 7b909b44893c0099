"""A hash of the code that workers run, taken at import. The client and its workers must agree."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
CLIENT_ONLY = ("analysis", "api.py", "bundled", "cli.py", "figures", "pipeline", "studies")


def digest(files: Iterable[Path]) -> str:
    """Hash the text of the files, regardless of their location and their line endings."""
    text = b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
    return hashlib.sha256(text).hexdigest()


CODE = digest(
    path
    for path in sorted(PACKAGE.rglob("*.py"))
    if path.relative_to(PACKAGE).parts[0] not in CLIENT_ONLY
)[:12]
