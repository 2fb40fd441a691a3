"""aglet on a pseudo-terminal, with a screen that shows what a person would see."""

import codecs
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
import unicodedata
from contextlib import suppress

from tests.support.aglet import wait_until
from tools.environment import AGLET, ROOT

PIECE = re.compile(r"\x1b\[\??(\d*)([A-Za-z@])|(.)", re.DOTALL)


def draw(output, columns):
    """The lines that `output` leaves on an endless screen. A wide character is followed by an empty cell."""
    lines, row, column = [[]], 0, 0
    for count, command, character in PIECE.findall(output):
        steps = int(count or 1)
        width = 2 if character and unicodedata.east_asian_width(character) in "WF" else 1
        if character >= " " and column + width > columns:
            row, column = row + 1, 0
        row += (character == "\n") - steps * (command == "A")
        lines += [[] for _ in range(row + 1 - len(lines))]
        line = lines[row]
        line += " " * (column - len(line))
        if character >= " ":
            line[column : column + width] = [character, ""][:width]
            column += width
        elif character == "\b":
            column = max(min(column, columns - 1) - 1, 0)
        elif character == "\r" or command == "G":
            column = steps - 1
        elif command in ("C", "D"):
            column += steps if command == "C" else -steps
        elif command == "@":
            line[column:column] = " " * steps
        elif command in ("P", "K", "J"):
            del line[column : column + steps if command == "P" else None]
            del lines[row + 1 if command == "J" else len(lines) :]
    return "\n".join("".join(line).rstrip() for line in lines)


class Terminal:
    def __init__(self, home, *arguments, columns=100, program=ROOT / AGLET):
        self._master, slave = pty.openpty()
        self._columns = columns
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
        self.process = subprocess.Popen(
            [program, *arguments],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"TERM": "xterm", "HOME": str(home), "LC_ALL": "C", "TZ": "UTC"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),  # so that Ctrl-C is a signal
        )
        os.close(slave)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._output = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print(self.screen)  # for the report of a failed test
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    @property
    def screen(self):
        with suppress(OSError):  # the other side has closed
            while select.select([self._master], [], [], 0)[0]:
                self._output += self._decoder.decode(os.read(self._master, 1 << 16))
        return draw(self._output, self._columns)

    def type(self, text):
        os.write(self._master, text.encode())

    def expect(self, pattern):
        return wait_until(lambda: re.search(pattern, self.screen), timeout_s=20)

    def enter(self, text, pattern):
        """Types at an empty prompt, and waits for `pattern`."""
        self.expect(r"aglet>\Z")
        self.type(text)
        return self.expect(pattern)
