#ifndef SEXTANT_JOB_SLURM_RELEASE_H
#define SEXTANT_JOB_SLURM_RELEASE_H

/* A Slurm release, from its number, as Slurm writes it: 22.05.8. */
#define SX_RELEASE_FORMAT "%u.%02u.%u"
#define SX_RELEASE_PARTS(number) (number) >> 16, (number) >> 8 & 0xff, (number)&0xff

/* The plugins for one release are in a subfolder of this name, followed by the release. */
#define SX_RELEASE_FOLDER "slurm-"

#endif
