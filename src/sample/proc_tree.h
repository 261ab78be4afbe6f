#ifndef SEXTANT_SAMPLE_PROC_TREE_H
#define SEXTANT_SAMPLE_PROC_TREE_H

/* Follows the processes that descend from one, and those that stay in its first child's process
 * group after their parent has gone. Not thread-safe. */
struct sx_proc_tree;

/* Sums over the processes that exist now. The first three are cumulative, as in struct sx_proc. */
struct sx_proc_sample {
    double cpu_seconds, disk_bytes, io_bytes;
    double net_bytes;      /* the whole node's, or NaN */
    double rss_bytes;      /* with shared pages counted once */
    double peak_bytes;     /* of that since the last sample */
    int runnable, blocked; /* threads; see sx_proc_count_threads() */
};

/* proc is the path of /proc. The root itself does not count, nor do its children from before the
 * first. The caller owns the result. NULL on failure. */
struct sx_proc_tree *sx_proc_tree_create(const char *proc, int root, int first_child);
void sx_proc_tree_destroy(struct sx_proc_tree *tree);

struct sx_proc_sample sx_proc_tree_sample(struct sx_proc_tree *tree);

#endif
