"""Packs files into a tar.gz in parts that each fit a ConfigMap, so that an edit changes only the part that holds it.

Each part is a gzip member of its own, and is named for its contents. Joined in order, the parts are one archive.
"""

import codecs
import gzip
import hashlib
import os
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from gpuyard.operations.errors import OperationError
from gpuyard.operations.workloads.code.listing import SECRET, Listing

# A ConfigMap holds 1 MiB, and gzip adds a little to what it cannot compress.
_PART_BYTES = 10**6
# One time for all files, so that a fresh clone has the same parts. Zip files, and so wheels, need one after 1980.
_MODIFIED = 946684800
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(\\n|\s)+([\w+/]{40}|Proc-Type)")


class Part(NamedTuple):
    name: str
    data: bytes


def packed(listing: Listing, texts: Mapping[str, str]) -> list[Part]:
    """The archive of `listing` and of more files' `texts`. A private key moves to the listing's `left_out`."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(_part, _pieces(_members(listing, texts))))


def _part(piece: bytes) -> Part:
    return Part(f"gpuyard-code-{hashlib.sha256(piece).hexdigest()[:24]}", gzip.compress(piece, 6, mtime=0))


def _members(listing: Listing, texts: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    for path, entry in sorted(listing.entries.items()):
        if path in texts:
            continue
        if entry.kind != "file":
            kind = tarfile.DIRTYPE if entry.kind == "folder" else tarfile.SYMTYPE
            yield path, _member(path, b"", True, kind, entry.target)
            continue
        with entry.source.open("rb") as file:
            content = file.read(entry.size + 1)
        if len(content) > entry.size:
            raise OperationError(f"{entry.source} grew while it was read. Try again, or list it in .gitignore.")
        if not entry.named and _PRIVATE_KEY.search(content):
            listing.left_out[path] = SECRET
            del listing.entries[path]
        else:
            yield path, _member(path, _runnable(path, content, entry.executable), entry.executable)
    for name, text in sorted(texts.items()):
        yield name, _member(name, text.encode(), True)


def _runnable(path: str, content: bytes, executable: bool) -> bytes:
    """`content`, without the byte order mark and the line ends of Windows if it is a script, which they would break."""
    bare = content.removeprefix(codecs.BOM_UTF8)
    is_script = path.endswith((".sh", ".bash")) or (executable and bare.startswith(b"#!"))
    return bare.replace(b"\r\n", b"\n") if is_script and b"\0" not in bare else content


def _member(path: str, content: bytes, executable: bool, kind: bytes = tarfile.REGTYPE, target: str = "") -> bytes:
    header = tarfile.TarInfo(path)
    header.type, header.linkname, header.size, header.mtime = kind, target, len(content), _MODIFIED
    header.mode = 0o755 if executable else 0o644
    return header.tobuf(tarfile.GNU_FORMAT) + content + bytes(-len(content) % tarfile.BLOCKSIZE)


def _pieces(members: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """Cuts the archive between files. Some cuts depend only on a file's own path and size, so no edit moves them."""
    piece = bytearray()
    for path, member in members:
        if piece and len(piece) + len(member) > _PART_BYTES:
            yield bytes(piece)
            piece.clear()
        piece += member
        if len(member) > _PART_BYTES or zlib.crc32(os.fsencode(path)) % (2 * _PART_BYTES) < len(member):
            yield from (bytes(piece[at : at + _PART_BYTES]) for at in range(0, len(piece), _PART_BYTES))
            piece.clear()
    yield bytes(piece) + bytes(2 * tarfile.BLOCKSIZE)
