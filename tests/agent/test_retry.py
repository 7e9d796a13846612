import pytest

from clinic.agent.retry import RETRY_TABLE, ErrorKind, RetryPolicy


def test_the_wait_grows_by_half_with_jitter_up_to_the_cap():
    assert [RetryPolicy(rand=lambda: 0.5).wait(n) for n in (0, 1, 9999)] == [1.15, 1.725, 30]
    assert all(1 <= RetryPolicy().wait(0) <= 1.3 for _ in range(100))


def test_only_transient_and_rate_limited_failures_are_retried():
    policy = RetryPolicy(sleep=abs)
    assert set(RETRY_TABLE) == set(ErrorKind)
    assert [kind for kind in ErrorKind if policy.pause(kind, 0)] == ["transient", "rate_limited"]
    assert not policy.pause(ErrorKind.TRANSIENT, policy.retries)


def test_a_server_is_never_called_before_the_time_that_it_asked_for():
    waits = []
    policy = RetryPolicy(sleep=waits.append)
    assert policy.pause(ErrorKind.RATE_LIMITED, 0, retry_after=7)
    assert not policy.pause(ErrorKind.RATE_LIMITED, 0, retry_after=3600)
    assert waits == [7]


def test_kinds_may_be_spelt_as_people_do():
    assert ErrorKind("not-found") is ErrorKind.NOT_FOUND
    assert ErrorKind("invalid_args") is ErrorKind.INVALID_ARGUMENTS
    with pytest.raises(ValueError, match="whoops"):
        ErrorKind("whoops")
