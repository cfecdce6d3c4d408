boundary: free_space
electrodes: [{name: a, potential: 1, box: {min: 0, max: 1}}]
