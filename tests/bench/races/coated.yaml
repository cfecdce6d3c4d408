grid: {size: 2, origin: -1}
materials: [{permittivity: 12, sphere: {center: 0, radius: 0.6}}]
electrodes:
  - {name: a, potential: 1, sphere: {center: 0, radius: 0.4}}
  - {name: b, potential: 0, outside: {sphere: {center: 0, radius: 1}}}
