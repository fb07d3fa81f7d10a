"""What the package says that it needs is what it was tested with."""

import runpy
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from protodoctor.core.files import PIPELINE

PROJECT = tomllib.loads((PIPELINE / "pyproject.toml").read_text())["project"]
problem = runpy.run_path(str(PIPELINE / "workflow/check_platform.py"))["problem"]


def test_each_lower_bound_is_the_locked_release():
    def versions(lines, operator):
        return {
            canonicalize_name(needed.name): Version(limit.version).release[:2]
            for needed in map(Requirement, lines)
            for limit in needed.specifier
            if limit.operator == operator
        }

    locked = versions((PIPELINE / "requirements.lock").read_text().splitlines(), "==")
    bounds = versions(PROJECT["dependencies"], ">=")
    assert len(bounds) == len(PROJECT["dependencies"])
    assert bounds == {name: locked[name] for name in bounds}


@pytest.mark.parametrize(
    ("machine", "named"),
    [
        (((3, 10), "Linux", "x86_64", True, True), "3.11 to 3.14"),
        (((3, 15), "Linux", "x86_64", True, True), "3.11 to 3.14"),
        (((3, 14), "Linux", "x86_64", False, True), "cc is missing"),
        (((3, 12), "Darwin", "x86_64", True, True), "Intel Macs"),
        (((3, 12), "Darwin", "arm64", True, False), "libomp"),
        (((3, 12), "Windows", "AMD64", True, True), "WSL"),
    ],
)
def test_make_stops_early_where_the_install_would_fail(machine, named):
    assert named in problem(*machine)
    assert problem((3, 11), "Linux", "x86_64", False, False) is None


def test_the_citation_names_this_version():
    assert yaml.safe_load((PIPELINE / "CITATION.cff").read_text())["version"] == PROJECT["version"]
