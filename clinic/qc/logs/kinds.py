"""The messages that QC programmers treat as findings. The first pattern that matches names one."""

from typing import NamedTuple

from clinic.results import Severity

ERROR, WARNING, NOTE = Severity.ERROR, Severity.WARNING, Severity.NOTE


class Kind(NamedTuple):
    name: str
    severity: Severity
    pattern: str = ""


#: Any other message that the log itself calls an error or a warning.
ANY_ERROR = Kind("error", ERROR)
ANY_WARNING = Kind("warning", WARNING)
DATA_ERROR = Kind("data_error", WARNING, r"\b_ERROR_=1\b")

SAS_KINDS = (
    Kind("step_stopped", ERROR, r"stopped processing this step because of errors"),
    Kind("syntax_check", ERROR, r"set option OBS=0|syntax check mode"),
    Kind("incomplete_output", ERROR, r"may be incomplete|was not replaced because"),
    Kind(
        "unsorted",
        ERROR,
        r"BY variables are not properly sorted|is not sorted in (a|de)scending sequence",
    ),
    Kind("uninitialized", WARNING, r"Variable \S+ is uninitialized"),
    Kind("many_to_many", WARNING, r"MERGE statement has more than one data set with repeats of BY"),
    Kind("merge_without_by", WARNING, r"No BY statement was specified for a MERGE"),
    Kind("overwritten", WARNING, r"will be overwritten by data set"),
    Kind(
        "conversion",
        WARNING,
        r"Numeric values have been converted to character"
        r"|Character values have been converted to numeric"
        r"|Numeric variables in the input data set will be converted to character",
    ),
    Kind("invalid_data", WARNING, r"Invalid (numeric |character )?data"),
    Kind("invalid_argument", WARNING, r"Invalid (\w+ )?argument"),
    Kind("missing_generated", WARNING, r"Missing values were generated"),
    Kind(
        "arithmetic",
        WARNING,
        r"Division by zero detected|Mathematical operations could not be performed",
    ),
    Kind("narrow_format", WARNING, r"At least one W\.D format was too small"),
    Kind("missing_format", WARNING, r"format \S+ was not found or could not be loaded"),
    Kind(
        "length_conflict",
        WARNING,
        r"Multiple lengths were specified|Length of character variable \S+ has already been set"
        r"|has different lengths on BASE and DATA",
    ),
    Kind("transcoding", WARNING, r"character data was lost during transcoding"),
    Kind("truncation", WARNING, r"\btruncat(ed|ion)\b"),
    Kind("input_overrun", WARNING, r"SAS went to a new line when INPUT|LOST CARD"),
    Kind("looping", WARNING, r"DATA STEP stopped due to looping"),
    Kind(
        "unresolved",
        WARNING,
        r"Apparent (symbolic reference|invocation of macro) \S+ not resolved",
    ),
    Kind("unknown_variable", WARNING, r"DROP, KEEP, or RENAME list has never been referenced"),
    Kind(
        "duplicate_variable",
        WARNING,
        r"Variable \S+ already exists on file|is duplicated in a select expression",
    ),
    Kind(
        "quotes",
        WARNING,
        r"quoted string currently being processed has become more than"
        r"|meaning of an identifier after a quoted string",
    ),
    Kind("misspelt", WARNING, r"Assuming the symbol \S+ was misspelled"),
    Kind(
        "model",
        WARNING,
        r"did not converge|not positive definite|infinite likelihood|quasi-complete separation",
    ),
    Kind("differences", WARNING, r"compare unequal|(observation|variable)s? not in\b"),
    DATA_ERROR,
    Kind("empty_output", NOTE, r"has 0 observations|created, with 0 rows"),
    Kind(
        "empty_input",
        NOTE,
        r"There were 0 observations read|No observations (in|were selected from) data set"
        r"|No rows were selected|Input data set is empty",
    ),
    Kind(
        "duplicates_dropped",
        NOTE,
        r"\b[1-9]\d* (observations with duplicate key values|duplicate observations) were deleted",
    ),
    Kind("remerge", NOTE, r"query requires remerging summary statistics"),
    Kind("cartesian", NOTE, r"Cartesian product joins"),
    Kind("group_by_ignored", NOTE, r"GROUP BY clause has been (discarded|transformed)"),
    Kind("case_without_else", NOTE, r"CASE expression has no ELSE clause"),
    Kind("off_plot", NOTE, r"outside the axis range"),
    Kind("other_host", NOTE, r"format that is native to another host"),
)

R_KINDS = (
    Kind(
        "unknown_name",
        ERROR,
        r"could not find function|object ['‘`][^'’`]*['’`] not found|there is no package called",
    ),
    Kind(
        "conversion",
        WARNING,
        r"NAs introduced by coercion|NaNs produced|failed to parse|invalid factor level",
    ),
    Kind(
        "recycling",
        WARNING,
        r"longer object length is not a multiple|number of items to replace is not a multiple",
    ),
    Kind("empty_extreme", WARNING, r"no non-missing arguments to"),
    Kind("many_to_many", WARNING, r"many-to-many relationship"),
    Kind("unknown_variable", WARNING, r"Unknown or uninitialised column"),
    Kind(
        "duplicate_keys", WARNING, r"duplicate records with respect to|are not uniquely identified"
    ),
    Kind(
        "model",
        WARNING,
        r"did not converge|failed to converge|singular fit|approximation may be incorrect",
    ),
    Kind(
        "differences",
        WARNING,
        r"(columns|rows) in (BASE|COMPARE) that are not in|Not all Values Compared Equal",
    ),
    Kind("deprecated", NOTE, r"was deprecated in|is now defunct"),
    Kind("join_keys_guessed", NOTE, r"Joining,? (with `)?by\b"),
    Kind("off_plot", NOTE, r"Removed \d+ rows? containing"),
)

#: Warnings about the installation, which say nothing about the program.
ALWAYS_ALLOWED = (
    "WARNING: Your system is scheduled to expire",
    "WARNING: The * product with which * is associated will *expir",
    "Unable to copy SASUSER registry to WORK registry",
)

KIND_NAMES = tuple(dict.fromkeys(k.name for k in (ANY_ERROR, ANY_WARNING, *SAS_KINDS, *R_KINDS)))
