"""The errors that a user can mend. Anything else that is raised is a bug in clinic."""

from collections.abc import Iterable


class ClinicError(Exception):
    """Bad input or usage. The message names the file, the place, the cause and the cure."""


class UnknownNameError(ClinicError):
    """A name that is not among the valid ones, which `options` lists, nearest first."""

    def __init__(self, message: str, options: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.options = tuple(options)


def nearest(name: str, valid: Iterable[str]) -> list[str]:
    """The valid names that `name` may be a slip for, best first, in any letter case."""
    from difflib import get_close_matches  # Slow to import, and needed only after a mistake.

    folded = {option.casefold(): option for option in valid}
    typed = name.casefold()[:200]
    close = get_close_matches(typed, folded, n=len(folded) or 1)
    # Swapped letters (adls) are the commonest slip, and score no better than other words.
    close.sort(key=lambda option: sorted(option) != sorted(typed))
    return [folded[option] for option in close[:3]]


def unknown_name(what: str, name: str, valid: Iterable[str], where: str = "") -> UnknownNameError:
    """The error for an unknown `what` (variable, key, dataset), offering the nearest one."""
    names = list(valid)
    close = nearest(name, names)
    if close:
        cure = f"Did you mean {close[0]}?"
    elif names:
        cure = f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else '.'}"
    else:
        cure = "There are none."
    place = f"{where}: " if where else ""
    options = close + [option for option in names if option not in close]
    return UnknownNameError(f"{place}no {what} {name!r}. {cure}", options)
