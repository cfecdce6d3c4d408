boundary: free_space
electrodes:
  - {name: a, potential: 1, sphere: {center: [-1.25, 0, 0], radius: 1}}
  - {name: b, potential: 0, sphere: {center: [1.25, 0, 0], radius: 1}}
