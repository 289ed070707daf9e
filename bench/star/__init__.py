"""The workloads of compare.py, and the page and charts that it writes."""
