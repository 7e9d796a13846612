"""Offline QC for ADaM datasets and tables. The names in `__all__` are public; the rest is not."""

TYPE_CHECKING = False  # Importing `typing` would slow every start of the command line.
if TYPE_CHECKING:
    from clinic.config import Config
    from clinic.datasets.readers import read_dataset
    from clinic.errors import ClinicError

__version__ = "0.1.0"

__all__ = ["ClinicError", "Config", "read_dataset"]

_HOMES = {
    "ClinicError": "errors",
    "Config": "config",
    "read_dataset": "datasets.readers",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'clinic' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"clinic.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
