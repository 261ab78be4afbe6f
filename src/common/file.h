#ifndef SEXTANT_COMMON_FILE_H
#define SEXTANT_COMMON_FILE_H

#include <stddef.h>

struct sx_error;

/* The whole of a UTF-8 text file, gzipped or not ("-" is stdin), without its byte order mark.
 * The caller frees it. NULL on failure, with the path in err:
 *   EFBIG   more than limit bytes, once unpacked
 *   EILSEQ  it is not text */
char *sx_file_read(const char *path, size_t limit, struct sx_error *err);

#endif
