"""Which part of an address is a secret."""

import pytest

from perfstudy.spec import passwords
from perfstudy.spec.errors import InputError


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("https://me:hush@host/x.git", "https://me:***@host/x.git"),
        ("https://hush@host/x.git", "https://***@host/x.git"),
        ("https://hushhushhushhushhushhush:x-oauth-basic@host/x", "https://***@host/x"),
        ("https://me:hu/sh+x=@host/x.git", "https://me:***@host/x.git"),
        ("https://me@site.org:hu@sh@host/x.git", "https://me@site.org:***@host/x.git"),
        ("postgres://me:hush@db:5432/x", "postgres://me:***@db:5432/x"),
        ("https_proxy=me:hush@proxy.site:3128 make", "https_proxy=me:***@proxy.site:3128 make"),
        ("https://host/get?a=1&access_token=hush", "https://host/get?a=1&access_token=***"),
    ],
)
def test_a_secret_is_masked_and_comes_back(written, shown):
    assert passwords.hidden(written) == shown
    assert passwords.restored(shown, passwords.by_mask(passwords.addresses_in(written))) == written
    content = bytearray(written.encode())
    assert passwords.hide_in_place(content) and b"hu" not in content and len(content) == len(written)


@pytest.mark.parametrize(
    "text",
    [
        "ssh://git@host:22/x.git",
        "git@host:group/x.git",
        "https://host:8080/package@1.2",
        "docker://ubuntu:24.04@sha256:0123",
        "https://ci:$TOKEN@host/x.git",
        "spack install hdf5@1.12:1.14",
    ],
)
def test_anything_else_stays(text):
    assert passwords.hidden(text) == text and not passwords.hide_in_place(bytearray(text.encode()))


def test_addresses_that_differ_only_in_their_secret_are_refused():
    with pytest.raises(InputError, match="differ only in what is hidden"):
        passwords.by_mask(["https://host/get?key=a", "https://host/get?key=b"])
