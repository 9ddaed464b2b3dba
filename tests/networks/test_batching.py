from concurrent.futures import ThreadPoolExecutor

from cluster_fixture import wait_until

from cotube.networks.batching import Batcher, Request


def crowd(sizes, fault=None, capacity=99):
    """Send requests at once. The first pass lasts until all are in line, and the second raises `fault`."""
    batches = []

    def run(batch):
        batches.append(len(batch))
        wait_until(lambda: len(batches) > 1 or len(batcher._waiting) == len(sizes))
        if fault and len(batches) == 2:
            raise fault
        return [-request.content for request in batch]

    batcher = Batcher(run, capacity)
    with ThreadPoolExecutor(len(sizes)) as threads:
        calls = []
        for number, size in enumerate(sizes):
            calls.append(threads.submit(batcher, [Request(size, size, number)]))
            wait_until(lambda: batches)
    for number, call in enumerate(calls):
        assert call.exception() or call.result() == [-number]
    assert not batcher._waiting
    return batches[1:], sum(call.exception() is not None for call in calls)


def test_waiting_requests_of_one_kind_share_a_pass():
    batches, failures = crowd([1, 2, 3, 2, 3, 2])
    assert (sorted(batches), failures) == ([2, 3], 0)


def test_a_batch_is_bounded_in_size():
    batches, failures = crowd([1, 2, 2, 2, 9], capacity=4)
    assert (sorted(batches), failures) == ([1, 1, 2], 0)


def test_an_interrupted_call_strands_nobody_in_its_batch():
    batches, failures = crowd([1, 2, 2, 2], fault=KeyboardInterrupt)
    assert (batches[0], failures) == (3, 1)


def test_one_callers_requests_are_batched_and_answered_in_order():
    batcher = Batcher(lambda batch: [(request.content, len(batch)) for request in batch], 2)
    answers = batcher([Request(kind, 1, number) for number, kind in enumerate("abaa")])
    assert answers == [(0, 2), (1, 1), (2, 2), (3, 1)]
