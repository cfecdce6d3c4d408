"""The module gives what the program does."""

import gc
import json
import pickle
from pathlib import Path

import numpy as np
import poisson3d
import pytest
from conftest import BACKEND, CUBE, DEVICE, ROOT, command, solve, solver_of

BALL = {
    "accuracy": 3e-3,
    "boundary": "free_space",
    "electrodes": [{"name": "ball", "potential": 1, "sphere": {"center": 0, "radius": 1}}],
}


def figures(summary):
    return {key: v for key, v in summary.items() if key not in ("seconds", "peak_bytes", "output")}


@pytest.mark.filterwarnings("ignore::poisson3d.SolverWarning")
@pytest.mark.parametrize(
    "config",
    [
        {**DEVICE, "output": {"capacitance": True, "probes": {"p": 0.5}}},
        {**CUBE, "boundary": "x", "exact": "x", "solver": {"precision": "float32"}},
        {**CUBE, "sources": {"charge": 1, "at": [0, 0.5, 0.5]}},
        BALL,
    ],
)
def test_the_summary_is_the_programs(config):
    printed = command("run", "-", config=config)
    result = solve(config)
    assert result.summary.keys() == printed.keys()
    assert figures(result.summary) == figures(printed)
    np.testing.assert_array_equal(result.potential, poisson3d.load("stdin.h5").potential)


def test_a_path_with_settings():
    result = solve(ROOT / "configs" / "sines.yaml", {"grid.nodes": np.array([9, 11, 13])})
    assert result.potential.shape == (13, 11, 9) == (len(result.z), len(result.y), len(result.x))
    assert result.capacitance is None and not list(Path().iterdir())


def test_a_study_is_the_programs():
    config = {**CUBE, "sources": {"density": "sin(3*x)"}}
    assert poisson3d.converge(config, levels=3, backend=BACKEND) == command(
        "converge", "-", config=config
    )


def test_each_solve_starts_from_the_config():
    solver = solver_of(DEVICE)
    first = solver.solve()
    changed = solver.solve(potentials={"tip": 5, "z_max": np.float32(2)}, charges={"island": -1})
    settings = {"electrodes.tip.potential": 5, "boundary.z_max": 2, "electrodes.island.charge": -1}
    np.testing.assert_array_equal(changed.potential, solve(DEVICE, settings).potential)
    assert changed.charges["island"] == pytest.approx(-1) and changed.potentials["tip"] == 5
    np.testing.assert_array_equal(solver.solve().potential, first.potential)


def test_a_guess_saves_iterations():
    solver = solver_of(DEVICE)
    first = solver.solve()
    cold = solver.solve(potentials={"tip": 1.0001})
    for guess in (first, solve(DEVICE)):
        warm = solver.solve(potentials={"tip": 1.0001}, guess=guess)
        assert warm.summary["iterations"] < cold.summary["iterations"]
        np.testing.assert_allclose(warm.potential, cold.potential, atol=1e-7)


@pytest.mark.parametrize("settings", [{}, {"boundary": "insulating"}, {"boundary.x_min": "y*z"}])
def test_a_sweep_is_superposed_within_its_error(settings):
    solver = solver_of(DEVICE, settings)
    exact = solver_of(DEVICE, {**settings, "solver.tolerance": 1e-12}, superpose=False)
    random = np.random.default_rng(1)
    sums = 0
    for step in range(30):
        volts, coulombs = (1 + 1e-3 * step, 0) if step < 10 else random.normal(size=2) * 50
        changes = {"potentials": {"tip": volts}, "charges": {"island": coulombs}}
        result, truth = solver.solve(**changes), exact.solve(**changes)
        error = np.abs(result.potential - truth.potential).max() / np.abs(truth.potential).max()
        assert error <= result.summary["max_error"] + 1e-12 <= 1e-8 + 1e-12
        assert result.charges == pytest.approx(truth.charges, abs=1e-6 * (1 + abs(volts)))
        sums += result.summary["iterations"] == 0
        assert truth.summary["iterations"] > 0
    assert sums >= 15


def test_a_solver_with_an_accuracy_gives_each_answer_its_bars():
    solver = solver_of(BALL)
    result = solver.solve(potentials={"ball": 3})
    assert (
        abs(result.charges["ball"] - 12 * np.pi) <= result.uncertainties["conductors.ball.charge"]
    )
    assert result.potential.shape == (len(solver.z), len(solver.y), len(solver.x))


def test_a_result_outlives_its_solver_and_later_solves():
    solver = solver_of(DEVICE)
    kept = solver.solve(potentials={"tip": 2})
    solver.solve(potentials={"tip": -7}, charges={"island": 3})
    del solver
    gc.collect()
    fresh = solve(DEVICE, {"electrodes.tip.potential": 2})
    points = np.random.default_rng(1).random((50, 3))
    np.testing.assert_array_equal(kept.field_at(points), fresh.field_at(points))
    np.testing.assert_array_equal(kept.unit_potential("tip"), fresh.unit_potential("tip"))
    field = kept.field
    del kept
    gc.collect()
    np.testing.assert_array_equal(field, fresh.field)


