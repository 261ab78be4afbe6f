#ifndef SEXTANT_COMMON_HASH_H
#define SEXTANT_COMMON_HASH_H

#include <ctype.h>
#include <stdint.h>

/* 64-bit FNV-1a, for keys that are stored: it must never change. Not for secrets. */

#define SX_HASH_START 0xcbf29ce484222325U

static inline uint64_t sx_hash_byte(uint64_t hash, unsigned char byte)
{
    return (hash ^ byte) * 0x100000001b3U;
}

/* The end of the text counts too, so that "ab", "c" differs from "a", "bc". */
static inline uint64_t sx_hash_text(uint64_t hash, const char *text)
{
    while (text && *text)
        hash = sx_hash_byte(hash, (unsigned char)*text++);
    return sx_hash_byte(hash, 0);
}

/* The same for a name in any letter case. */
static inline uint64_t sx_hash_name(uint64_t hash, const char *name)
{
    while (*name)
        hash = sx_hash_byte(hash, (unsigned char)tolower((unsigned char)*name++));
    return sx_hash_byte(hash, 0);
}

static inline uint64_t sx_hash_number(uint64_t hash, uint64_t number)
{
    for (int shift = 0; shift < 64; shift += 8)
        hash = sx_hash_byte(hash, (unsigned char)(number >> shift));
    return hash;
}

/* A hash as a key: positive, so that JSON and SQLite hold it as it is, and never 0. */
static inline int64_t sx_hash_key(uint64_t hash)
{
    return (int64_t)(hash >> 1 | 1);
}

#endif
