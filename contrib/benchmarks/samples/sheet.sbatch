#!/bin/bash
#SBATCH --job-name=align
#SBATCH --time=10
#SBATCH --output=/dev/null
set -euo pipefail

row=$(sed -n "$((SLURM_ARRAY_TASK_ID + 1))p" samples.csv)
sample=$(echo "$row" | cut -d, -f1)
r1=$(echo "$row" | cut -d, -f2)
r2=$(echo "$row" | cut -d, -f3)

echo "Aligning $sample on $(hostname)"
aligner --reference genome.fa -1 "$r1" -2 "$r2" -o "bam/$sample.bam"
