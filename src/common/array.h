#ifndef SEXTANT_COMMON_ARRAY_H
#define SEXTANT_COMMON_ARRAY_H

#include <stddef.h>

#define SX_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define SX_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SX_MAX(a, b) ((a) > (b) ? (a) : (b))

/* A zeroed array, which may be empty. The caller frees it. NULL means ENOMEM. */
void *sx_array_create(size_t count, size_t size);
#define SX_NEW(pointer, count) ((pointer) = sx_array_create((count), sizeof(*(pointer))))

/* Appends a zeroed element to an array that only this call has grown, and returns it.
 * Earlier elements may move. NULL means ENOMEM, with the array unchanged. */
void *sx_array_push(void *array_address, int *count, size_t size);
#define SX_PUSH(array, count)                                                                      \
    ((__typeof__(array))sx_array_push(&(array), &(count), sizeof(*(array))))

/* qsort() and bsearch() for arrays that may be empty, and then NULL. */
typedef int sx_comparison(const void *, const void *);
void sx_array_sort(void *items, size_t count, size_t size, sx_comparison *compare);
void *sx_array_search(const void *key, const void *items, size_t count, size_t size,
                      sx_comparison *compare);

#endif
