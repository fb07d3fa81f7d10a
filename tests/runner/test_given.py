"""Settings reach the workflow as they were typed or saved."""

import pytest
from snakemake.cli import parse_config
from snakemake.common.configfile import load_configfile

from protodoctor.core.errors import InputError
from protodoctor.runner.command import snakemake_command
from protodoctor.runner.given import as_typed


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("out", "2024_01_05"),
        ("out", "007"),
        ("out", "1.10"),
        ("out", "1e3"),
        ("out", "True"),
        ("out", "run #2"),
        ("data", "[old] export"),
        ("where", "sex = 'female'"),
        ("where", "'MICU' = care_unit AND sex = 'male'"),
    ],
)
def test_a_name_on_the_command_line_stays_text(key, text):
    pairs = [f"{key}={text}", "hours=24"]
    assert as_typed(parse_config(pairs), [], pairs) == {key: text, "hours": 24}


@pytest.mark.parametrize("name", ["2024_01_05", "2024-01-05", "010", "1.10", "12:30", "no"])
def test_a_name_in_a_config_file_stays_text(tmp_path, name):
    path = tmp_path / "study.yaml"
    path.write_text(f"out: {name}\nhours: 24\n")
    assert as_typed(load_configfile(path), [path], []) == {"out": name, "hours": 24}


def test_a_key_that_is_given_twice_is_refused(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text("hours: 24\nmodels: lr\nhours: 48\n")
    with pytest.raises(InputError, match=r"Line 3 .* hours is given twice"):
        as_typed(load_configfile(path), [path], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("spelling", [["--configfile", "{}"], ["--configfile={}"]])
def test_a_config_file_as_windows_saves_it(tmp_path, monkeypatch, encoding, spelling):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "my study.yaml"
    path.write_bytes("# Réanimation\r\nout: résultats\r\nhours: 24\r\n".encode(encoding))
    command = snakemake_command(["all", *(word.format(path) for word in spelling), "-c", "2"])
    assert command[-2:] == ["-c", "2"]
    copy = command[-3].removeprefix("--configfile=")
    assert load_configfile(copy) == {"out": "résultats", "hours": 24}
