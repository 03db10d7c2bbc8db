"""Reports: the files and tables that present a run's results, a comparison or coverage.

Each is made from stored results alone, so it can be written again at any time.
"""
