# Two unit spheres, 2.5 apart in free space. No grid is given: `accuracy` chooses it.
# By the series of images, the capacitances are 15.745948 and -6.602038.
accuracy: 1e-3
boundary: free_space
electrodes:
  - {name: left, potential: 1, sphere: {center: [-1.25, 0, 0], radius: 1}}
  - {name: right, potential: 0, sphere: {center: [1.25, 0, 0], radius: 1}}
output:
  capacitance: true
