# A surface ion trap with no gaps: two RF rails and a tapered control pad, in an endless grounded plane.
# An electrode's potential is then its voltage times its solid angle over 2 pi, by the plane's Green's function.
# By that, the rails' unit potential is 0.29779 at the ion, and the pad's 0.26001.
accuracy: 1e-2
units: um
grid: {size: [300, 400, 120], origin: [-150, 0, 0]}
boundary: {all: free_space, z_min: 0, y_min: insulating}
electrodes:
  - name: rf
    potential: 100
    prism: {points: [[-110, -350], [-40, -350], [-40, 350], [-110, 350]], z: [0, 0]}
    repeat: {count: [2, 1, 1], step: [150, 0, 0]}
  - name: pad
    potential: -2
    prism: {points: [[-40, -100], [40, -60], [40, 60], [-40, 100]], z: [0, 0]}
output:
  slices:
    across: {y: 0, quantities: [potential, field]}
  probes:
    ion: [0, 0, 66]
  unit_potentials: true