@pytest.mark.parametrize("permittivity", [4, 0])
def test_late_figures_are_those_of_a_single_solve(permittivity):
    settings = {"materials.0.permittivity": permittivity, "output.probes": {"p": [0.5, 0.3, 0.4]}}
    settings |= {"sources": None, "boundary.x_min": {"robin": {"a": 1, "b": 1, "value": 2}}}
    solver = solver_of(DEVICE, settings)
    kept, saved = solver.solve(potentials={"tip": 2}), solver.solve(potentials={"tip": 2})
    solver.solve(potentials={"tip": -7, "island": 3, "z_max": 1})
    del solver
    fresh = solve(DEVICE, {**settings, "electrodes.tip.potential": 2})
    assert figures(kept.summary) == figures(fresh.summary)
    saved.save("saved.h5")
    assert poisson3d.load("saved.h5").charges == pytest.approx(fresh.charges, rel=1e-6)


def test_late_figures_bring_their_warning():
    config = {**CUBE, "boundary": 1e6, "sources": {"charge": 1e-10, "at": 0.5}}
    with pytest.warns(poisson3d.SolverWarning, match="charge imbalance"):
        fresh = solve(config)
    result = solver_of(config).solve()
    with pytest.warns(poisson3d.SolverWarning, match="charge imbalance"):
        assert result.charges == fresh.charges
    assert result.summary["warnings"] == fresh.summary["warnings"]


def test_not_converged_holds_the_result():
    with pytest.raises(poisson3d.NotConverged, match="max_iterations") as raised:
        solve(DEVICE, {"solver.max_iterations": 2})
    assert raised.value.result.summary["status"] == "max_iterations"
    assert np.isfinite(raised.value.result.potential).all()
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_warning_points_to_its_caller():
    with pytest.warns(poisson3d.SolverWarning, match="on the fixed wall") as seen:
        poisson3d.solve({**CUBE, "sources": {"charge": 1, "at": [0, 0.5, 0.5]}})
    assert seen[0].filename == __file__


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"potentials": {"tpi": 1}}, "did you mean 'tip'"),
        ({"potentials": {"tip": np.nan}}, "'tip' is NaN"),
        ({"potentials": {"tip": "high"}}, "not a real number"),
        ({"potentials": {"tip": np.complex128(1j)}}, "not a real number"),
        ({"potentials": [1]}, "give a dict"),
        ({"charges": {"tip": 1}}, "does not float"),
        ({"points": np.zeros((5, 3))}, r"\(5, 3\), but a table of charges is \(N, 4\)"),
        (
            {"points": [[0.5, 0.5, 0.5, 1], [0.5, np.nan, 0.5, 1]]},
            "row 1 holds a value that is NaN",
        ),
        ({"points": [[0.5, 0.5, 0.5, 1], [0.5, 7, 0.5, 1]]}, "row 1 at .* outside the grid"),
        ({"points": [[1, 2], [3]]}, "points"),
        ({"density": np.zeros((25, 25, 24))}, r"takes \(25, 25, 25\)"),
        ({"density": np.zeros((2,) * 5)}, "does not fit"),
        ({"density": 1.0}, "does not fit"),
        ({"density": np.full((24, 24, 24), np.nan)}, "NaN"),
        ({"density": np.zeros((25, 25, 25), complex)}, "complex128"),
        ({"density": np.ma.masked_all((25, 25, 25))}, "masked"),
        ({"guess": 3}, "earlier result"),
    ],
)
def test_bad_input_leaves_the_solver_usable(changes, words):
    solver = solver_of(DEVICE)
    before = solver.solve().potential
    with pytest.raises(poisson3d.InputError, match=words):
        solver.solve(**changes)
    np.testing.assert_array_equal(solver.solve().potential, before)


LOOP = {}
LOOP["grid"] = LOOP


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"grid": {"nodse": 9}}, r"config\['grid'\]\['nodse'\]: unknown key"),
        ({"grid": {"nodes": np.nan}}, "grid.nodes: the value is nan"),
        ({"grid": {"nodes": {9}}}, "grid.nodes: .* type set"),
        ({**CUBE, "permittivity": np.ones((13, 11, 9))}, "transposed"),
        ({**CUBE, "permittivity": np.ones((8, 10, 12), int)}, "labels"),
        (
            {**CUBE, "permittivity": {"array": np.ones((8, 10, 12), int), "values": {0: 1}}},
            "label 1",
        ),
        ({**CUBE, "permittivity": -np.ones((8, 10, 12))}, "is -1 at"),
        (LOOP, "nested"),
        ("absent.yaml", "cannot read"),
        (7, "a path or a dict"),
    ],
)
def test_a_bad_config_names_its_place(config, words):
    with pytest.raises(ValueError, match=words) as raised:
        solve(config)
    assert raised.type is poisson3d.InputError


def test_other_bad_arguments():
    result = solve(DEVICE)
    for call, words in [
        (lambda: poisson3d.solve(CUBE, backend="gpu"), "auto, cpu or cuda"),
        (lambda: poisson3d.solve(CUBE, threads=0), "threads"),
        (lambda: poisson3d.converge(CUBE, levels=1), "levels"),
        (lambda: solver_of(CUBE).solve(guess=result), "no potential on this grid"),
        (lambda: result.unit_potential("tpi"), "did you mean"),
        (lambda: result.save("absent/run.h5"), "folder does not exist"),
        (lambda: poisson3d.load("absent.h5"), "absent.h5"),
    ]:
        with pytest.raises(poisson3d.InputError, match=words):
            call()


def test_a_notebook_shows_names_as_text():
    name = "<b>é & 電極"
    result = solve({**DEVICE, "electrodes": [{**DEVICE["electrodes"][0], "name": name}]})
    page = result._repr_html_()
    assert "&lt;b&gt;é &amp; 電極" in page and "<b>" not in page and "image/svg+xml" in page
    assert name in result.charges and "converged" in repr(result)
    json.dumps(result.summary)
