"""Feed `offbeat.read` damaged files and random options under a memory cap. Only InputError may come back.

python benchmarks/fuzz_reading.py [CPU_SECONDS] [SEED]

An input that fails is kept in the folder that is printed. So is the last one, in case the process dies.
"""

import faulthandler
import gzip
import io
import random
import re
import resource
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from offbeat.core.errors import InputError
from offbeat.io import limits, read

MEMORY_CAP = 2 * 2**30
SLOWEST_SECONDS = 5
TOKENS = [
    *',,;;\t|\n\n\r""  .-+:/#%()[]{}\0\x1a\x1b\ufeffé٣²', "\r\n", "sep=;\n", "NaN", "inf", "null", "true",
    "Off", "Bad", "1e308", "-1e308", "1e-320", "9" * 30, "0x1F", "007", "1,234", "1.234,5", "1 ms", "2 GiB",
    "3 °C", "1 m2/s", "<5", "1970-01-01", "0001-01-01", "9999-12-31 23:59:60", "31/02/24", "Jan-75",
    "2024-W53", "2024Q4", "24:00", "12:30 PM", "2024-10-27 02:30", "2024-03-31 02:30", "+14:00", "Z", " CET",
    ".123456789", "1741597200", "45000.5", "20240131", "time", "Date", "year", "month", "hour", "host", "id",
    "label", "Total", '{"a":', "\\ud800",
]  # fmt: skip
OPTIONS = {
    "time": [
        "time",
        "none",
        "a",
        "Date,Time",
        "time:dmy",
        ":ymd",
        "a:ms",
        "a:ns",
        "a:excel",
        "a:order",
        "time:%d.%m.%Y",
    ],
    "id": ["host", "none", "a", "host,a", "time"],
    "columns": [["a"], ["host"], ["time", "b"]],
    "timezone": ["Europe/Berlin", "-03:30"],
    "separator": [";", "tab", "space", "1"],
    "decimal": [".", ","],
    "encoding": ["utf-16", "cp1250", "utf-8"],
    "header": [0, 1, 2, 30],
    "lines": ["2:", "3:9", ":1", "9:3", "500:"],
    "sheet": [1, 2],
}


