"""`report.html`: a study's tables, figures and clip in one file that needs no other."""

import base64
import mimetypes
from importlib.metadata import version
from pathlib import Path

import jinja2

from faunabench.common.files import write_text
from faunabench.reporting.outline import Outline
from faunabench.reporting.scores import study_tables


def write_report(study: Path, path: Path) -> None:
    def embed(name: str) -> str:
        content = base64.b64encode((study / name).read_bytes()).decode()
        return f"data:{mimetypes.guess_type(name)[0]};base64,{content}"

    loader = jinja2.PackageLoader("faunabench", "reporting")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    page = environment.get_template("report.html.jinja").render(
        study=Outline.read(study),
        tables=study_tables(study),
        embed=embed,
        version=version("faunabench"),
    )
    write_text(path, page)
