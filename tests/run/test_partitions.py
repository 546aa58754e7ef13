import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import offbeat
from offbeat.io.files import partitions
from tests.run.made_up import SPIKES, fleet


def write(table, folder, layout):
    """Lay the table out as a dataset, and give it back in the order of the dataset's rows."""
    keys = {"date": table.time.dt.strftime("%Y-%m-%d"), "host": table.host, "bucket": table.index // 900}
    if layout == "parts":
        folder.mkdir()
        for number, rows in enumerate(np.array_split(table.index, 5)):
            table.loc[rows].to_parquet(folder / f"part-{number}.parquet", index=False, row_group_size=250)
        return table
    table = table.assign(**{key: keys[key] for key in layout.split("/")})
    table.to_parquet(folder, partition_cols=layout.split("/"), index=False)
    return table.sort_values(layout.split("/"), kind="stable")[["host", "time", "cpu"]]


@pytest.mark.parametrize("id", ["host", None])
@pytest.mark.parametrize("layout", ["host", "date", "date/host", "parts"])
def test_a_dataset_gives_what_its_rows_give_as_one_table(tmp_path, layout, id):
    table = write(fleet(), tmp_path / "lake", layout)
    found, expected = offbeat.detect(tmp_path / "lake", id=id), offbeat.detect(table, id="host")
    assert [incident.series for incident in found.incidents] == sorted(SPIKES)
    assert found.incidents == expected.incidents
    np.testing.assert_array_equal(found.scores, expected.scores)


def test_a_key_that_is_not_named_is_neither_an_id_nor_a_channel(tmp_path):
    write(fleet(), tmp_path / "lake", "bucket")
    assert offbeat.detect(tmp_path / "lake", id="host").incidents == offbeat.detect(fleet()).incidents


@pytest.mark.parametrize("columns", [None, ["cpu", "disk"]])
def test_a_channel_that_only_some_series_have_is_read_as_in_one_table(tmp_path, columns):
    table = fleet()
    table["disk"] = table.cpu.where(table.host == "host-01")
    table.to_parquet(tmp_path / "lake", partition_cols=["host"], index=False)
    found, expected = (
        offbeat.detect(data, id="host", columns=columns) for data in (tmp_path / "lake", table)
    )
    assert (found.incidents, found.notes, found.unchecked) == (expected.incidents, expected.notes, {})


def test_a_pattern_chooses_among_the_partitions(tmp_path):
    write(fleet(), tmp_path / "lake", "host")
    result = offbeat.detect(f"{tmp_path}/lake/host=host-0[0-4]", id="host")
    assert [incident.series for incident in result.incidents] == ["host-02"]


def test_a_large_file_is_cut_too(tmp_path, monkeypatch):
    fleet().to_parquet(tmp_path / "long.parquet", row_group_size=500)
    whole = offbeat.detect(tmp_path / "long.parquet")
    monkeypatch.setattr(partitions.dataset, "LARGE_ROWS", 100)
    cut = offbeat.detect(tmp_path / "long.parquet")
    assert "Split the rows into series by 'host'." in cut.notes
    assert cut.incidents == whole.incidents


def test_series_that_the_likely_id_would_mix_stay_apart(tmp_path):
    table = fleet().rename(columns={"host": "where"}).assign(metric="cpu")
    table.to_parquet(tmp_path / "lake", partition_cols=["metric"], index=False)
    result = offbeat.detect(tmp_path / "lake")
    assert [incident.series.rpartition(":")[2] for incident in result.incidents] == sorted(SPIKES)


@pytest.mark.parametrize("id", [None, "host"])
@pytest.mark.parametrize("files", [("site=a/x", "site=a/y"), ("site=a/x", "site=b/x"), ("part-0", "part-1")])
def test_files_that_cover_the_same_times_are_never_averaged(tmp_path, files, id):
    for name, table in zip(files, (fleet(3), fleet(3).assign(cpu=lambda t: 100 - t.cpu)), strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        table.to_parquet(tmp_path / f"{name}.parquet")
    assert [incident.kind for incident in offbeat.detect(tmp_path, id=id).incidents] == ["spike", "dip"]


def test_files_of_their_own_stay_apart(tmp_path):
    for name in "north", "south":
        fleet(3).to_parquet(tmp_path / f"{name}.parquet")
    names = [incident.series for incident in offbeat.detect(tmp_path, id="host").incidents]
    assert names == [f"{tmp_path}/{name}.parquet:host-02" for name in ("north", "south")]


def test_a_damaged_part_is_named_and_the_rest_are_checked(tmp_path):
    write(fleet(), tmp_path / "lake", "host")
    (part,) = (tmp_path / "lake/host=host-00").iterdir()
    part.write_bytes(part.read_bytes()[:100])
    result = offbeat.detect(tmp_path / "lake", id="host")
    assert list(result.unchecked) == [str(part)]
    assert len(result.incidents) == len(SPIKES)


def test_a_wrong_id_is_one_mistake(tmp_path):
    write(fleet(), tmp_path / "lake", "date")
    with pytest.raises(offbeat.InputError, match="did you mean 'host'"):
        offbeat.detect(tmp_path / "lake", id="hots")


@given(
    files=st.lists(
        st.lists(st.sampled_from(["a", " a", "b", "007", "7", "", None, "é"]), max_size=30),
        min_size=1,
        max_size=3,
    ).filter(any),
    group=st.integers(1, 12),
    workers=st.integers(1, 3),
)
def test_the_pieces_hold_each_row_once_in_its_own_series(tmp_path_factory, files, group, workers):
    folder, first = tmp_path_factory.mktemp("lake"), 0
    for number, hosts in enumerate(files):
        values = pa.array(np.arange(first, first := first + len(hosts)) + 0.5)
        table = pa.table({"host": pa.array(hosts, pa.string()), "value": values})
        parquet.write_table(table, folder / f"part-{number}.parquet", row_group_size=group)
    reading = {"id": "host", "columns": ["value"]}
    dataset = partitions.find_dataset(str(folder), sorted(map(str, folder.iterdir())), reading)
    pieces = partitions.cut([(part, partitions.count_ids(part)) for part in dataset.parts], workers)

    hosts = pd.Series([(host or "").strip() for hosts in files for host in hosts])
    assert [id for piece in pieces for id in piece.ids] == hosts.unique().tolist()
    for piece in pieces:
        found = piece.read(reading)
        assert set(found) == set(piece.ids)
        for id, series in found.items():
            assert series.input_rows.tolist() == hosts.index[hosts == id].tolist()
            assert series.values[:, 0].tolist() == (series.input_rows + 0.5).tolist()
