"""Every target by name, with the number of its inputs in a full run: more for what is quick."""

from evals.fuzz import files, state
from evals.fuzz.harness import Target

_GROUPS: dict[int, tuple[Target, ...]] = {
    10_000: (files.xpt, files.sas7bdat, files.csv, files.expression),
    6_000: (files.dataset_json, files.define, files.rtf, files.log),
    4_000: (files.xlsx, files.settings, state.audit_log, state.mcp_message),
    2_000: (
        *(files.dsjc, files.shell, state.question, state.model_reply, state.agent_state),
        *(
            state.plan,
            state.overview,
            state.acceptances,
            state.pair_evidence,
            files.sas_pair,
            files.strace,
        ),
    ),
    1_000: (files.study_data, files.rtf_checked, state.evidence, state.saved_run),
}

TARGETS = {target.__name__: (target, n) for n, targets in _GROUPS.items() for target in targets}
