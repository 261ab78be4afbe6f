#!/bin/bash
#SBATCH --time=10
#SBATCH --output=/dev/null
set -euo pipefail

r1=$1
sample=$(basename "$r1" _R1.fastq.gz)

echo "Aligning $sample on $(hostname)"
aligner --reference genome.fa -1 "$r1" -2 "${r1/_R1/_R2}" -o "bam/$sample.bam"
