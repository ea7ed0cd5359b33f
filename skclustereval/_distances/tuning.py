"""The constants that affect only speed. Times are rough nanoseconds on one core.

Those that guard accuracy stand beside the arithmetic that they guard.
"""

# Tiles. Smaller ones leave threads waiting for the GIL, and larger ones leave the cache.
TILE_SIDE = 512
GPU_TILE_SIDE = 16384
GPU_SPEEDUP = 100
# Jobs are short enough for Ctrl-C, and long enough to repay their set-up.
JOB_TIME = 2e8
MOST_TILES_ALONG_JOB = 16
# To set up and hand over one tile that is a job by itself.
TILE_TIME = 3e5
# To hold one sum in a band's table, and hand it over.
SUM_TIME = 5

# Less work than this is not worth limiting BLAS, starting threads, or starting processes.
BLAS_LIMIT_TIME = 5e4
THREAD_TIME = 1e6
PROCESS_TIME = 3e9
# What sharing one job among threads costs, in waiting for the GIL.
HANDOVER_TIME = 1.5e5

# Summing by cluster, in rows of a dense product: a sparse one's cost for each entry of a
# column, and its fixed cost.
SPARSE_ENTRY_COST = 4.5
SPARSE_SETUP_COST = 12
# With more clusters than this for each labeling, it is not worth looking for repeats.
MANY_CLUSTERS = 16

# Euclidean tiles. A direct difference costs about this many entries of a product.
REPAIR_COST = 32
# With fewer columns, too many pairs are close for float32 to pay.
FLOAT32_COLUMNS = 12
# A sparse column that this share of the rows use is cheaper to multiply densely.
COMMON_COLUMN = 0.12

# Bounds. A row needs its own cluster, measured once a pair, and a little over one other.
CLUSTERS_NEEDED = 1.7
# To bound one cluster for one row, and to set up one cluster's jobs.
BOUND_TIME = 8
BOUND_SETUP_TIME = 2.5e5

# Sorted columns: for each cluster, the time for one value and to set up one block.
SORTED_VALUE_TIME = 5
SORTED_SETUP_TIME = 5e4
# Values in a block: enough that threads seldom wait for the GIL.
SORTED_BLOCK = 80_000

# Neighbours. Beyond this many columns, a k-d tree prunes too little to beat the tiles.
TREE_COLUMNS = 5
# Neighbours found in one call of the tree, which Ctrl-C cannot interrupt.
TREE_BATCH = 4096
# The spanning tree lists this many neighbours beyond `min_samples`. By tiles it takes
# about this many plain passes over the distances.
SPARE_NEIGHBORS = 7
SPANNING_PASSES = 6
