"""Where bytes become text, for files and live feeds alike."""

import codecs

JUDGED_BYTES = 2**22
# Left to choose among all encodings, the library takes the one degree sign of a Western file for Big5.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
WESTERN = "Read the text as Western European; if names look wrong, give --encoding."


class Decoder:
    """For the `stated` encoding, or else for the one that the whole lines of `head` are in."""

    def __init__(self, head: bytes, stated: str | None, errors: str = "backslashreplace") -> None:
        self.encoding = stated or _encoding(head)
        self.is_western = not stated and self.encoding in _ENCODINGS[2:]
        self.is_needed = self.encoding != "utf_8" or codecs.BOM_UTF8 in head
        """Arrow and `json` take plain UTF-8 as it is."""
        self.codec = codecs.getincrementaldecoder(self.encoding)(errors)

    def __call__(self, block: bytes, is_last: bool = False) -> str:
        # Files that were joined end to end have a byte-order mark each.
        return self.codec.decode(block, is_last).replace("\ufeff", "")


def _encoding(head: bytes) -> str:
    from charset_normalizer import from_bytes

    # The library judges by how much a sample looks like prose, which numbers never do, so it gets no sample.
    match = from_bytes(
        head, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is None:
        raise UnicodeError
    return match.encoding


def whole_lines(head: bytes) -> bytes:
    """Without a last character that may be cut in two."""
    end = max(head.rfind(b"\n"), head.rfind(b"\r"))
    return head[: end + end % 2] if end > 0 else head
