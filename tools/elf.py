"""Changes to a shared library that patchelf cannot make."""

import struct
from collections.abc import Callable

DYNAMIC_SYMBOLS, SYMBOL_SIZE, INFO_OFFSET = 11, 24, 4
WEAK, UNIQUE = 2, 10


def weaken_symbols(image: bytearray, is_chosen: Callable[[str, int], bool]) -> None:
    """Makes those dynamic symbols weak that are chosen by their name and binding."""
    sections, section_size, count = struct.unpack_from("<Q10xHH", image, 40)
    for header in range(sections, sections + count * section_size, section_size):
        kind, start, size, names_section = struct.unpack_from("<4xI16xQQI", image, header)
        if kind != DYNAMIC_SYMBOLS:
            continue
        (names,) = struct.unpack_from("<24xQ", image, sections + names_section * section_size)
        for symbol in range(start, start + size, SYMBOL_SIZE):
            name, info = struct.unpack_from("<IB", image, symbol)
            if is_chosen(image[names + name : image.index(0, names + name)].decode(), info >> 4):
                image[symbol + INFO_OFFSET] = WEAK << 4 | info & 0xF
