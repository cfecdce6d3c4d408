# An inverted coaxial germanium detector, fully depleted, in a grounded can. The crystal has a bore
# from the top, a taper, and a groove round its point contact. Its outer contact is a dead layer of 1 mm.
# The capacitance between the contacts is 2.2763 pF, by finite elements of order 6 in NGSolve 6.2.
accuracy: 1e-3
units: mm
parameters: {bias: 3500}
grid: {axial: true, size: [45, 1, 100], origin: [0, 0, -10]}
materials:
  - name: crystal
    permittivity: 16
    revolve: &crystal
      points: [[0, 0], [10, 0], [10, 2], [13, 2], [13, 0], [35, 0], [35, 60], [30, 80], [5, 80], [5, 30], [0, 30]]
sources:
  - {density: -1.6e-3 * (1 - z / 160), revolve: *crystal}   # C/m^3: 1e10 acceptors in each cm^3 at the bottom
electrodes:
  - {name: point, potential: 0, cylinder: {from: 0, to: [0, 0, 0.5], radius: 3}}
  - name: mantle
    potential: bias
    revolve:
      points: [[13, 0], [35, 0], [35, 60], [30, 80], [5, 80], [5, 30], [0, 30],
               [0, 29], [6, 29], [6, 79], [29.2, 79], [34, 59.9], [34, 1], [13, 1]]
output:
  slices:
    section: {y: 0, quantities: [potential, field]}
  probes:
    bulk: [20, 0, 40]
  capacitance: true
  unit_potentials: [point]
