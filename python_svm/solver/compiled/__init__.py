"""The loops that NumPy cannot run fast. Importing one loads Numba, so callers do that late."""
