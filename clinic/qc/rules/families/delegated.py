"""Rules that are judged elsewhere: by the readers, by the spec, or by the study's own settings."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from clinic.errors import ClinicError
from clinic.expr import Expression, compile_expression
from clinic.qc.rules.families.slips import is_typo
from clinic.qc.rules.result import Reason
from clinic.qc.rules.scope import Fault, NotApplicableError, Outcomes, Scope, on_rows
from clinic.qc.rules.study import Study
from clinic.qc.spec import SpecOutcome, check_spec, check_spec_study
from clinic.results import RuleStatus, listed
from clinic.settings.check import UserRule


@dataclass(frozen=True)
class Reader:
    rule: str
    must: str

    def statement(self) -> str:
        return self.must

    def run(self, scope: Scope) -> Outcomes:
        yield None
        yield from (finding for finding in scope.dataset.findings if finding.rule == self.rule)


@dataclass(frozen=True)
class NotEmpty:
    def statement(self) -> str:
        return "A dataset should have rows: without any, no rule about values is put to the test."

    def run(self, scope: Scope) -> Outcomes:
        empty = Fault("The dataset has no rows, so none of its values could be checked.")
        yield None if scope.dataset.n_rows else empty


@dataclass(frozen=True)
class AsSpecified:
    rule: str
    must: str

    def statement(self) -> str:
        return self.must

    def run(self, scope: Scope) -> Outcomes:
        specs, adsl = scope.study.specs, None
        with suppress(NotApplicableError, ClinicError):  # Few of these rules need ADSL.
            adsl = scope.adsl if specs else None
        outcomes = [
            outcome
            for spec in specs or (None,)
            for outcome in check_spec(scope.dataset, spec, adsl=adsl, only={self.rule})
        ]
        if not specs and outcomes[0].status is RuleStatus.NOT_APPLICABLE:
            raise NotApplicableError(Reason.NO_SPEC)
        return _relayed(outcomes, scope.study)

    def run_study(self, study: Study) -> Outcomes:
        if not study.specs:
            raise NotApplicableError(Reason.NO_SPEC)
        outcomes = (o for spec in study.specs for o in check_spec_study(list(study.given), spec))
        return _relayed([outcome for outcome in outcomes if outcome.rule == self.rule], study)


def _relayed(outcomes: Sequence[SpecOutcome], study: Study) -> Outcomes:
    """What define.xml and the Excel spec both find is said once, with both names."""
    findings = {f.message: f for outcome in outcomes for f in outcome.findings}
    if study.specs[1:]:
        first, second = (spec.path.name for spec in study.specs)
        for message, finding in list(findings.items()):
            twin = message.replace(first, second)
            if twin != message and twin in findings:
                del findings[twin]
                both = message.replace(first, f"{first} (and {second})", 1)
                findings[message] = replace(finding, message=both)
    yield from findings.values()
    for outcome in outcomes:
        if outcome.status is RuleStatus.NOT_RUN:
            raise ClinicError(outcome.reason)
        if outcome.status is not RuleStatus.NOT_APPLICABLE:
            yield None


@dataclass(frozen=True)
class Own:
    """A rule of `clinic.toml`."""

    rule: UserRule

    def statement(self) -> str:
        start = f"{self.rule.message.rstrip('.')}. " if self.rule.message else ""
        return f"{start}No row of {self.rule.dataset.upper()} may have {self.rule.fails_when}."

    def compile(self, scope: Scope) -> Expression:
        """ADSL is opened only for a name that the dataset lacks."""
        text, dataset = self.rule.fails_when, scope.dataset
        if scope.study.adsl_name is None or scope.is_adsl:
            return compile_expression(text, dataset).require_condition()
        try:
            return compile_expression(text, dataset).require_condition()
        except ClinicError:
            return compile_expression(text, dataset, scope.adsl).require_condition()

    def run(self, scope: Scope) -> Outcomes:
        if scope.dataset.name != self.rule.dataset.upper():
            raise NotApplicableError(Reason.NO_DATASET)
        expression = self.compile(scope)
        for variable, text, close in expression.unmatched():
            # 'placebo' for 'Placebo' would pass every row, and nobody would know.
            meant = [v for v in close if v.casefold() == text.casefold() or is_typo(text, v)]
            if meant and meant[0] not in expression.text:
                raise ClinicError(f"{variable} is never {text!r}. Write {meant[0]!r}.")
        condition, message = " ".join(self.rule.fails_when.split()), self.rule.message.rstrip(". ")
        yield on_rows(
            expression.mask(),
            message or f"{condition} holds",
            expression.variables,
            condition if message else "",
            beside=scope.from_adsl(expression),
        )


@dataclass(frozen=True)
class HasAdsl:
    def statement(self) -> str:
        return "The study must have a dataset named ADSL."

    def run_study(self, study: Study) -> Outcomes:
        name = study.adsl_name
        # A CSV has no name but its file's, which may well be a working title.
        if "ADSL" in study.adam or (name and study.open(name).file_format == "csv"):
            yield None
        else:
            taken = f" {name} was taken for it." if name else ""
            yield Fault(f"The study has no dataset named ADSL.{taken}")


@dataclass(frozen=True)
class IsAdam:
    def statement(self) -> str:
        return "A file in the study's folder should be ADaM or SDTM: any other is not checked."

    def run(self, scope: Scope) -> Outcomes:
        sentence = (
            "Neither its name nor its variables are ADaM's, so the file was not checked. "
            "If it is an analysis dataset, give --structure NAME=OTHER."
        )
        yield Fault(sentence) if scope.study.is_stray(scope.dataset) else None


@dataclass(frozen=True)
class AllRead:
    def statement(self) -> str:
        return "Every dataset in the folder must be in a format that can be checked."

    def run_study(self, study: Study) -> Outcomes:
        if study.unread:
            files = listed(path.name for path in study.unread)
            raise ClinicError(f"{files} cannot be read. Save as XPT, Dataset-JSON or CSV.")
        yield None
