"""`clinic rules`: list the rules, search them, or explain one."""

import re
from argparse import ArgumentParser, Namespace

from clinic.cli.common import add_common, emit, load_config
from clinic.settings.check import STRUCTURES, VERSIONS


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="a rule's id, or words and variables to look for")
    add("--adamig", choices=VERSIONS, help="only the rules of this version")
    add(
        "--structure",
        type=str.upper,
        choices=[name for name in STRUCTURES if name != "SDTM"],
        metavar="NAME",
        help="only the rules for this structure, such as ADSL, BDS, TTE or OCCDS",
    )
    add_common(parser)


def run(args: Namespace) -> int:
    from clinic.qc.rules.catalogue import find_rule, search
    from clinic.qc.rules.structure import with_parents
    from clinic.report.rules import as_json, as_text, explanation

    own, words = load_config(args).rules, " ".join(args.words)
    is_id = re.fullmatch(r"((P21-)?AD|CL|SP|READ)?\d+[A-Z]?", words.upper())
    if is_id or words.upper() in (rule.id.upper() for rule in own):
        rule = find_rule(words, own)
        emit(args, lambda: as_json([rule]), lambda: explanation(rule))
        return 0
    rules = search(words, own)
    if args.adamig:
        rules = [rule for rule in rules if rule.severity_under(args.adamig)]
    if args.structure:
        wanted = set(with_parents([args.structure]))
        rules = [rule for rule in rules if not rule.structures or wanted & set(rule.structures)]
    nothing = f"No rule mentions {words!r}. Try a variable's name, or fewer words."
    emit(args, lambda: as_json(rules), lambda: as_text(rules) if rules else nothing)
    return 0
