"""Ready-made plans for common jobs."""

from clinic.agent.plan import Plan, Task


def check_dataset(dataset: str) -> Plan:
    """What a dataset holds, and what is wrong with it."""
    args = {"dataset": dataset}
    return Plan([Task("describe", "describe_dataset", args), Task("check", "run_qc_checks", args)])


def check_study() -> Plan:
    """Every dataset against the rules, with the rules of the study as a whole."""
    return Plan([Task("list", "list_datasets"), Task("check", "run_qc_checks")])