def starting_files() -> list[bytes]:
    rows, noise = 24, np.random.default_rng(0).normal(900, 400, 24).round(2)
    times = pd.date_range("2024-10-26 20:00", periods=rows, freq="30min")
    wide = pd.DataFrame(
        {"time": times, "a": noise, "b": np.arange(rows) % 5, "on": noise > 900, "state": "Auto"}
    )
    frames = [
        wide,
        wide[["a"]],
        wide.assign(time=times[::2].repeat(2), host=["x", "007"] * (rows // 2)),
        wide.assign(time=times.as_unit("ms").asi8, a=[f"{x} ms" for x in noise]),
        wide.assign(time=times.tz_localize("+02:00")),
        wide.assign(Date=times.strftime("%m/%d/%y"), Time=times.strftime("%I:%M %p")).drop(columns="time"),
        wide.assign(year=2024, month=10, day=times.day, hour=times.hour).drop(columns="time"),
    ]
    matrix = '{"resultType":"matrix","result":[{"metric":{},"values":[[1,"2"],[2,"3"]]}]}'
    texts = [f'{{"status":"success","data":{matrix}}}']
    for frame in frames:
        european = frame.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M")
        texts += [
            frame.to_csv(index=False),
            f"Report\n\n{european}Total;1\n",
            frame.to_csv(sep="\t", header=False),
        ]
        texts += [frame.to_json(orient="records", lines=True, date_format="iso")]
    texts += [
        wide.to_json(orient=form, date_format="iso") for form in ("records", "split", "columns", "index")
    ]
    files = [text.encode() for text in texts]
    for frame in frames[:4]:
        for write in (frame.to_excel, frame.to_parquet, frame.to_feather):
            write(file := io.BytesIO())
            files.append(file.getvalue())
    return files


def damaged(raw: bytes, files: list[bytes], chance: random.Random) -> bytes:
    if raw.startswith(b"PK") and chance.random() < 0.8:  # inside the archive, to get past its checksums
        source, file = zipfile.ZipFile(io.BytesIO(raw)), io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            for name in source.namelist():
                part = source.read(name)
                archive.writestr(name, damaged(part, files, chance) if "sheet1" in name else part)
        return file.getvalue()
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        raw = raw[: 2**18]
        at, token = chance.randrange(len(raw) + 1), chance.choice(TOKENS).encode()
        end = at + chance.choice([0, 1, 5, 40])
        words = list(re.finditer(rb"[\w.:-]+", raw[:4000])) or [re.match(b"", raw)]
        word = chance.choice(words)
        way = chance.randrange(10)
        if way < 3:
            raw = raw[: word.start()] + token + raw[word.end() :]
        elif way == 3:
            raw = raw.replace(word[0][: chance.choice([1, 2, 30])] or b",", token, 300)
        elif way == 4:
            raw = raw[:at] + token + raw[end:]
        elif way == 5:
            raw = raw[:at] + chance.randbytes(min(end - at, 2)) + raw[at + min(end - at, 2) :]
        elif way == 6:
            raw = chance.choice([raw[:at], raw[at:], raw[:at] + raw[end:]])
        elif way == 7:
            raw = raw[:at] + (raw[at:end] or token) * chance.choice([2, 2, 30, 30, 1000]) + raw[end:]
        elif way == 8:
            raw = raw[:at] + chance.choice(files)[chance.choice([0, at]) :]
        else:
            raw = b"".join(
                chance.choices(raw.splitlines(keepends=True) or [b""], k=chance.choice([1, 3, 40]))
            )
    return raw


def check(path: Path, options: dict) -> None:
    found = read(path, **options)
    for series in found.values() if isinstance(found, dict) else [found]:
        assert np.isfinite(series.values).all()
        assert series.values.shape == series.missing.shape == (len(series), len(series.channels))
        assert series.time is None or (series.time[1:] > series.time[:-1]).all()
        assert len(series.input_rows) == len(series.row_of_input) <= series.input_length
        assert all(note.isprintable() for note in series.notes)


def main(seconds: float, seed: int) -> int:
    files, chance, folder = starting_files(), random.Random(seed), Path(tempfile.mkdtemp(prefix="fuzz-"))
    print(f"Inputs are kept in {folder}", flush=True)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    faulthandler.enable()
    warnings.simplefilter("error")
    outcomes, usual_piece, path = Counter(), limits.MAX_LINE_BYTES, folder / "last"
    stop = time.process_time() + seconds
    while (start := time.process_time()) < stop:
        raw = damaged(chance.choice(files), files, chance)
        wrap = chance.choices(
            [bytes, gzip.compress, lambda b: b.decode("latin-1").encode("utf-16")], [18, 1, 1]
        )
        path.write_bytes(wrap[0](raw))
        options = {key: chance.choice(values) for key, values in OPTIONS.items() if chance.random() < 0.06}
        limits.MAX_LINE_BYTES = chance.choice([usual_piece] * 4 + [400])  # as if the file were long
        try:
            check(path, options)
            outcome = "read"
        except InputError:
            outcome = "refused"
        except Exception as error:
            ours = [
                frame
                for frame in traceback.extract_tb(error.__traceback__)
                if "site-packages" not in frame.filename
            ]
            outcome = f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}"
            if outcome not in outcomes:
                print(f"{outcome}: {str(error)[:200]!r}", flush=True)
        outcome = "slow" if time.process_time() - start > SLOWEST_SECONDS else outcome
        if outcome not in (*outcomes, "read", "refused"):
            print(f"  kept as {path.rename(folder / str(outcomes.total())).name}, with {options}", flush=True)
        outcomes[outcome] += 1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{outcomes.total():,} inputs, peak memory {peak:.0f} MB: {dict(outcomes)}")
    return bool(outcomes.keys() - {"read", "refused"})


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 600, int(sys.argv[2]) if sys.argv[2:] else 0))
