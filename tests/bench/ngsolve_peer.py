"""Finite elements on the problems of accuracy.cpp: ngsolve_peer.py CASE.

It prints the seconds, from the geometry to the charge, and the charge on the electrode at 1. Each
case has the cheapest order, and count of layers toward its edges, that comes within 0.1%.
"""

import sys
import time
from dataclasses import dataclass, field

import ngsolve as fem
from netgen import occ

# Free space ends on a sphere, where the potential is taken to fall as 1 / r.
FAR_RADIUS = 30


@dataclass
class Case:
    region: occ.TopoDS_Shape
    order: int
    layers: int = 0
    permittivities: dict[str, float] = field(default_factory=dict)


def ball(x, radius, faces):
    solid = occ.Sphere(occ.Pnt(x, 0, 0), radius)
    solid.faces.name = faces
    return solid


def brick(low, high, faces):
    solid = occ.Box(occ.Pnt(*low), occ.Pnt(*high))
    solid.faces.name = faces
    return solid


def sharp(solid, edge_step=None):
    solid.edges.hpref = 1
    solid.vertices.hpref = 1
    if edge_step:
        solid.edges.maxh = edge_step
    return solid


def cube():
    core = sharp(brick([-0.5] * 3, [0.5] * 3, "driven"))
    return Case(ball(0, FAR_RADIUS, "far") - core, order=4, layers=2)


def spheres():
    region = ball(0, FAR_RADIUS, "far") - ball(-1.25, 1, "driven") - ball(1.25, 1, "grounded")
    return Case(region, order=4)


def coated():
    air = ball(0, 1, "grounded") - ball(0, 0.6, "interface")
    coat = ball(0, 0.6, "interface") - ball(0, 0.4, "driven")
    return Case(occ.Glue([air, coat.mat("coat")]), order=2, permittivities={"coat": 12})


def crossing():
    oxide = brick([-10, -10, 0], [10, 10, 1.25], "grounded")
    nitride = brick([-10, -10, 1.25], [10, 10, 10], "grounded")
    oxide.faces.Max(occ.Z).name = "interface"
    nitride.faces.Min(occ.Z).name = "interface"
    oxide -= sharp(brick([-4, -0.2, 0.7], [4, 0.2, 1], "driven"), 0.4)
    nitride -= sharp(brick([-0.2, -4, 1.5], [0.2, 4, 1.8], "grounded"), 0.4)
    region = occ.Glue([oxide.mat("oxide"), nitride.mat("nitride")])
    return Case(region, order=4, layers=2, permittivities={"oxide": 3.9, "nitride": 7.5})


def driven_charge(case):
    mesh = fem.Mesh(occ.OCCGeometry(case.region).GenerateMesh(grading=0.6, curvaturesafety=1.5))
    if case.layers:
        mesh.RefineHP(case.layers, 0.2)
    mesh.Curve(case.order)
    space = fem.H1(mesh, order=case.order, dirichlet="driven|grounded")
    trial, test = space.TnT()
    permittivity = mesh.MaterialCF(case.permittivities, default=1)
    stiffness = fem.BilinearForm(space)
    stiffness += permittivity * fem.grad(trial) * fem.grad(test) * fem.dx
    stiffness += trial * test / FAR_RADIUS * fem.ds("far")
    preconditioner = fem.Preconditioner(stiffness, "bddc")
    stiffness.Assemble()

    potential = fem.GridFunction(space)
    potential.Set(mesh.BoundaryCF({"driven": 1}, default=0), fem.BND)
    load = (stiffness.mat * potential.vec).Evaluate()
    potential.vec.data -= fem.solvers.CG(
        stiffness.mat, load, preconditioner.mat, tol=1e-6, maxsteps=2000, printrates=False
    )
    return fem.InnerProduct(load, potential.vec)


CASES = {"cube": cube, "spheres": spheres, "coated": coated, "crossing": crossing}
fem.SetNumThreads(1)
start = time.perf_counter()
charge = driven_charge(CASES[sys.argv[1]]())
print(time.perf_counter() - start, charge)
