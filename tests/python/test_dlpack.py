"""The arrays of PyTorch, CuPy and JAX, where those are installed. On a GPU they stay there."""

import gc
import os

import numpy as np
import poisson3d
import pytest
from conftest import BACKEND, CUBE, DEVICE, solve, solver_of

RANDOM = np.random.default_rng(1)
ON_GPU = BACKEND == "cuda"


class Bare:
    """An array that offers DLPack and nothing else."""

    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


def test_dlpack_alone_is_enough():
    values = RANDOM.random((9, 11, 26))[..., ::2]
    result = solver_of(CUBE).solve(density=Bare(values))
    np.testing.assert_array_equal(result.potential, solver_of(CUBE).solve(density=values).potential)
    points = RANDOM.random((5, 3))
    np.testing.assert_array_equal(
        np.from_dlpack(result.field_at(Bare(points))), result.field_at(points)
    )


@pytest.fixture(params=["torch", "cupy", "jax"])
def library(request):
    """Its module, and its ways from NumPy and back."""
    if request.param == "cupy" and not ON_GPU:
        pytest.skip("CuPy has no arrays on the host")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    module = pytest.importorskip(request.param)
    if request.param == "torch":
        return module, lambda a: module.tensor(a, device=BACKEND), lambda t: t.cpu().numpy()
    if request.param == "cupy":
        return module, module.asarray, module.asnumpy
    module.config.update("jax_enable_x64", True)
    return module.numpy, lambda a: module.device_put(a, module.devices(BACKEND)[0]), np.asarray


@pytest.mark.filterwarnings("ignore::poisson3d.SolverWarning")
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"boundary": {"all": "periodic", "z": 0}, "solver.precision": "float32"},
        {"boundary": "free_space", "grid.coordinates.z": np.linspace(0, 1, 25) ** 1.3},
        {"boundary": "open", "electrodes": None, "materials": None},
    ],
)
def test_arrays_go_in_and_come_out(library, settings):
    module, to_library, to_numpy = library
    points, density = RANDOM.random((5000, 4)), RANDOM.random((24, 24, 24), "f4")
    solver = solver_of(DEVICE, settings)
    expected = solver.solve(points=points, density=density)
    given = to_library(points)
    result = solver.solve(points=given, density=to_library(density.T.copy()).swapaxes(0, 2))
    rounding = 1e-4 if "solver.precision" in settings else 1e-9
    close = {"rtol": rounding, "atol": rounding * np.abs(expected.potential).max()}
    np.testing.assert_allclose(result.potential, expected.potential, **close)
    assert result.charges == pytest.approx(expected.charges, rel=1e3 * rounding)
    field = result.field_at(given[:, :3])
    assert type(field) is type(given) and field.__dlpack_device__() == given.__dlpack_device__()
    np.testing.assert_array_equal(to_numpy(field), result.field_at(points[:, :3]))
    volumes = [module.from_dlpack(result), module.from_dlpack(result.on_device("field"))]
    assert volumes[0].__dlpack_device__() == given.__dlpack_device__()
    copies = [result.potential, result.field]
    del result, solver
    gc.collect()
    for volume, copy in zip(volumes, copies, strict=True):
        np.testing.assert_array_equal(to_numpy(volume), copy)


@pytest.mark.parametrize("kind", ["?", "u1", "i8", "f2"])
def test_a_config_takes_them(library, kind):
    _, to_library, _ = library
    labels = RANDOM.integers(0, 2, (24, 24, 24)).astype(kind)
    results = [
        solve({**DEVICE, "permittivity": {"array": array, "values": {0: 1, 1: 5}}})
        for array in (labels, to_library(labels))
    ]
    np.testing.assert_array_equal(results[0].potential, results[1].potential)
    results[1].save("saved.h5")
    np.testing.assert_allclose(poisson3d.load("saved.h5").field, results[0].field, atol=1e-9)
    with pytest.raises(poisson3d.InputError, match="holds the label 1"):
        solve({**DEVICE, "permittivity": {"array": to_library(labels), "values": {0: 1}}})


def test_their_faults_are_named(library):
    _, to_library, _ = library
    solver = solver_of(CUBE)
    for value, words in [(np.nan, "row 4000 holds"), (2, "row 4000.* outside")]:
        points = np.full((5000, 4), 0.5)
        points[4000, 2] = value
        with pytest.raises(poisson3d.InputError, match=words):
            solver.solve(points=to_library(points))
        with pytest.raises(poisson3d.InputError, match=words):
            solver.solve().field_at(to_library(points[:, :3].copy()))
    with pytest.raises(poisson3d.InputError, match="NaN"):
        solver.solve(density=to_library(np.full((9, 11, 13), np.nan)))


def test_a_solver_on_the_cpu_takes_them_too(library):
    _, to_library, to_numpy = library
    points = RANDOM.uniform(0.1, 0.9, (2000, 4))
    solver = poisson3d.Solver(CUBE, backend="cpu")
    field = solver.solve(points=to_library(points)).field_at(to_library(points[:, :3].copy()))
    np.testing.assert_array_equal(
        to_numpy(field), solver.solve(points=points).field_at(points[:, :3])
    )


def test_a_tensor_with_a_gradient_or_still_in_the_making():
    torch = pytest.importorskip("torch")
    solver = solver_of(CUBE)
    expected = solver.solve(density=np.full((9, 11, 13), 3.0)).potential
    with torch.cuda.stream(torch.cuda.Stream() if ON_GPU else None):
        if ON_GPU:
            torch.cuda._sleep(10**8)
        ones = torch.ones((9, 11, 13), device=BACKEND, dtype=torch.bfloat16, requires_grad=True)
        np.testing.assert_array_equal(solver.solve(density=3 * ones).potential, expected)
