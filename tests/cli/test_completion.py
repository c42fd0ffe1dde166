"""Types into bash, zsh and fish on a terminal, presses Tab, and reads back the line."""

import os
import pty
import re
import select
import subprocess

import pytest

# Ctrl-T prints the line between marks and clears it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile"],
        r"""bind -x '"\C-t": printf "<%s>\n" "<$READLINE_LINE>"; READLINE_LINE='""",
    ),
    "zsh": (
        ["zsh", "-f"],
        "bindkey -e; autoload compinit; compinit -uD; "
        """show() { printf '<%s>\\n' "<$BUFFER>"; BUFFER=; }; zle -N show; bindkey '^T' show""",
    ),
    "fish": (
        ["fish", "--no-config"],
        """bind \\ct 'printf "<%s>\\n" "<$(commandline)>"; commandline ""'; bind \\t complete""",
    ),
}


class Terminal:
    def __init__(self, shell, folder, path, before="true", after="true"):
        command, setup = SHELLS[shell]
        self.keyboard, terminal = pty.openpty()
        self.process = subprocess.Popen(
            ["setsid", "--ctty", "--wait", *command],
            cwd=folder,
            env={"PATH": f"{path}:{os.environ['PATH']}", "HOME": str(folder), "TERM": "xterm"},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
        )
        os.close(terminal)
        self.send(f"{before}; {setup}; {after}; printf '<%s>\\n' '<ready>'\n")

    def send(self, keys):
        os.write(self.keyboard, keys.encode())
        screen = ""
        while not (shown := re.search(r"<<(.*)>>", screen)):
            assert select.select([self.keyboard], [], [], 120)[0], screen
            screen += os.read(self.keyboard, 4096).decode(errors="replace")
        return shown[1]

    def completed(self, keys):
        return self.send(keys + "\x14")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    for name in ("sales.csv", "my data.csv", "homes.shoal"):
        (folder / name).touch()
    return folder


@pytest.fixture(scope="module", params=SHELLS)
def terminal(request, folder, build):
    shell = request.param
    load = (
        "shoal completion fish | source"
        if shell == "fish"
        else f"source <(shoal completion {shell})"
    )
    with Terminal(shell, folder, build, after=load) as terminal:
        yield terminal


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("fore", "cast "),
        ("--vers", "ion "),
        ("help back", "test "),
        ("train --hori", "zon "),
        ("forecast --fut", "ure "),
        ("info --hori", ""),
        ("train --optimizer nel", "der-mead "),
        ("train --loss=hub", "er "),
        ("train --device cu", "da:0 "),
        ("train --device opencl:", "0 "),
        ("train --set iner", "tia="),
        ("train --sweep optim", "izer="),
        ("train --sweep optimizer=rp", "rop "),
        ("train --sweep=loss=po", "isson "),
        ("train --transform units=logd", "iff "),
        ("train --epochs sal", ""),
        ("train sal", "es.csv "),
        ("train --resume --lr 0.1 --set c1=2 sal", "es.csv "),
        ("train my", r"\ data.csv "),
        ("train sales.csv sal", "es.csv "),
        ("convert sales.csv a.npy sal", ""),
        ("train sales.csv -o hom", "es.shoal "),
        ("train sales.csv --init=hom", "es.shoal "),
        ("train sales.csv > hom", "es.shoal "),
        (r"convert my\ data.csv sal", "es.csv "),
        ("bench ctc-le", "tters "),
        ("bench --threads 2 con", "v "),
        ("encog csv", "2egb "),
        ("encog csv2egb a b sal", "es.csv "),
        ("completion z", "sh "),
        ("fly sal", ""),
    ],
)
def test_tab_completes(terminal, typed, added):
    assert terminal.completed(f"shoal {typed}\t") == f"shoal {typed}{added}"


def test_a_word_inside_the_line_is_completed(terminal):
    left = "\x02" * len(" --json")
    line = terminal.completed(f"shoal train --task reg --json{left}\t")
    assert line.split() == ["shoal", "train", "--task", "regression", "--json"]


def test_each_command_is_offered_just_the_flags_of_its_help(program):
    def offered(*words):
        return {
            line.split("\t")[0] for line in program("__complete", *words).stdout.split("\n")[1:-1]
        }

    commands = offered("")
    assert commands == set(re.findall(r"^  ([a-z]+) ", program("--help").stdout, re.MULTILINE))
    for command in commands:
        listed = re.findall(r"^  (?:-o,)?(--[\w-]+)", program(command, "--help").stdout, re.M)
        assert offered(command, "-") == {*listed, "--help"}


def test_another_shell_is_refused(program):
    assert "use one of bash, zsh, fish" in program("completion", "csh", status=2).stderr


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_finds_the_installed_script(shell, folder, prefix):
    # These are the folders that each searches under /usr/local.
    before = {
        "bash": f"XDG_DATA_DIRS={prefix}/share; source /usr/share/bash-completion/bash_completion",
        "zsh": f"fpath+=({prefix}/share/zsh/site-functions)",
        "fish": f"set fish_complete_path {prefix}/share/fish/vendor_completions.d",
    }
    with Terminal(shell, folder, prefix / "bin", before[shell]) as terminal:
        assert terminal.completed("shoal train --task cl\t") == "shoal train --task classification "
