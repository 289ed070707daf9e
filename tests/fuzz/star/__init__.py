"""The parts of fuzz_star.py."""
