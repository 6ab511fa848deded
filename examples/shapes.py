"""Finds the edges and corners of a rectangle, and says what that cost."""

import numpy as np

import twite

picture = np.zeros((1080, 1920), np.uint8)
picture[200:800, 300:1500] = 200

with twite.energy() as used:
    edges = twite.image.canny(picture, 50, 150)
    corners = twite.image.corners(picture, max=4)

print("edges across the middle row:", np.flatnonzero(edges[540]).tolist())
print("corners:", sorted(corners[:, :2].astype(int).tolist()))
print(f"{used.seconds:.4f} s,", used.remark if used.joules is None else f"{used.joules:.3f} J")
