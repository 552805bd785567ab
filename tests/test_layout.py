"""The shape of the source."""

import re

from evidence_learning.locations import PACKAGE

# A part of the package may import only from those before it.
STAGES = """
    errors settings locations storage config_files data compute models simulation fitting
    analysis theory config lineup study api recovery plots report runtime command
""".split()  # noqa: SIM905


def test_imports_point_one_way_and_only_the_command_uses_snakemake():
    for path in PACKAGE.rglob("[!_]*.py"):
        stage, source = path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path.read_text()
        # The config gathers each stage's settings, which import nothing of their stage.
        imported = set(
            re.findall(r"from evidence_learning\.(\w+)\b(?!\.settings|\.cluster)", source)
        )
        assert imported <= set(STAGES[: STAGES.index(stage) + 1]), path
        uses_snakemake = re.search(r"^ *(from|import) snakemake", source, re.MULTILINE)
        assert stage == "command" or not uses_snakemake, path
