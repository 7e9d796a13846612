"""A study's QC report: one HTML file, with the verdict, the grid and the worst causes first."""

from collections.abc import Iterator, Sequence

import clinic
from clinic.qc.overview import Issue, Item, ItemKind, Overview, Signature, StudyResult
from clinic.report import study_sections
from clinic.report.html import Content, Html, badge, banner, page, section, some, table, tag
from clinic.report.issue_views import views
from clinic.report.study import GRID_COLUMNS, acceptance_note, by_dataset, headline, standing
from clinic.results import Verdict

N_WORST = 6

# Text is escaped, so this can stand nowhere else in a page.
_UNSIGNED = Html("<!-- signatures -->")
_SECTIONS = {
    "issues": "Findings and differences",
    "items": "What was checked",
    "unchecked": "What was not checked, or let through",
    "independence": "Who read what",
    "missing": "Missing values",
    "inputs": "Inputs",
}


def study_page(result: StudyResult, when: str) -> str:
    return page(f"QC report: {result.verdict}", lambda limit: _Page(result, limit).body(when))


def signed_page(report: str, signatures: Sequence[Signature]) -> str:
    """The report as it was reviewed, with nothing changed but the signatures."""
    rows = ([s.by, s.when, s.meaning, tag("code", s.evidence)] for s in signatures)
    block = tag("div.signed", table(["Signed by", "When (UTC)", "Meaning", "Evidence"], rows))
    return report.replace(_UNSIGNED, block, 1)


