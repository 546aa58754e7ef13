"""How large an input may be."""

from offbeat.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_CELLS = 10**9
MAX_COLUMNS = 20_000
MAX_SERIES = 1_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The input unpacks to more than {MAX_BYTES / 2**30:g} GiB; split it, or save it as Parquet."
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
