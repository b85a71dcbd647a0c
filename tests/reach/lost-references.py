"""Takes one reference too many to each small string, as a faulty extension would.

With an argument, it then says so and waits to be asked.
"""
import ctypes
import signal
import sys

take_reference = ctypes.pythonapi.Py_IncRef
take_reference.argtypes = [ctypes.py_object]
for number in range(1_500_000):
    take_reference(f"{number:0150}")
if sys.argv[1:]:
    print(sys.argv[1], flush=True)
    signal.pause()
