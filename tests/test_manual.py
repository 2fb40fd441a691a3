"""The manual, --help and tab completion agree with the program."""

import functools
import re
import shlex
import subprocess

from tests.support.aglet import with_clause
from tools.environment import AGLET, ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@functools.cache
def output(*arguments):
    return subprocess.check_output([ROOT / AGLET, *arguments], text=True)


def completions(*words):
    return [line.split("\t")[0] for line in output("complete", *words).splitlines()]


def unknown_words(line):
    """The subcommand and the flags of a command line that the program does not offer."""
    words = shlex.split(re.sub(r"[][]", "", re.split(r" [|<>] | +#", line)[0]))[1:]
    command = words[:1] if words and not words[0].startswith("-") else []
    if not set(command) <= set(completions("")):
        return command
    flags = {word.split("=")[0] for word in words if word.startswith("-") and not word.startswith("-D")}
    return flags - {*completions(*command, "-"), "-j"}  # which is Flink's, and hidden


def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?ms)^```.*?^```", "", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_option_reference_is_current():
    assert (ROOT / "docs/options.md").read_text() == output("options"), "run: ./dev run options > docs/options.md"


def test_the_reference_gives_the_options_of_formats_as_they_are_accepted():
    page = output("options")
    formats = ["json", "debezium-json", "canal-json", "maxwell-json", "csv", "raw"]
    own = re.findall(rf"(?m)^\| `((?:aglet\.)?({'|'.join(formats)})\.[\w.-]+)` \| `?([^`|]*?)`? \|", page)
    assert {name for _, name, _ in own} == set(formats) - {"maxwell-json"}

    def check(name, key, value):
        options = with_clause({"connector": "filesystem", "path": "/none", "format": name, key: value})
        script = f"CREATE TABLE t (s STRING) {options}; SELECT * FROM t"
        return subprocess.run([ROOT / AGLET, "check", "-e", script], capture_output=True, text=True, check=False)

    for key, name, default in own:
        assert check(name, key, default or ("true" if name == "json" else "x")).returncode == 0, key
    for name, key in ("maxwell-json", "maxwell-json.schema-include"), ("raw", "aglet.raw.epoch-unit"):
        refusal = check(name, key, "true")
        assert f"unknown option '{key}'" in refusal.stdout + refusal.stderr


def test_links_lead_somewhere_and_to_every_page():
    reached = set()
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = (page.parent / path).resolve() if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page}: {path}#{anchor}"
            reached |= {target} if page == PAGES[0] else set()
    assert set(PAGES[1:]) <= reached, "README.md lists every page"


def test_the_manuals_commands_exist():
    assert unknown_words("aglet verfy x") and unknown_words("aglet verify x --repar")
    for page in PAGES:
        text = page.read_text().replace("\\\n", "")
        blocks = "".join(re.findall(r"(?ms)^```\w*\n(.*?)^```", text))
        for line in re.findall(r"(?m)^(?:\$ )?(aglet .*)", blocks) + re.findall(r"`(aglet [^`]*)`", text):
            assert not unknown_words(line), f"{page}: {line}"


def test_every_command_has_examples():
    commands = completions("")
    assert {"init", "verify", "compact"} <= set(commands) and "embedded" not in commands
    for command in [[], *([name] for name in commands)]:
        examples = re.findall(r"(?m)^  (aglet .*)", output(*command, "--help").split("\nEXAMPLES:\n")[1])
        assert examples and all(line.split()[1 : 1 + len(command)] == command for line in examples)
        assert not any(map(unknown_words, examples)), examples


def test_completion():
    assert completions("c") == ["check", "compact", "cluster", "clean"]
    assert completions("-f", "job.sql", "--un") == ["--until-caught-up"]
    assert completions("verify", "path", "--unique-in", "") == ["table", "partition", "none"]
    assert completions("--format", "j") == completions("check", "--log-format", "j") == ["json"]
    # The shell then offers files.
    assert completions("-f", "c") == completions("verify", "") == completions() == []
