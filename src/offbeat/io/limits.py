"""How large an input may be."""

from offbeat.core.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_JSON_BYTES = 2**29
MAX_LINE_BYTES = 2**23
MAX_PACKING, FREELY_PACKED_BYTES = 200, 2**27
MAX_CELLS = 10**9
MAX_COLUMNS = 20_000
MAX_SERIES = 1_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The input unpacks to more than {MAX_BYTES / 2**30:g} GiB; split it, or save it as Parquet."
        )


def check_packing(unpacked: int, packed: int) -> None:
    """Tables shrink to a tenth or so. Much more is a file that was made to fill the memory, or a mistake."""
    check_bytes(unpacked)
    if unpacked > max(FREELY_PACKED_BYTES, MAX_PACKING * packed):
        raise InputError(
            f"The input unpacks to over {MAX_PACKING} times its size; if it is a table, unpack it first."
        )


def check_line(size: int) -> None:
    if size > MAX_LINE_BYTES:
        raise InputError(
            f"A line is longer than the limit of {MAX_LINE_BYTES / 2**20:g} MiB; give one line per time."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The input has {columns:,} columns and the limit is {MAX_COLUMNS:,}; "
            "give one row per time and one column per channel."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(f"The input has {rows * columns:,} cells and the limit is {MAX_CELLS:,}; split it.")


def check_series(count: int) -> None:
    if count > MAX_SERIES:
        raise InputError(
            f"The input has {count:,} ids and the limit is {MAX_SERIES:,}; split it, or name another --id."
        )


def check_filled(rows: int, columns: int, filled: int, what: str = "The input") -> None:
    """A table is one rectangle, which a small file with a few far-away cells can make enormous."""
    if rows * columns > max(10**6, 100 * filled):
        raise InputError(
            f"{what} spans {rows:,} rows and {columns:,} columns, but is nearly empty; "
            "delete any stray cells beyond the table, or give each value a row of its own."
        )
    check_shape(rows, columns)
