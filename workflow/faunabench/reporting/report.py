"""`report.html`: a study's tables, figures and clip in one file that needs no other."""

import base64
import mimetypes
import shlex
from functools import partial
from importlib.metadata import version
from pathlib import Path

import jinja2

from faunabench.common.files import write_text
from faunabench.common.provenance import read_records
from faunabench.evaluation import events
from faunabench.reporting.contents import study_tables
from faunabench.reporting.event_tables import wide_box_share
from faunabench.reporting.origins import origin
from faunabench.reporting.outline import Outline
from faunabench.reporting.paper import read_paper
from faunabench.reporting.table import Table


def write_report(study: Path, path: Path) -> None:
    outline, tables = Outline.read(study), study_tables(study)

    def embed(name: str) -> str | None:
        """The file as an address; None if the study's data could not give it."""
        if not (study / name).is_file():
            return None
        content = base64.b64encode((study / name).read_bytes()).decode()
        return f"data:{mimetypes.guess_type(name)[0]};base64,{content}"

    def shown_for(name: str) -> list[Table]:
        """The paper's tables that were made from this one, or else itself."""
        numbered = [table for table in tables if table.source == name]
        return numbered or [table for table in tables if table.name == name and len(table.frame)]

    outlines = {"": outline} | (
        {"unseen/": Outline.read(study / "unseen")} if outline.unseen else {}
    )
    records = read_records(study)
    makers = {output: number for number, each in enumerate(records) for output in each["outputs"]}
    behind: set[int] = set()  # the jobs that a cell leads to, at any remove

    def job_of(path: str | None) -> int | None:
        if (number := makers.get(path)) is not None and number not in behind:
            behind.add(number)
            for source in records[number]["inputs"]:
                job_of(source)
        return number

    loader = jinja2.PackageLoader("faunabench", "reporting")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    page = environment.get_template("report.html.jinja").render(
        study=outline,
        paper=read_paper(outline.paper) if outline.paper else None,
        simulated=bool(outline.simulated) or any(table.simulated for table in tables),
        wide_boxes=wide_box_share(study) if outline.events else None,
        definitions=events,
        shown_for=shown_for,
        embed=embed,
        job_of=job_of,
        origin=partial(origin, outlines),
        jobs=lambda: [(number, records[number]) for number in sorted(behind)],
        exists=lambda name: not Path(name).is_absolute() and (study / name).exists(),
        command_line=shlex.join,
        version=version("faunabench"),
    )
    write_text(path, page)
