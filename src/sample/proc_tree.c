#include "sample/proc_tree.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "common/hashtab.h"
#include "sample/proc.h"

/* Bounds the memory that a job can make slurmstepd use. */
enum {
    MOST_MEMBERS = 32768
};

struct member {
    UT_hash_handle hh;
    int pid;
    struct sx_proc process;
    double inherited; /* anonymous memory that it had from its parent at the fork; NaN at first */
};

struct sx_proc_tree {
    int proc, root, group;
    int last_pid[3];        /* now, and at the two glances before */
    struct member *members; /* parents before their children */
};

struct sx_proc_tree *sx_proc_tree_create(const char *proc, int root, int first_child)
{
    struct sx_proc_tree *tree = malloc(sizeof(*tree));

    if (!tree)
        return NULL;
    *tree = (struct sx_proc_tree){open(proc, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                                  root,
                                  first_child,
                                  {first_child - 1, first_child - 1}};
    if (tree->proc >= 0)
        return tree;
    free(tree);
    return NULL;
}

void sx_proc_tree_destroy(struct sx_proc_tree *tree)
{
    if (!tree)
        return;
    SX_HASHTAB_FREE(tree->members, free);
    close(tree->proc);
    free(tree);
}

static struct member *find(const struct sx_proc_tree *tree, int pid)
{
    struct member *member;

    HASH_FIND_INT(tree->members, &pid, member);
    return member;
}

/* Ids are given out in a circle, so only those since the last glance can be new. One glance more is
 * allowed for a process that had its id then, but could not yet be seen. */
static void consider(int pid, void *context)
{
    struct sx_proc_tree *tree = context;
    int from = tree->last_pid[2], to = tree->last_pid[0];
    struct sx_proc process = {0};
    struct member *member;

    if (!(from < to ? pid > from && pid <= to : pid > from || pid <= to) || find(tree, pid) ||
        HASH_COUNT(tree->members) >= MOST_MEMBERS || sx_proc_read(tree->proc, pid, &process) < 0)
        return;
    if ((process.parent != tree->root && process.group != tree->group &&
         !find(tree, process.parent)) ||
        !(member = malloc(sizeof(*member))))
        return;
    *member = (struct member){.pid = pid, .process = process, .inherited = NAN};
    HASH_ADD_INT(tree->members, pid, member);
    if (!SX_HASHTAB_ADDED(member))
        free(member);
}

/* A forked process shares its parent's pages until it writes to them, and each write is a fault.
 * The kernel's exact figure would take a walk of the page tables. */
static double own_memory(const struct sx_proc_tree *tree, struct member *member)
{
    const struct sx_proc *process = &member->process;
    const struct member *parent = process->forked ? find(tree, process->parent) : NULL;

    if (!parent)
        return process->anonymous;
    if (isnan(member->inherited))
        member->inherited = fmin(parent->process.anonymous, process->anonymous);
    return fmin(process->anonymous, fmax(process->anonymous - member->inherited, process->faulted));
}

struct tally {
    struct sx_proc_sample glance;
    double shared; /* files and shared memory: the most that one process has mapped */
    double spikes; /* what processes took and gave back since the last glance */
};

/* False if the process has gone. */
static bool add_member(const struct sx_proc_tree *tree, struct member *member, struct tally *tally)
{
    struct sx_proc *process = &member->process, before = *process;

    if (sx_proc_read(tree->proc, member->pid, process) < 0 || process->born != before.born)
        return false;
    sx_proc_read_usage(tree->proc, process);
    sx_proc_count_threads(tree->proc, process, &tally->glance.ready, &tally->glance.blocked);
    tally->glance.cpu_seconds += process->cpu_seconds;
    tally->glance.disk_bytes += process->disk_bytes;
    tally->glance.io_bytes += process->io_bytes;
    tally->glance.memory += own_memory(tree, member);
    tally->shared = fmax(tally->shared, process->resident - process->anonymous);
    if (process->high_water > before.high_water)
        tally->spikes += fmax(process->high_water - process->resident, 0);
    return true;
}

struct sx_proc_sample sx_proc_tree_sample(struct sx_proc_tree *tree)
{
    struct tally tally = {{.net_bytes = sx_proc_net_bytes(tree->proc)}};
    int *last = tree->last_pid;

    last[2] = last[1];
    last[1] = last[0];
    last[0] = sx_proc_last_pid(tree->proc);
    if (last[0] != last[2])
        sx_proc_list(tree->proc, ".", consider, tree);
    SX_HASHTAB_SWEEP(tree->members, member, add_member(tree, member, &tally), free);
    tally.glance.memory += tally.shared;
    tally.glance.peak = tally.glance.memory + tally.spikes;
    return tally.glance;
}
