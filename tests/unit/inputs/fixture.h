#ifndef SEXTANT_TESTS_INPUTS_FIXTURE_H
#define SEXTANT_TESTS_INPUTS_FIXTURE_H

#include "inputs/file_system.h"

/* A file system in memory, under /w. Samples a to d have reads of 1, 2, 4 and 8 MB in
 * fq/a_R1.fq.gz, half that in fq/a_R2.fq.gz, and 1 to 8 MB again in in/1.dat, pad/part_001.bin and
 * the folder dirs/1. fixture.c has the sheets that list them. */
extern const struct sx_file_system test_files;

extern const double test_sizes[4];

/* Adds big.csv, with a header and so many rows of "sN,big/N.fq". big/N.fq has 1000 N bytes. */
void test_files_add_big_sheet(int rows);

#endif