class _Page:
    def __init__(self, result: StudyResult, limit: int) -> None:
        self.result, self.overview, self.limit = result, result.overview, limit
        self.issues, self.more = some(self.overview.ranked(), limit, "in findings.csv")
        self.first_issue: dict[str, int] = {}
        for number, (item, _) in enumerate(self.issues):
            self.first_issue.setdefault(item.name, number)

    def body(self, when: str) -> Iterator[Content]:
        result, overview = self.result, self.overview
        facts: dict[str, Content] = {
            "Study": ", ".join(sorted({s for d in result.details.values() for s in d.studies})),
            "Production": overview.production,
            "QC side": overview.against,
            "Made (UTC)": when.replace("T", " ").removesuffix("Z"),
            "Evidence": tag("code", result.evidence[:16], title=result.evidence),
        }
        yield banner("QC report", result.verdict, result.verdict.upper(), headline(overview), facts)
        yield _UNSIGNED
        yield tag("nav", (tag("a", title, href=f"#{name}") for name, title in _SECTIONS.items()))
        parts = {
            "issues": self._issue_list(),
            "items": study_sections.checked(result, self.limit),
            "unchecked": study_sections.unchecked(result, self.limit),
            "independence": study_sections.independence(result, self.limit),
            "missing": study_sections.missing(result, self.limit),
            "inputs": study_sections.inputs(result, self.limit),
        }
        yield tag(
            "main",
            tag(
                "div.first",
                section("grid", "Datasets, logs and tables", self._grid()),
                section("worst", "Worst causes", self._worst()),
            ),
            (section(name, title, parts[name]) for name, title in _SECTIONS.items()),
        )
        yield tag(
            "footer",
            f"Made by clinic {clinic.__version__}. Evidence ",
            tag("code", result.evidence),
            ". The command clinic verify shows whether this page is unchanged, and clinic status "
            "whether it is still current. "
            "The tool supports a sponsor's validation; a person signs.",
        )

    def _grid(self) -> Iterator[Content]:
        datasets, more = some(list(by_dataset(self.overview).items()), self.limit, "datasets")
        rows = (
            [
                name,
                *(
                    self._cell(items[k]) if k in items else tag("span.quiet", "not done")
                    for k in GRID_COLUMNS
                ),
            ]
            for name, items in datasets
        )
        yield table(["Dataset", *GRID_COLUMNS.values()], rows, ".grid"), more
        others = [item for item in self.overview.items if not item.dataset]
        others.sort(key=lambda item: self.overview.verdict_of(item) is Verdict.PASS)
        shown, more = some(others, 12, "items, under What was checked")
        yield table(["Other items", "Result"], ([i.name, self._cell(i)] for i in shown), ".grid")
        yield more

    def _cell(self, item: Item) -> Html:
        words, verdict = standing(self.overview, item), self.overview.verdict_of(item)
        if item.kind is ItemKind.INDEPENDENCE:
            anchor = "independence"
        elif item.name in self.first_issue:
            anchor = f"issue-{self.first_issue[item.name]}"
        else:
            anchor = "unchecked" if verdict is Verdict.INCOMPLETE else "items"
        content = badge(verdict, words) if self.overview.counts(item) else tag("span.quiet", words)
        return tag("a", content, href=f"#{anchor}")

    def _worst(self) -> Content:
        broken = [
            tag(
                "li",
                tag("span.level.error", "error"),
                tag("span", tag("b", item.name), " ", item.error),
            )
            for item in self.overview.items
            if item.error
        ]
        found = [
            tag(
                "li",
                _level(self.overview, item, issue),
                tag("span", tag("a", item.name, href=f"#issue-{number}"), " ", _words(issue)),
            )
            for number, (item, issue) in enumerate(self.issues)
            if issue.fails and not self.overview.acceptance(item, issue)
        ]
        if not broken and not found:
            return tag("p", "Nothing fails. What was accepted, and what was not checked, is below.")
        n_open = len(broken) + sum(len(self.overview.open_issues(i)) for i in self.overview.items)
        more = tag("p", tag("a", f"All {n_open:,} that fail", href="#issues"))
        return tag("ol.worst", (broken + found)[:N_WORST]), more if n_open > N_WORST else None

    def _issue_list(self) -> Iterator[Content]:
        if not self.issues:
            yield tag("p", "None.")
            return
        facets = [_facets(self.overview, item, issue) for item, issue in self.issues]
        yield tag(
            "form.filters",
            tag("label", "Search (/)", tag("input", type="search", name="search")),
            (_choice(name, [each[name] for each in facets]) for name in facets[0]),
            tag("button", "Open all", type="button", name="unfold"),
            tag("output.quiet", name="count", aria_live="polite"),
            hidden="",
        )
        behind = {name: views(detail) for name, detail in self.result.details.items()}
        for number, (item, issue) in enumerate(self.issues):
            note = acceptance_note(self.overview, item, issue)
            yield tag(
                "details.issue",
                tag(
                    "summary",
                    _level(self.overview, item, issue),
                    tag("b", item.name),
                    tag("span", _words(issue), tag("p.note", note) if note else None),
                    tag("code", item.id_of(issue), title="The id for clinic accept"),
                ),
                tag("div.body", behind[item.name].get(issue.digest, "Nothing further is known.")),
                id=f"issue-{number}",
                **{f"data_{name}": value for name, value in facets[number].items()},
            )
        yield self.more


def _words(issue: Issue) -> Content:
    return issue.message, tag("span.quiet", f" {issue.extent}") if issue.extent else None


def _level(overview: Overview, item: Item, issue: Issue) -> Html:
    level = "accepted" if overview.acceptance(item, issue) else issue.level
    return tag(f"span.level.{level}", level)


def _facets(overview: Overview, item: Item, issue: Issue) -> dict[str, str]:
    accepted = overview.acceptance(item, issue)
    state = "accepted" if accepted else "fails" if issue.fails else "does not fail"
    return {
        "dataset": item.dataset or "none",
        "kind": item.kind,
        "level": issue.level,
        "state": state,
    }


def _choice(name: str, values: list[str]) -> Html:
    options = [tag("option", "all", value=""), *(tag("option", v) for v in dict.fromkeys(values))]
    return tag("label", name.capitalize(), tag("select", options, name=name))
