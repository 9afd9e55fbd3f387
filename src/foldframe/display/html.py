"""Reports and scores as HTML. The template engine escapes every value."""

from functools import cache

lazy import jinja2

from foldframe.display.text import Data


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("foldframe.display"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def report(data: Data, whole_page: bool) -> str:
    return _templates().get_template("page.html" if whole_page else "report.html").render(data)


def scores(data: Data) -> str:
    return _templates().get_template("scores.html").render(data)
