"""Arrays on the GPU. Those that need no other library also run on the emulated one."""

import ctypes
import gc

import numpy as np
import pytest
from library_kit import EMULATED, JOB, from_gpu, renderset, run_python

pytestmark = pytest.mark.usefixtures("gpu")
needs_hardware = pytest.mark.skipif(EMULATED, reason="the GPU is emulated")
FLAT = {"count": 256, "ops": [{"op": "fill", "size": 64, "color": "index"}]}


def test_a_batch_has_the_hosts_keys_and_pixels():
    job = renderset.load(JOB)
    batch, expected = job.batch(range(50), "cuda"), job.batch(range(50))
    del job
    assert list(batch) == list(expected) and batch["labels"] == expected["labels"]
    assert all(np.array_equal(from_gpu(batch[key]), expected[key]) for key in ("image", "mask"))
    assert batch["image"].__dlpack_device__() == (2, 0)
    with pytest.raises(TypeError, match="on the GPU"):
        np.asarray(batch["image"])
    with pytest.raises(BufferError):
        batch["image"].__dlpack__(dl_device=(1, 0))


def test_shapes_that_the_gpu_lays_out_have_the_hosts_pixels():
    spot = ["uniform(0, 40)", "uniform(0, 30)"]
    tiles = {"op": "rect", "size": [40, 30], "repeat": 200, "center": spot, "extent": 5, "color": "choice(red, gold)"}
    job = renderset.load({"count": 9, "ops": [tiles]})
    assert np.array_equal(from_gpu(job.batch(range(9), "cuda")["image"]), job.batch(range(9))["image"])


def test_memory_is_used_again_but_not_while_a_capsule_holds_it():
    job = renderset.load(FLAT)
    array = job.batch([7], "cuda")["image"]
    held = array.__cuda_array_interface__["data"][0]
    capsules = [array.__dlpack__(), array.__dlpack__(max_version=(1, 0), stream=1)]
    del array
    for capsule_count in (2, 1, 0):
        del capsules[capsule_count:]
        gc.collect()
        addresses = {job.batch([9], "cuda")["image"].__cuda_array_interface__["data"][0] for _ in range(30)}
        assert len(addresses) <= 10 and not (capsules and held in addresses)


def test_the_capsule_has_dlpacks_layout():
    array = renderset.load(JOB).batch([1, 2], "cuda")["mask"]
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    for version, name, offset in ((None, b"dltensor", 0), ((1, 1), b"dltensor_versioned", 32)):
        capsule = array.__dlpack__(max_version=version)
        fields = np.dtype("u8,i4,i4,i4,u1,u1,u2,u8,u8,u8")
        tensor = np.frombuffer(ctypes.string_at(get_pointer(capsule, name) + offset, 48), fields)[0].tolist()
        assert tensor[:7] == (array.__cuda_array_interface__["data"][0], 2, 0, 3, 1, 16, 1)
        sizes = [np.frombuffer(ctypes.string_at(address, 24), "i8").tolist() for address in tensor[7:9]]
        assert sizes == [[2, 16, 24], [384, 24, 1]]


def test_a_child_forked_after_cuda_has_started_says_why_not(render):
    script = f"""
import os, renderset
job = renderset.load({FLAT})
batch = job.batch([1], "cuda")
if not os.fork():
    del batch
    print(job[5]["image"].max(), flush=True)
    try:
        job.batch([1], "cuda")
    except renderset.GpuError as error:
        print(error, flush=True)
    os._exit(0)
assert os.wait()[1] == 0
job.batch([2], "cuda")
"""
    level, message = run_python(script, render.folder).stdout.splitlines()
    assert level == "5" and "forked" in message and "spawn" in message


@needs_hardware
def test_pytorch_and_cupy_share_the_memory():
    torch, cupy = pytest.importorskip("torch"), pytest.importorskip("cupy")
    job = renderset.load(JOB)
    batch, expected = job.batch(range(50), torch.device("cuda")), job.batch(range(50))
    for key in ("image", "mask"):
        tensor, array = torch.from_dlpack(batch[key]), cupy.from_dlpack(batch[key])
        assert tensor.is_cuda and tensor.data_ptr() == array.data.ptr == cupy.asarray(batch[key]).data.ptr
        assert np.array_equal(tensor.cpu().numpy(), expected[key]) and np.array_equal(array.get(), expected[key])


@needs_hardware
@pytest.mark.parametrize("own_stream", [False, True])
def test_a_slow_consumer_sees_its_own_batch(own_stream):
    torch = pytest.importorskip("torch")
    copies = torch.empty((64, 4, 64, 64, 3), dtype=torch.uint8, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream() if own_stream else torch.cuda.default_stream()):
        for turn, batch in enumerate(renderset.torch.Loader(renderset.load(FLAT), 4, device="cuda")):
            torch.cuda._sleep(5_000_000)
            copies[turn].copy_(batch["image"])
    torch.cuda.synchronize()
    assert (copies.reshape(256, -1).cpu() == torch.arange(256)[:, None]).all()


@needs_hardware
def test_dataloader_workers_forked_after_cuda_has_started():
    torch = pytest.importorskip("torch")
    job = renderset.load(JOB)
    expected = next(iter(renderset.torch.Loader(job, 50, device="cuda")))
    batches = list(torch.utils.data.DataLoader(job, 25, num_workers=2, multiprocessing_context="fork"))
    assert expected["params"]["level"].is_cuda
    for key in ("image", "mask"):
        assert np.array_equal(np.concatenate([batch[key].numpy() for batch in batches]), expected[key].cpu().numpy())
