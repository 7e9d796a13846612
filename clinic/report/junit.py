"""JUnit XML, which build servers read."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from clinic.report.text import visible


@dataclass(frozen=True)
class Case:
    group: str
    name: str
    failure: str = ""
    #: It could not be judged. That is never `skipped`, which a build server takes for a pass.
    error: str = ""
    output: str = ""


def junit_xml(name: str, cases: Sequence[Case]) -> str:
    counts = {
        "tests": str(len(cases)),
        "failures": str(sum(bool(case.failure) for case in cases)),
        "errors": str(sum(bool(case.error) for case in cases)),
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name=name)
    for case in cases:
        names = {"classname": visible(case.group), "name": visible(case.name)}
        element = ElementTree.SubElement(suite, "testcase", names)
        for kind, text in (
            ("failure", case.failure),
            ("error", case.error),
            ("system-out", case.output),
        ):
            if text:
                lines = list(map(visible, text.split("\n")))
                message = {} if kind == "system-out" else {"message": lines[0]}
                ElementTree.SubElement(element, kind, message).text = "\n".join(lines)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
