"""Closed forms that both the tests and the benchmark use."""

import math

from scipy import integrate

PI = math.pi


def torus_capacitance(radius, tube):
    """The series in toroidal functions, which are Legendre's of half-integer degree."""
    ratio = radius / tube
    root = math.sqrt(ratio**2 - 1)

    def term(n):
        first = integrate.quad(lambda t: (ratio + root * math.cos(t)) ** (n - 0.5), 0, PI)[0] / PI
        second = integrate.quad(lambda t: (ratio + root * math.cosh(t)) ** (-n - 0.5), 0, 80)[0]
        return second / first

    return 8 * tube * root * (term(0) + 2 * sum(map(term, range(1, 14))))
