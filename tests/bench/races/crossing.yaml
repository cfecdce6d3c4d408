grid: {size: [20, 20, 10], origin: [-10, -10, 0]}
permittivity: 7.5
materials: [{permittivity: 3.9, box: {min: [-10, -10, 0], max: [10, 10, 1.25]}}]
electrodes:
  - {name: a, potential: 1, box: {min: [-4, -0.2, 0.7], max: [4, 0.2, 1.0]}}
  - {name: b, potential: 0, box: {min: [-0.2, -4, 1.5], max: [0.2, 4, 1.8]}}
