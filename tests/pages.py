"""Follows a page of the manual as a reader would, and checks what its examples print.

A block of Python is run, and must print what the next `text` block shows. In a `console` block,
each command after a `$` is run, and must print the lines below it. A block that starts with a
comment such as `# first.yaml` is saved under that name. In an output, `...` stands for any text.

`python -m tests.pages docs/PAGE.md` rewrites the outputs that differ, and the page's figures.
"""

import io
import logging
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from tests.helpers import ROOT, write

PATTERNS = "*.md", "docs/**/*.md", "config/*.md", "examples/*.md"
PAGES = sorted(page for pattern in PATTERNS for page in ROOT.glob(pattern))
ON_SLURM = ROOT / "docs/tutorials/slurm.md"
BLOCK = re.compile(r"^```(?P<language>\S*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# ([\w/]+\.\w+)\n")
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
SLURM_SECTION = re.compile(r"cluster:\n  kind: slurm\n(?:  .*\n)*")
PROGRESS = re.compile(r".* results done, .* left\n")


class Output(NamedTuple):
    example: str
    shown: str
    printed: str
    span: tuple[int, int]
    """Where the page shows it."""
    template: str = "{}"


def agrees(shown, printed):
    """Spacing is ignored. Another CPU may round differently, so a last decimal may be off by 1."""
    pattern = ""
    for piece in re.split(r"(\.\.\.|\d+\.\d+)", " ".join(shown.split())):
        if piece == "...":
            pattern = pattern.removesuffix(" ") + ".*"
        elif re.fullmatch(r"\d+\.\d+", piece):
            digits = len(piece.partition(".")[2])
            close = (f"{float(piece) + step * 10**-digits:.{digits}f}" for step in (-1, 0, 1))
            pattern += f"(?:{'|'.join(map(re.escape, close))})"
        else:
            piece = piece.lstrip() if pattern.endswith(".*") else piece
            pattern += re.escape(piece).replace("\\ ", " ")
    return bool(re.fullmatch(pattern, " ".join(printed.split())))


def blocks(page, language):
    found = BLOCK.finditer(page.read_text(encoding="utf-8"))
    return [block["text"] for block in found if block["language"] == language]


def has_examples(page):
    return bool(blocks(page, "python") or blocks(page, "console"))


def run_command(command, folder):
    """What it prints, without the lines of progress, whose number depends on the machine."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return (PROGRESS.sub("", done.stderr) + done.stdout).replace(f"{folder}/", "")


def run_python(code, folder, namespace):
    """What it prints, with nnsweep's messages."""
    printed = io.StringIO()
    log = logging.getLogger("nnsweep")
    with (
        chdir(folder),
        redirect_stdout(printed),
        patch.object(log, "handlers", [logging.StreamHandler(printed)]),
    ):
        exec(code, namespace)
    return PROGRESS.sub("", printed.getvalue())


def save(text, folder):
    """Save a block if it names its file. The tests' Slurm is small, and may be absent."""
    if name := FILE_NAME.match(text):
        text = text if os.environ.get("NNSWEEP_TEST_SLURM") else SLURM_SECTION.sub("", text)
        write(folder / name[1], re.sub(r"jobs: \d+", "jobs: 1", text))
    return bool(name)


def save_files(page, folder):
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        save(block["text"], folder)


def follow(page, folder):
    """Run the page's examples in the folder, in turn."""
    found = list(BLOCK.finditer(page.read_text(encoding="utf-8")))
    namespace = {"__name__": "__main__"}
    for block, following in zip(found, [*found[1:], None], strict=True):
        language, text = block.groups()
        if save(text, folder):
            continue
        if language == "console":
            for command in COMMAND.finditer(block.string, *block.span("text")):
                yield Output(*command.groups(), run_command(command[1], folder), command.span(2))
        elif language == "python":
            printed = run_python(text, folder, namespace)
            if following and following["language"] == "text":
                yield Output(text, following["text"], printed, following.span("text"))
            else:
                yield Output(text, "", printed, (block.end(),) * 2, "\n\n```text\n{}```")


def figures(page, folder):
    """Each picture in the folder that is named after the page, and the file that the page made."""
    for link in re.findall(rf"\]\((\S*figures/{page.stem}/\S+\.png)\)", page.read_text("utf-8")):
        made = max(folder.rglob(Path(link).name), key=os.path.getmtime, default=None)
        assert made, f"{page.name} shows {link}, but does not make it"
        yield page.parent / link, made


def check(page, folder):
    for output in follow(page, folder):
        assert agrees(output.shown, output.printed), (
            f"{output.example}\nprints\n{output.printed}\nbut the page shows\n{output.shown}\n"
            f"If the new output is right, run: python -m tests.pages {page.relative_to(ROOT)}"
        )
    assert all(shown.exists() for shown, _made in figures(page, folder))


def refresh(page, folder):
    text = page.read_text(encoding="utf-8")
    for output in reversed(list(follow(page, folder))):
        if not agrees(output.shown, output.printed):
            lines = "".join(f"{line.rstrip()}\n" for line in output.printed.splitlines())
            text = text[: output.span[0]] + output.template.format(lines) + text[output.span[1] :]
    page.write_text(text, encoding="utf-8")
    for shown, made in figures(page, folder):
        shown.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(made, shown)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        with TemporaryDirectory() as empty:
            refresh(Path(argument).resolve(), Path(empty))
