"""The ADaM conformance rules, checks beyond them, and the rules that a study adds."""
