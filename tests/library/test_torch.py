"""PyTorch on the CPU: the Loader, and DataLoader's workers."""

import subprocess
import sys

import numpy as np
import pytest
from library_kit import ENV, JOB, renderset

from conftest import ROOT

torch = pytest.importorskip("torch")
Loader = renderset.torch.Loader


def order(loader):
    return [int(index) for batch in loader for index in batch.indices]


def test_batches_are_tensors_of_the_items():
    job = renderset.load(JOB)
    loader = Loader(job, batch_size=16, shuffle=True)
    batches = list(loader)
    assert len(loader) == 4 and [len(batch["image"]) for batch in batches] == [16, 16, 16, 2]
    for batch in batches:
        expected = job.batch(batch.indices)
        assert all(np.array_equal(batch[key].numpy(), expected[key]) for key in ("image", "mask"))
        assert batch["labels"] == expected["labels"]
        assert torch.equal(batch["params"]["level"], batch["image"][:, 0, 0, 1].long())


def test_each_epoch_has_its_own_order():
    job = renderset.load(JOB)
    loader = Loader(job, 8, shuffle=True)
    first = order(loader)
    assert sorted(first) == order(Loader(job, 8)) == list(range(50)) != first == order(loader)
    loader.set_epoch(1)
    assert first != order(loader) and first != order(Loader(job, 8, shuffle=True, seed=1))
    assert sorted(order(Loader(job, 4, True, indices=range(49, 9, -2)))) == list(range(11, 50, 2))
    assert order(Loader(job, 2, indices=[7, 3, 7], prefetch=0)) == [7, 3, 7]


def test_the_shuffle_is_one_to_one_and_even():
    shuffled = renderset._shuffle.shuffled
    for count in (1, 2, 3, 5, 64, 65, 1000, 40001):
        assert sorted(shuffled(np.arange(count, dtype=np.uint64), count, 3, 1)) == list(range(count))
    firsts = [int(shuffled(np.zeros(1, np.uint64), 10, 0, epoch)[0]) for epoch in range(1000)]
    assert np.bincount(firsts).min() > 65 and np.bincount(firsts).max() < 135
    assert 4e8 < shuffled(np.arange(1000, dtype=np.uint64), 10**9, 0, 0).mean() < 6e8


@pytest.mark.parametrize("drop_last", [False, True])
def test_ranks_share_the_items_evenly(drop_last):
    job = renderset.load(JOB)
    loaders = [Loader(job, 4, True, rank=rank, world_size=3, drop_last=drop_last) for rank in range(3)]
    shares = [order(loader) for loader in loaders]
    assert [len(share) for share in shares] == [16 if drop_last else 17] * 3
    assert len(set(sum(shares, []))) == (48 if drop_last else 50)
    assert len(loaders[0]) == len(list(loaders[0]))


def test_ranks_come_from_torch_distributed(monkeypatch):
    for name, value in (("is_initialized", True), ("get_rank", 1), ("get_world_size", 5)):
        monkeypatch.setattr(torch.distributed, name, lambda value=value: value, raising=False)
    assert order(Loader(renderset.load(JOB), 4)) == list(range(1, 50, 5))


def test_it_resumes_after_the_last_batch_that_it_handed_out():
    job = renderset.load(JOB)
    loader = Loader(job, 8, shuffle=True)
    loader.set_epoch(2)
    whole = order(loader)
    batches = iter(loader)
    next(batches), next(batches)
    resumed = Loader(job, 5, shuffle=True)
    resumed.load_state_dict(loader.state_dict())
    resumed.set_epoch(2)
    assert order(resumed) == whole[16:] and order(resumed) == whole
    with pytest.raises(ValueError, match="seed"):
        Loader(job, 8, shuffle=True, seed=1).load_state_dict(loader.state_dict())


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_dataloader_workers(start):
    job = renderset.load(JOB | {"sinks": JOB["sinks"][::2]})
    expected = job.batch(range(50))
    workers = {"num_workers": 2 if start == "fork" else 1, "multiprocessing_context": start}
    batches = list(torch.utils.data.DataLoader(job, batch_size=16, **workers))
    assert np.array_equal(torch.cat([batch["image"] for batch in batches]), expected["image"])
    assert [labels for batch in batches for labels in batch["labels"]] == expected["labels"]
    assert batches[0]["params"]["level"].tolist() == expected["params"]["level"][:16].tolist()


def test_the_example_learns():
    command = [sys.executable, ROOT / "examples" / "train_shapes.py", "12000"]
    done = subprocess.run(
        command, env=ENV | {"OMP_NUM_THREADS": "1"}, capture_output=True, text=True, check=True, timeout=300
    )
    assert float(done.stdout.split()[-1]) > 0.6


def test_a_peek_leaves_the_place_of_the_pass():
    loader = Loader(renderset.load(JOB), batch_size=10)
    states = []
    for _ in loader:
        states.append(loader.state_dict())
        next(iter(loader))
    assert [state["position"] for state in states] == [10, 20, 30, 40, 50]
    loader.load_state_dict(states[2])
    iter(loader)
    assert order(loader) == list(range(30, 50))
