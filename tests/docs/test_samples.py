"""Runs every fenced block of the manual, and the examples of `shoal COMMAND --help`.

A page's blocks run in order in one new folder, which has links to `examples`, `include`, `bench`,
`bindings` and `build`, with `shoal` on the PATH.

- `sh`: each block is a script that starts in that folder and stops at its first failure.
- `c`, `cpp`: a block with `int main(` is a program. The others are statements, and together make
  one program, which runs in the place of the last. All are linked to libshoal.
- `python`: one interpreter takes all the page's blocks. It is the distribution's if they import
  PyTorch.
- `text` is not run. `text output` must be just what the block before it printed.
- `text output rounded` may differ from that in timings, and in the last digits of its numbers.
- `text output parts` may differ in each number by a little of its largest.
- `c file=client.c`, in any language, is saved under that name for an `sh` block to use.
- Any other language needs a runner in reader.py.

stand_ins.py makes the files that a page supposes. substitutes.py lists each command that cannot run
here as it is written.

When the program's output has changed, this writes the new output into the pages:

    SHOAL_REFRESH_DOCS=1 ctest --test-dir build -R Python.docs
"""

import os
import re

import pytest
from outputs import matches
from pages import PAGES, ROOT, Block, blocks, help_examples, rewrite
from reader import Reader
from stand_ins import SUPPOSED, provide
from substitutes import SUBSTITUTES, Elsewhere, lines


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_a_pages_samples_run(page, tmp_path, build):
    reader = Reader(tmp_path, build)
    provide(reader, page)
    rewrite(reader.follow(blocks(page), refresh=os.environ.get("SHOAL_REFRESH_DOCS") == "1"))


def test_the_examples_in_the_help_run(tmp_path_factory, build):
    for block in help_examples(build / "shoal"):
        reader = Reader(tmp_path_factory.mktemp("help"), build)
        provide(reader, block.page)
        reader.follow([block])


def test_no_substitute_or_stand_in_is_stale(build):
    samples = help_examples(build / "shoal") + [block for page in PAGES for block in blocks(page)]
    written = [line for block in samples if block.language != "text" for line in lines(block)]
    for entry in SUBSTITUTES:
        assert any(re.search(entry.pattern, line) for line in written), entry
        if isinstance(entry, Elsewhere):
            assert entry.proof in (ROOT / entry.file).read_text(), entry
    for page, files in SUPPOSED.items():
        uses = [block.code for block in samples if block.page == page]
        for name in files:
            makers = [maker for key, maker in files.items() if key != name and not callable(maker)]
            assert any(name in text for text in uses + makers), f"{page} does not need {name}"


@pytest.mark.parametrize(
    "samples",
    [
        [("sh", "shoal trian\ntrue\n")],
        [("sh", "false && true\ntrue\n")],
        [("sh", "false | cat\n")],
        [("sh", "true || sudo true\n")],
        [("c", "int a = 3;\n"), ("c", "return a;\n")],
        [("python", "a = 0\n"), ("python", "1 / a\n")],
        [("sh", "echo 1\n"), ("text", "2\n", ("output",))],
        [("c", "", ("file=unused.c",))],
        [("", "true\n")],
    ],
)
def test_a_wrong_sample_is_noticed(samples, tmp_path, build):
    page = [Block("page.md", line, *sample) for line, sample in enumerate(samples, 1)]
    with pytest.raises((AssertionError, pytest.fail.Exception), match=f"page.md:{len(page)}"):
        Reader(tmp_path, build).follow(page)


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("rmse 99.98  in 12.50 s on cpu (NEON), 1 thread, at 3 GFLOP/s", True),
        ("rmse 110.0 in 0.10 s on cpu (AVX2), 2 threads, at 64.1 GFLOP/s", False),
        ("rmse -100.1 in 0.10 s on cpu (AVX2), 2 threads, at 64.1 GFLOP/s", False),
        ("mae 100.1 in 0.10 s on cpu (AVX2), 2 threads, at 64.1 GFLOP/s", False),
        ("rmse 100.1", False),
    ],
)
def test_rounded_output_may_differ_only_in_timings_and_last_digits(printed, expected):
    shown = "rmse 100.1 in 0.10 s on cpu (AVX2), 2 threads, at 64.1 GFLOP/s"
    assert matches(Block("page.md", 1, "text", shown, ("output", "rounded")), printed) == expected
