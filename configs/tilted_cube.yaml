# An electrode from a CAD file: a cube of 10 mm that stands on a corner. tilted_cube.py writes the file.
# In free space it has 0.660678 times 4 pi eps0 times its side (Read, J. Comput. Phys. 133 (1997) 1),
# which is 0.73510 pF.
accuracy: 3e-3
units: mm
boundary: free_space
electrodes:
  - {name: cube, potential: 1, mesh: {file: tilted_cube.stl}}
