"""The module as a guest in a process: threads, signals, progress, forks and other libraries."""

import importlib.util
import os
import pty
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import poisson3d
import pytest
from conftest import BACKEND, CUBE, DEVICE, run_script, solve, solver_of, start_script

ENDLESS = {
    "grid": {"nodes": [4001, 17, 17]},
    "boundary": {"all": "insulating", "x_min": 0, "x_max": 1},
    "solver": {"method": "jacobi", "max_iterations": 10**12},
}
# Its set-up takes minutes.
CROWDED = {
    "grid": {"nodes": 257, "size": 1},
    "materials": [
        {"permittivity": 2 + i % 5, "sphere": {"center": 0.5, "radius": 0.49 - i / 3000}}
        for i in range(1000)
    ],
}


def test_solvers_on_threads_give_their_own_answers():
    points = np.random.default_rng(1).random((200, 3))
    shared = solver_of(DEVICE, superpose=False)

    def work(number):
        own = solver_of(DEVICE if number % 2 else CUBE, superpose=False)
        results = [solver.solve(potentials={"z_max": number}) for solver in (own, shared)]
        results[0].save(f"{number}.h5")
        results.append(poisson3d.load(f"{number}.h5"))
        return [result.field_at(points) for result in results]

    alone = [work(number) for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(work, range(8))), alone)


def test_other_threads_run_during_a_solve_and_a_signal_stops_it():
    solver = solver_of(ENDLESS, quiet=True)
    # This timer can fire only if the solve lets go of the GIL.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        solver.solve()
    assert not solver.solve(potentials={"x_max": 0}).potential.any()


@pytest.mark.parametrize("call", ["solve", "Solver", "converge"])
def test_a_signal_stops_a_set_up(call):
    config = {**CROWDED, "grid": {"nodes": 129 if call == "converge" else 257, "size": 1}}
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        getattr(poisson3d, call)(config, backend=BACKEND, quiet=True)


def test_a_solver_that_was_stopped_anywhere_gives_the_same_answer():
    class Stopped(Exception):
        pass

    def stop(*_):
        raise Stopped

    config = {**DEVICE, "grid": {"nodes": 97, "size": 1}}
    solver = solver_of(config, superpose=False)
    before = signal.signal(signal.SIGALRM, stop)
    for delay in (0.001, 0.06, 0.11):
        with pytest.raises(Stopped):
            signal.setitimer(signal.ITIMER_REAL, delay)
            while True:
                solver.solve()
    signal.signal(signal.SIGALRM, before)
    np.testing.assert_array_equal(solver.solve().potential, solve(config).potential)


def test_progress_shows_on_a_terminal():
    ours, theirs = pty.openpty()
    process = start_script(f"poisson3d.solve({ENDLESS}, backend=BACKEND)", stderr=theirs)
    os.close(theirs)  # So that reading fails once the process has ended.
    shown = b""
    while b"left" not in shown:
        assert process.poll() is None, shown
        shown += os.read(ours, 1000)
    process.kill()
    process.communicate()
    assert b"\riteration" in shown


@pytest.mark.parametrize("quiet", [False, True])
def test_progress_shows_in_a_notebook_unless_quiet(quiet, monkeypatch, capfd):
    class OutStream:
        __module__ = "ipykernel.iostream"
        text = ""

        def write(self, text):
            self.text += text
            if "left" in text:
                raise KeyboardInterrupt

        def flush(self):
            pass

    stream = OutStream()
    monkeypatch.setattr("sys.stderr", stream)
    if quiet:
        threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        solve(ENDLESS, quiet=quiet)
    assert ("\riteration" in stream.text) != quiet
    assert capfd.readouterr().err == ""


def test_many_solves_take_no_more_memory():
    printed = run_script(f"""
import numpy as np
def resident(): return int(open("/proc/self/statm").read().split()[1]) * 4096
solver = poisson3d.Solver({CUBE}, backend=BACKEND)
def work(count):
    for i in range(count):
        points = np.full((40, 4), 0.5) if i % 20 > 9 else None
        result = solver.solve(potentials={{"z_max": i}}, points=points)
        result.potential, result.summary, result.field_at([[0.5, 0.5, 0.5]])
work(300)
before = resident()
work(2000)
print(resident() - before)
""")
    assert int(printed) < 200_000


@pytest.mark.skipif(BACKEND != "cpu", reason="CUDA does not survive a fork")
def test_a_forked_child_can_solve():
    printed = run_script(f"""
import multiprocessing
def energy(_): return poisson3d.solve({DEVICE}, backend="cpu").energy
first = energy(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(energy, range(2)) == [first] * 2)
""")
    assert printed == "True\n"


@pytest.mark.parametrize("is_first", [True, False])
def test_it_shares_a_process_with_other_libraries(is_first):
    others = [name for name in ("h5py", "scipy", "torch") if importlib.util.find_spec(name)]
    work = f"""
import sys, numpy as np, h5py, scipy.linalg
with h5py.File("in.h5", "w") as file: file["a"] = np.ones((9, 11, 13))
source = dict(density=dict(file="in.h5", dataset="a", centering="nodes"))
for _ in range(2):
    result = poisson3d.solve(dict({CUBE}, sources=source), {{"solver.method": "direct"}}, BACKEND)
    result.save("out.h5")
    with h5py.File("out.h5") as file: assert (file["potential"][()] == result.potential).all()
    assert np.allclose(scipy.linalg.inv(2 * np.eye(300)), np.eye(300) / 2)
    if "torch" in sys.modules: assert sys.modules["torch"].ones(999, 999).square().sum() == 999**2
"""
    imports = ["poisson3d", *others] if is_first else [*others, "poisson3d"]
    run_script(work, imports)
