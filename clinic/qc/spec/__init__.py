"""Data against its specification."""

from collections.abc import Collection, Iterable

from clinic.datasets.dataset import Dataset
from clinic.datasets.spec import Spec
from clinic.qc.spec import attributes, contents, keys
from clinic.qc.spec.context import Context, SpecOutcome, SpecRule
from clinic.results import Finding, RuleStatus, Severity, counted, digest_of, listed

__all__ = ["SPEC_RULES", "SpecOutcome", "SpecRule", "check_spec", "check_spec_study"]

_ERROR, _WARNING = Severity.ERROR, Severity.WARNING

_ABSENT = SpecRule(
    "SP0001",
    "Every dataset of the spec is there",
    _WARNING,
    "One that the spec declares to have no data may be left out.",
    whole_study=True,
)
_UNDECLARED = SpecRule(
    "SP0002",
    "The dataset is in the spec",
    _WARNING,
    "A dataset that is not in the spec cannot be checked against it.",
)
_KEYS = SpecRule(
    "SP0010",
    "The declared keys are unique",
    _ERROR,
    "The keys are the spec's, or else those in a Dataset-JSON file. Missing counts as a value.",
)
_CHECKS = {
    SpecRule(
        "SP0003",
        "Every variable of the spec is in the dataset",
        _ERROR,
        "One that the spec declares to have no data may be left out.",
    ): attributes.absent_variables,
    SpecRule(
        "SP0004",
        "Every variable of the dataset is in the spec",
        _ERROR,
        "A working variable that was not dropped is the usual cause.",
    ): attributes.undeclared_variables,
    SpecRule(
        "SP0005",
        "The variables are in the spec's order",
        _WARNING,
        "The finding names the fewest variables that have to move.",
    ): attributes.order,
    SpecRule(
        "SP0006",
        "Each variable is numeric or character, as in the spec",
        _ERROR,
        "In Define-XML, integer and float are numeric and every other type is character.",
    ): attributes.types,
    SpecRule(
        "SP0007",
        "Text has the spec's length",
        _ERROR,
        "A value that is longer, in bytes, is an error, also at the value level. A stored length "
        "that merely differs is a warning. The length of a number is not checked.",
    ): contents.lengths,
    SpecRule(
        "SP0008",
        "The dataset and its variables have the spec's labels",
        _WARNING,
        "Letter case counts. A line break or a run of blanks counts as one blank.",
    ): attributes.labels,
    SpecRule(
        "SP0009",
        "Each variable has the spec's display format",
        _WARNING,
        "Where the spec gives a plain number's format and the dataset has none, it is a note.",
    ): attributes.formats,
    _KEYS: keys.unique,
    SpecRule(
        "SP0011",
        "A mandatory variable is never missing",
        _ERROR,
        "Special missing values count as missing. Value-level metadata is checked too.",
    ): contents.mandatory,
    SpecRule(
        "SP0012",
        "Each value is in its codelist",
        _ERROR,
        "Value-level codelists are checked too. A dictionary such as MedDRA is not checked.",
    ): contents.codelists,
    SpecRule(
        "SP0013",
        "Each value is of its data type",
        _WARNING,
        "An integer is whole, a number held as text is a number, and a date held as text is "
        "ISO 8601. Value-level metadata is checked too.",
    ): contents.data_types,
    SpecRule(
        "SP0014",
        "Each code stands beside its own decode",
        _ERROR,
        "It fails where RACE, beside RACEN, holds the decode of another code. PARAMCD and PARAM "
        "are checked alike. A decode that is merely worded otherwise does not fail.",
    ): contents.decodes,
    SpecRule(
        "SP0015",
        "What is declared to have no data has none",
        _WARNING,
        "Define-XML 2.1 declares this with HasNoData, for a dataset or for a variable.",
    ): contents.no_data,
    SpecRule(
        "SP0016",
        "All that the spec says of the dataset can be used",
        _WARNING,
        "A codelist that is not defined, or a where clause that cannot be read, checks nothing.",
    ): attributes.usable,
}

SPEC_RULES: tuple[SpecRule, ...] = (_ABSENT, _UNDECLARED, *_CHECKS)


def check_spec(
    dataset: Dataset,
    spec: Spec | None,
    adsl: Dataset | None = None,
    only: Collection[str] | None = None,
) -> list[SpecOutcome]:
    """What became of each rule about one dataset, or of those whose ids are in `only`.

    A rule that failed on one part and could not run on another has an outcome for each.
    """
    declared = spec.dataset(dataset.name) if spec else None
    source = spec.path.name if spec else ""
    context = Context(dataset, declared, source, adsl)
    outcomes = []
    for rule in SPEC_RULES:
        if rule.whole_study or (only is not None and rule.id not in only):
            continue
        if rule is _UNDECLARED and spec:
            outcomes += context.run(rule, attributes.undeclared_dataset)
        elif declared or (rule is _KEYS and dataset.keys):
            outcomes += context.run(rule, _CHECKS[rule])
        else:
            reason = "the dataset is not in the spec" if spec else "no spec was given"
            outcomes.append(SpecOutcome(rule.id, RuleStatus.NOT_APPLICABLE, reason))
    return outcomes


def check_spec_study(names: Iterable[str], spec: Spec | None) -> list[SpecOutcome]:
    """The rule about a whole study, whose datasets are `names`."""
    if spec is None:
        return [SpecOutcome(_ABSENT.id, RuleStatus.NOT_APPLICABLE, "no spec was given")]
    present = {name.upper() for name in names}
    absent = [d.name for d in spec.datasets.values() if not (d.name in present or d.no_data)]
    if not absent:
        return [SpecOutcome(_ABSENT.id, RuleStatus.PASSED)]
    finding = Finding(
        _ABSENT.id,
        _ABSENT.severity,
        absent[0] if len(absent) == 1 else "",
        f"The study lacks {counted(len(absent), 'dataset')} of {spec.path.name}: "
        f"{listed(absent, limit=50)}.",
        digest=digest_of(_ABSENT.id, absent),
    )
    return [SpecOutcome(_ABSENT.id, RuleStatus.FAILED, findings=(finding,))]
