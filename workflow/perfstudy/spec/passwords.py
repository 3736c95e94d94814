"""Passwords in addresses. They are masked as a file is read, and only a starting step gets them back."""

import re
from collections.abc import Iterable, Iterator, Mapping
from mmap import mmap

MASK = "***"
# What is secret is the one group of each that takes part. Over HTTP, a token often stands as the user's name.
# A conda channel has its token after /t/, and an image's digest is none.
_SECRET = r"""(?x)
    (?:(?<=http)|(?<=https))://([^\s/'"<>`]+)@
  | ://[^\s/'"<>`:@]*:([^\s/'"<>`]+)@(?!sha\d+:)
  | (?<=/t/)([\w-]{20,})(?=/)
  | (?<=[?&])(?i:[\w-]*(?:token|signature|secret|password|api_?key)|sig|key)=([^\s&'"<>`\\\#,;)\]}]+)
"""
_SECRET_TEXT, _SECRET_BYTES = re.compile(_SECRET), re.compile(_SECRET.encode())
_ADDRESS = re.compile(r"""[A-Za-z][\w+.-]{0,20}://[^\s'"<>`]+""")
_ADDRESS_BYTES = re.compile(rb"""://[^\s'"<>`\x00]+""")
_NO_SECRET = re.compile(r"\*+|([^:]*:)?(\$\w+|\$\{\w+\}?|\$\(.*|\{\{.*)")  # a variable stands for it

Passwords = Mapping[str, str]  # addresses as they were written, by their masked form


def hidden(text: str) -> str:
    """Return the text with a mask in place of each password."""
    if "://" not in text:
        return text
    return _ADDRESS.sub(lambda address: _SECRET_TEXT.sub(_masked, address[0]), text)


def hide_in_place(content: bytearray | mmap) -> bool:
    """Like `hidden`, for a file of any size. It keeps its length, which a step's list of files has.

    Return whether there was any.
    """
    found = False
    for address in _ADDRESS_BYTES.finditer(content):
        for match in _SECRET_BYTES.finditer(content, address.start(), address.end()):
            start, end = match.span(match.lastindex or 0)
            if not _NO_SECRET.fullmatch(content[start:end].decode(errors="replace")):
                content[start:end], found = b"*" * (end - start), True
    return found


def addresses_in(text: str) -> Iterator[str]:
    """Yield those that have a password, each up to where a variable could change it."""
    if "://" not in text:
        return
    for address in _ADDRESS.findall(text):
        if ends := [match.end() for match in _SECRET_TEXT.finditer(address) if _masked(match) != match[0]]:
            yield address[: ends[-1]] + address[ends[-1] :].partition("$")[0]


def by_mask(addresses: Iterable[str]) -> Passwords:
    return {hidden(address): address for address in addresses}


def restored(text: str, passwords: Passwords) -> str:
    for masked in sorted(passwords, key=len, reverse=True):
        text = text.replace(masked, passwords[masked])
    return text


def login_of(address: str) -> str:
    """Return the user's name and password in an address, or ""."""
    found = re.match(r"[\w+.-]+://([^/]*)@", address)
    return found[1] if found else ""


def _masked(match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    if _NO_SECRET.fullmatch(match.string[start:end]):
        return match[0]
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
