"""Keeping other sites' pages, in the user's own browser, away from a local server."""

from collections.abc import Mapping
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from ner_mtl.integrations.http.refusal import Refusal


def host_name(address: str) -> str:
    """Of `name`, `name:port` or a URL; empty if it is none of them."""
    try:
        return (urlsplit(address if "://" in address else f"//{address}").hostname or "").rstrip(".")
    except ValueError:
        return ""


@lru_cache(maxsize=64)
def _is_ours(host: bytes, names: frozenset[str]) -> bool:
    """DNS rebinding needs a name that its site controls, so any bare address is safe."""
    name = host_name(host.decode("latin-1"))
    try:
        ip_address(name)
    except ValueError:
        return name in names or name.rpartition(".")[2] == "localhost"
    return True


def check_sender(method: str, headers: Mapping[bytes, bytes], names: frozenset[str] | None) -> None:
    if names is not None and not _is_ours(headers.get(b"host", b"localhost"), names):
        raise Refusal(403, "this server does not answer to that Host; start it with --allow-host NAME")
    # Without CORS such a page could not read the answer, but it could still keep the server busy.
    is_foreign = method == "POST" and headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
    if is_foreign and host_name(headers.get(b"origin", b"").decode("latin-1")) not in (names or ()):
        raise Refusal(403, "another site's page may not post here; start the server with --allow-host NAME")
