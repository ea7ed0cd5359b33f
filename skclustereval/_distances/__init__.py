"""For query rows, the summed distance to each cluster of reference rows.

    X --prepare--> PreparedData --sum_distances--> method --> kernel --> tile
        (table.py)  fitted Metric, points,         (methods/)  (kernels/)
                    weights and back end

`interface.py` defines each of these, and `table.py` lists the metrics.
"""
