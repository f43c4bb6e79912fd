"""Checks the files that numpy.rs wrote in the current folder, and writes others for it to read."""

import numpy as np

ions = np.load("ions.npy")
assert ions["kind"].tolist() == [0, 1, 2]
assert ions["position"].tolist() == [(i, 0.5, -2.0) for i in range(3)]
assert ions["alive"].tolist() == [False, True, False]
assert ions["fate"]["tag"].tolist() == [0, 1, 2]
assert ions["fate"]["Hit"]["time"].tolist() == [0, 0.25, 0]
assert ions["fate"]["Split"]["1"][2].tolist() == [8, 9]
assert ions["grid"][2].tolist() == [[1, 2, 3], [4, 5, -2]]
assert ions["charge"].tolist() == [-1, 300, 300]
assert ions["symbol"].tolist() == ["λ"] * 3
assert np.load("pairs.npy").tolist() == [[[1, 2], [3, 4], [5, 6]]]
assert np.load("complex.npy").tolist() == [1 - 2j]
assert np.load("half.npy").tolist() == [1.5]

np.save("reversed", ions[::-1])
aligned = np.dtype([("channel", "u1"), ("volts", "f8")], align=True)
np.save("aligned", np.array([(3, 0.5), (4, -1)], aligned))
np.save("reordered", np.array([(0.5, 3), (-1, 4)], [("volts", "f8"), ("channel", "u1")]))
np.save("grid", np.arange(6, dtype="i8").reshape(2, 3))
np.save("mask", np.array([True, False]))
np.save("scalar", np.float32(2.5))
