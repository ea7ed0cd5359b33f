"""For blocks of rows, the summed distance to each cluster.

`table.py` lists the metrics, and picks the cheapest exact method for a request.
"""
