"""Passwords in addresses. They are masked as a file is read, and only a starting step gets them back."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from mmap import mmap

from perfstudy.spec.errors import InputError

MASK = "***"
# What is secret is the one group of each that takes part. Over HTTP, a token often stands as the user's name,
# alone or before a dummy password. A proxy is often written without its scheme. A conda channel has its token
# after /t/. A port with a path is no password, and nor is an image's digest.
_SECRET = r"""(?x)
    (?:(?<=http)|(?<=https))://([^\s/'"<>`:@]+:?|[^\s/'"<>`:@]{20,}:[^\s/'"<>`]+)@(?![^\s/'"<>`]*@)
  | ://[^\s/'"<>`:]*:(?!\d+/)([^\s/'"<>`]+|[^\s'"<>`@]+)@(?!sha\d+:)
  | (?<![^\s='"])[\w.%-]+:([^\s/'"<>`:]+)@(?!sha\d+:)[\w.-]+:\d
  | (?<=/t/)([\w-]{20,})(?=/)
  | (?<=[?&])(?i:[\w-]*(?:token|signature|secret|password|api_?key)|sig|key)=([^\s&'"<>`\\\#,;)\]}]+)
"""
_SECRET_TEXT, _SECRET_BYTES = re.compile(_SECRET), re.compile(_SECRET.encode())
_OF_A_PROXY = r"""(?<![^\s='"])[\w.%-]{1,64}:[^\s/'"<>`:\x00]{1,200}@[\w.-]+:\d+"""
_ADDRESS = re.compile(rf"""[A-Za-z][\w+.-]{{0,20}}://[^\s'"<>`]+|{_OF_A_PROXY}""")
_ADDRESS_BYTES = re.compile(rb"""://[^\s'"<>`\x00]+""")
_PROXY_BYTES, _HOST_AND_PORT = re.compile(_OF_A_PROXY.encode()), re.compile(rb"@[\w.-]{1,255}:\d")
SECRET_NAME = re.compile(r"(?i)TOKEN|SECRET|PASSW|API_?KEY|_KEY$|CREDENTIAL")
_SHORTEST_SECRET = 8
_NO_SECRET = re.compile(r"\*+|([^:]*:)?(\$\w+|\$\{\w+\}?|\$\(.*|\{\{.*)")  # a variable stands for it

Passwords = Mapping[str, str]  # addresses as they were written, by their masked form


def hidden(text: str) -> str:
    """Return the text with a mask in place of each password."""
    if "://" not in text and "@" not in text:
        return text
    return _ADDRESS.sub(lambda address: _SECRET_TEXT.sub(_masked, address[0]), text)


def without_secrets(output: str, more: Iterable[bytes] = ()) -> str:
    """A program may also print a token of the user's shell, as `set -x` does."""
    for secret in map(os.fsdecode, _with_the_shells(more)):
        output = output.replace(secret, MASK)
    return hidden(output)


def secrets_of_the_shell() -> dict[str, str]:
    values = ((name, os.environ[name]) for name in os.environ if SECRET_NAME.search(name))
    return {name: value for name, value in values if len(value) >= _SHORTEST_SECRET and value[0] != "/"}


def _with_the_shells(secrets: Iterable[bytes]) -> list[bytes]:
    return sorted({*secrets, *map(os.fsencode, secrets_of_the_shell().values())}, key=len, reverse=True)


def hide_in_place(content: bytearray | mmap, more: Iterable[bytes] = ()) -> bool:
    """Like `without_secrets`, for a file of any size. It keeps its length, which a step's list of files has.

    Return whether there was any.
    """
    found = False
    for secret in _with_the_shells(more):
        for match in re.finditer(re.escape(secret), content):
            content[match.start() : match.end()], found = b"*" * len(secret), True
    proxies = _PROXY_BYTES.finditer(content) if _HOST_AND_PORT.search(content) else ()
    for address in [*_ADDRESS_BYTES.finditer(content), *proxies]:
        for match in _SECRET_BYTES.finditer(content, address.start(), address.end()):
            start, end = match.span(match.lastindex or 0)
            if not _NO_SECRET.fullmatch(content[start:end].decode(errors="replace")):
                content[start:end], found = b"*" * (end - start), True
    return found


def addresses_in(text: str) -> Iterator[str]:
    """Yield those that have a password, each up to where a variable could change it."""
    if "://" not in text and "@" not in text:
        return
    for address in _ADDRESS.findall(text):
        if ends := [match.end() for match in _SECRET_TEXT.finditer(address) if _masked(match) != match[0]]:
            yield address[: ends[-1]] + address[ends[-1] :].partition("$")[0]


def by_mask(addresses: Iterable[str]) -> Passwords:
    found: dict[str, str] = {}
    for address in addresses:
        if found.setdefault(masked := hidden(address), address) != address:
            raise InputError(
                f"two addresses differ only in what is hidden as a password, in {masked}. "
                "Take that part from a variable: one of the study's, or for a secret one of your shell."
            )
    return found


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
