#include "plan/task_order.h"

#include <stdlib.h>
#include <string.h>

#include "common/array.h"
#include "plan/problem.h"

/* So few items never exceed the moves that insertion_sort() allows. */
enum {
    MAX_INSERTION_SORTED = 17
};

struct ready_heap {
    const double *priority;
    int *items, count;
};

static bool before(const struct ready_heap *heap, int a, int b)
{
    return heap->priority[a] > heap->priority[b] ||
           (heap->priority[a] == heap->priority[b] && a < b);
}

static void push(struct ready_heap *heap, int task)
{
    int at = heap->count++;

    for (; at > 0 && before(heap, task, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = task;
}

static int pop(struct ready_heap *heap)
{
    int top = heap->items[0], last = heap->items[--heap->count], at = 0;

    for (int child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && before(heap, heap->items[child + 1], heap->items[child]))
            child++;
        if (!before(heap, heap->items[child], last))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
    return top;
}

int sx_task_order_topological(const struct sx_problem *problem, const double *priority, int *order)
{
    int *waiting = SX_NEW(waiting, 2 * (size_t)problem->task_count), taken = 0;

    if (!waiting)
        return -1;

    struct ready_heap ready = {.priority = priority, .items = waiting + problem->task_count};

    for (int t = 0; t < problem->task_count; t++)
        if ((waiting[t] = problem->first_parent[t + 1] - problem->first_parent[t]) == 0)
            push(&ready, t);
    while (ready.count > 0) {
        int task = order[taken++] = pop(&ready);

        for (int e = problem->first_child[task]; e < problem->first_child[task + 1]; e++)
            if (--waiting[problem->children[e].task] == 0)
                push(&ready, problem->children[e].task);
    }
    free(waiting);
    return taken;
}

static void radix_pass(const uint64_t *items, uint64_t *sorted, int count, int shift)
{
    int place[256] = {0};

    for (int i = 0; i < count; i++)
        place[(items[i] >> shift) & 255]++;
    for (int value = 0, total = 0; value < 256; value++) {
        int many = place[value];

        place[value] = total;
        total += many;
    }
    for (int i = 0; i < count; i++)
        sorted[place[(items[i] >> shift) & 255]++] = items[i];
}

/* False, with the items in some order, if they are too far from sorted for this to be quick. */
static bool insertion_sort(uint64_t *items, int count)
{
    long moves = 0;

    for (int i = 1, at; i < count && moves <= 8L * count; moves += i++ - at) {
        uint64_t item = items[i];

        for (at = i; at > 0 && items[at - 1] > item; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
    return moves <= 8L * count;
}

/* An item is a key, whose bits rise with its value, above its position. Two passes over the
 * highest bits in which keys differ leave most lists as good as sorted. */
void sx_task_order_sort(const double *key, int sign, const int *from, int *to, int count,
                        uint64_t *scratch)
{
    uint64_t *items = scratch, *other = scratch + count;
    uint32_t low = UINT32_MAX, high = 0;

    for (int i = 0; i < count; i++) {
        float value = (float)key[from[i]] + 0.0F; /* adding 0 turns -0 into +0 */
        uint32_t bits;

        memcpy(&bits, &value, sizeof(bits));
        bits = sign < 0 ? ~bits : bits;
        items[i] = (uint64_t)bits << 32 | (uint32_t)i;
        low = SX_MIN(low, bits);
        high = SX_MAX(high, bits);
    }

    int shift = low < high ? 32 + SX_MAX(16 - __builtin_clz(low ^ high), 0) : 32;

    if (count > MAX_INSERTION_SORTED) {
        radix_pass(items, other, count, shift);
        radix_pass(other, items, count, shift + 8);
    }
    /* Equal keys are still in their first order, so a full sort can start from here. */
    if (!insertion_sort(items, count)) {
        for (shift = 32; shift < 64; shift += 16) {
            radix_pass(items, other, count, shift);
            radix_pass(other, items, count, shift + 8);
        }
    }
    for (int i = 0; i < count; i++)
        other[i] = (uint64_t)from[(uint32_t)items[i]];
    for (int i = 0; i < count; i++)
        to[i] = (int)other[i];
}
