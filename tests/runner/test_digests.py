"""What reruns a job: every form of import is followed."""

import pytest

from protodoctor.runner.digests import files_behind, modules_behind


@pytest.mark.parametrize(
    "statement",
    [
        "import package.other",
        "import package.other as short",
        "from package import other",
        "from package import (\n    nothing,\n    other,\n)",
        "from package.other import name",
        "from . import other",
        "from .other import name",
        "def later():\n    from ..package.other import name",
    ],
)
def test_an_import_is_followed_to_the_end(tmp_path, statement):
    package = tmp_path / "package"
    package.mkdir()
    texts = {
        "start.py": statement,
        "other.py": 'QUERY = Path(__file__).with_name("query.sql")',
        "query.sql": "SELECT 1",
        "unused.py": "",
    }
    for name, text in texts.items():
        (package / name).write_text(text)
    found = files_behind(package / "start.py", tmp_path)
    assert {path.name for path in found} == {"start.py", "other.py", "query.sql"}


def test_training_depends_on_its_own_code_and_on_no_wording():
    modules = ("models.fitting", "models.nn.model", "models.sequence.concare")
    training = set().union(*map(modules_behind, modules))
    assert {"models.nn._kernels.recurrent_kernels", "features.scaling"} < training
    assert not [name for name in training if name.startswith(("report", "models.tabular"))]
    assert "models.sequence.aicare" not in training
