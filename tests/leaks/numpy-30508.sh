#!/usr/bin/env bash
# leak: Assigning through `ndarray.flat` loses an iterator
# report: https://github.com/numpy/numpy/issues/30508
# conda: numpy=2.4.0
# cause: iter_ass_subscript
source "$(dirname "$0")/../workloads/setup.bash"

cat >main.py <<'END'
import numpy, sys

for _ in range(1500 * int(sys.argv[1])):
    grid = numpy.zeros((4, 4))
    grid.flat[::5] = 1
print(grid.sum())
END
under_test python main.py "$1"
