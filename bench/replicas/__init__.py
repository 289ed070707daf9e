"""The two parts of cluster.py."""
