"""Runs the catalogue over a study, and records what became of every rule."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from clinic.config import Config
from clinic.datasets.dataset import Dataset
from clinic.errors import ClinicError, nearest, unknown_name
from clinic.expr import parse
from clinic.files import StrPath
from clinic.qc.rules.catalogue import Rule, all_rules, find_rule
from clinic.qc.rules.families.delegated import IsAdam, Own
from clinic.qc.rules.merging import Breach, by_cause, by_rule
from clinic.qc.rules.result import Checked, CheckResult, NotRun, Reason, merge
from clinic.qc.rules.scope import NotApplicableError, Outcomes, Scope
from clinic.qc.rules.study import Data, Study
from clinic.results import Severity


def check(
    data: Data,
    *,
    adamig: str | None = None,
    rules: str | Iterable[str] = (),
    structures: Mapping[str, str | Sequence[str]] | None = None,
    define: StrPath | None = None,
    spec: StrPath | None = None,
    sdtm: StrPath | None = None,
    encoding: str | None = None,
    config: Config | None = None,
) -> CheckResult:
    """Check a file, a folder or a `Dataset`, or several, against the ADaM rules and the spec.

    `rules` names the only rules to run. The other keywords outrank the same settings of `config`.
    Raises `ClinicError` on a file that cannot be read, or on a mistake in the settings.
    """
    config = config or Config()
    named = {
        name.upper(): tuple(kinds.replace(",", " ").split() if isinstance(kinds, str) else kinds)
        for name, kinds in (structures or {}).items()
    }
    paths = {"define": define, "spec": spec, "sdtm": sdtm}
    config = (
        config.override("check", adamig=adamig, structures={**config.check.structures, **named})
        .override("study", **{key: Path(path) for key, path in paths.items() if path})
        .override("read", encoding=encoding)
    )
    study = Study(data, config, [rules] if isinstance(rules, str) else rules)
    for name in named.keys() - {*study.given, *study.adam, *study.sdtm}:
        raise unknown_name("dataset", name, study.given, "--structure")
    validate(study)
    return merge([check_study(study), *(check_dataset(study, name) for name in study.names)])


def validate(study: Study) -> None:
    """Raise `ClinicError` on a mistake in the settings or a user's rule, before any rule runs."""
    if not study.names:
        raise ClinicError(
            f"{', '.join(study.given)}: SDTM, not ADaM. Give the ADaM datasets, and these with "
            "--sdtm; or say what one is with --structure NAME=OTHER."
        )
    study.references()
    _skipped(study)
    for rule in all_rules(study.config.rules):
        if isinstance(rule.check, Own):
            try:
                _validate_own(study, rule.check)
            except ClinicError as error:
                raise ClinicError(f"[[rules]] {rule.id}: {error}") from None
    _chosen(study)


def check_dataset(study: Study, name: str) -> CheckResult:
    """Every rule but those of the whole study, on one dataset."""
    dataset = study.open(name.upper())
    assumed = study.assumptions(dataset)
    scope, tally = Scope(study, dataset), _Tally(study, dataset)
    scope.load()
    is_stray = study.is_stray(dataset)
    for rule in _chosen(study):
        severity = rule.severity_under(assumed.adamig)
        if rule.whole_study:
            continue
        if is_stray and not isinstance(rule.check, IsAdam | Own):
            tally.reasons[Reason.STRUCTURE].append(rule.id)
        elif severity is None:
            tally.reasons[Reason.VERSION].append(rule.id)
        elif rule.structures and not set(rule.structures) & set(assumed.structures):
            tally.reasons[Reason.STRUCTURE].append(rule.id)
        else:
            tally.run(rule, severity, partial(rule.check.run, scope))
    scope.release()
    study.close(dataset.name)
    return tally.result(assumed)


def check_study(study: Study) -> CheckResult:
    """The rules of the whole study, which need a folder unless they are asked for by id."""
    tally = _Tally(study, Dataset.from_columns("", {}))
    for rule in _chosen(study):
        if rule.whole_study and (study.is_folder or study.only):
            tally.run(rule, rule.severity, partial(rule.check.run_study, study))
        elif rule.whole_study:
            tally.reasons[Reason.NO_FOLDER].append(rule.id)
    return tally.result()


@dataclass
class _Tally:
    study: Study
    dataset: Dataset
    breaches: list[Breach] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)
    reasons: defaultdict[Reason, list[str]] = field(default_factory=lambda: defaultdict(list))
    not_run: list[NotRun] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.skipped = _skipped(self.study)

    def run(self, rule: Rule, severity: Severity, outcomes: Callable[[], Outcomes]) -> None:
        reason: Reason | None = Reason.NO_VARIABLES
        try:
            if rule.id in self.skipped:
                raise NotApplicableError(Reason.SKIPPED)
            for fault in outcomes():
                reason = None
                if fault is not None:
                    self.breaches.append(Breach.of(rule, severity, self.dataset, fault))
        except NotApplicableError as why:
            reason = why.reason
        except Exception as error:  # One rule's failure must neither stop the rest nor pass.
            cause = str(error) if isinstance(error, ClinicError) else f"a bug in clinic: {error!r}"
            self.not_run.append(NotRun(rule.id, self.dataset.name, cause))
            return
        (self.reasons[reason] if reason else self.passed).append(rule.id)

    def result(self, *assumed: Checked) -> CheckResult:
        # A rule that a user wrote, or asked for by its id, answers under that id.
        own = {rule.id for rule in self.study.config.rules}
        apart = [b for b in self.breaches if self.study.only or b.finding.rule in own]
        findings = by_rule(apart) + by_cause(b for b in self.breaches if b not in apart)
        whole = CheckResult(
            tuple(findings),
            assumed,
            tuple(self.passed),
            tuple(breach.finding.rule for breach in self.breaches),
            {reason: tuple(ids) for reason, ids in self.reasons.items()},
            tuple(self.not_run),
            self.study.references(),
            self.study.config.check.fail_on,
        )
        return merge([whole])


def _chosen(study: Study) -> Sequence[Rule]:
    own = study.config.rules
    asked = {rule.id: rule for rule in (find_rule(typed, own) for typed in study.only)}
    return list(asked.values()) or all_rules(own)


def _skipped(study: Study) -> set[str]:
    ids = {find_rule(typed, study.config.rules).id for typed in study.config.check.skip}
    # A number that users know from Pinnacle 21 stands for each version's edition of its rule.
    editions = {rule.id for rule in all_rules() if rule.legacy_id in ids} if ids else set()
    return set() if study.only else ids | editions


def _validate_own(study: Study, own: Own) -> None:
    name = own.rule.dataset.upper()
    parse(own.rule.fails_when)
    if name in study.names:
        try:
            scope = Scope(study, study.open(name))
        except ClinicError:
            return  # The file is at fault, and its own check says so.
        own.compile(scope)
    elif name not in study.adam:
        # Beside a lone file, a rule may be for a dataset that is kept elsewhere.
        letters = [set(other) for other in nearest(name, study.adam)]
        if study.is_folder or set(name) in letters:
            raise unknown_name("dataset", name, study.adam)
