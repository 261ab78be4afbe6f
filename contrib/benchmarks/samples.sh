# shellcheck shell=bash disable=SC2154
# Samples that are aligned as researchers submit them: by an array over a sheet, or by a loop.

# make_samples WORKLOAD SEED DIR: a pair of files for each task, a sheet of them, and a reference.
# The files of the workload "unrelated" have the sizes of another seed's work.
make_samples() {
    local i sizes=$3 bytes
    make_inputs samples "$2" "$3"
    if [[ $1 == unrelated ]]; then
        sizes=$3.sizes
        make_inputs samples $((7 * $2 + 500)) "$sizes"
    fi
    mkdir "$3/fastq" "$3/bam"
    truncate -s 3G "$3/genome.fa"
    echo sample,fastq_1,fastq_2 >"$3/samples.csv"
    for ((i = 0; i < $(task_count "$3"); i++)); do
        bytes=$(stat -c %s "$sizes/align.$i")
        truncate -s $((bytes / 2)) "$3/fastq/sample${i}_R"{1,2}.fastq.gz
        echo "sample$i,fastq/sample${i}_R1.fastq.gz,fastq/sample${i}_R2.fastq.gz" >>"$3/samples.csv"
    done
}

# submit_samples INPUTS LOG plain|hinted, for $workload. Prints the last job's id.
submit_samples() (
    scripts=$top/contrib/benchmarks/samples hint=()
    export PATH=$scripts:$PATH BENCH_LOG=$2
    cd "$1" || exit
    if [[ $workload == loop ]]; then
        for file in fastq/*_R1.fastq.gz; do
            [[ $3 != hinted ]] || hint=("--sextant-input=$file")
            id=$(sbatch --parsable "${hint[@]}" "$scripts/loop.sbatch" "$file")
        done
        echo "$id"
    else
        [[ $3 != hinted ]] || hint=(--sextant-input=@samples.csv)
        sbatch --parsable "${hint[@]}" "--array=1-$(task_count .)" "$scripts/sheet.sbatch"
    fi
)

samples_stock() {
    run_pipeline "$trial/old" "$trial/stock-old" plain
    run_pipeline "$trial/new" "$trial/stock" plain
}

samples_sextant() {
    run_pipeline "$trial/old" "$trial/first" plain
    run_pipeline "$trial/new" "$trial/unhinted" plain
    forget_history
    run_pipeline "$trial/old" "$trial/first-hinted" hinted
    run_pipeline "$trial/new" "$trial/hinted" hinted
}

bench_samples() {
    local trial run workload runs=(stock unhinted hinted stock-old first) workloads=(sheet loop unrelated)
    run_trials samples
    for workload in "${workloads[@]}"; do
        echo "Makespans in seconds. The first four columns are on new inputs, and the rest on the old ones."
        for trial in "$work/samples-$workload"-*; do
            echo "${trial#"$work"/samples-} $(ideal_makespan "$trial/new")" \
                "$(for run in "${runs[@]}"; do makespan "$trial/$run"; done | xargs)"
        done | figure_table "ideal ${runs[*]}" "unhinted stock $workload: no option, after one run, over stock
hinted stock the same with --sextant-input
first stock-old first run, no option, over stock"
        echo
    done
}

# Held jobs, in turns on both clusters. Each line of cases is: rounds, a name, and sbatch's arguments.
time_searches() {
    local rounds name arguments round side began scripts=$top/contrib/benchmarks/samples
    cd "$work" || exit
    mkdir fastq
    truncate -s 3G genome.fa
    seq 1000 | awk 'BEGIN { print "sample,fastq_1,fastq_2" } { print $1 ",fastq/" $1 "_R1.fastq.gz,fastq/" $1 "_R2.fastq.gz" }' >samples.csv
    tail -n +2 samples.csv | cut -d, -f2,3 | tr , '\n' | xargs truncate -s 1M
    while read -r rounds name arguments; do
        for ((round = 0; round < rounds; round++)); do
            for side in stock sextant; do
                began=${EPOCHREALTIME/./}
                # shellcheck disable=SC2086
                SLURM_CONF=$work/$side/slurm.conf SEXTANT_CONF=$work/sextant/sextant.conf sbatch --quiet --hold $arguments
                echo $((${EPOCHREALTIME/./} - began)) >>"$name.$side"
            done
        done
        paste <(sort -n "$name.stock") <(sort -n "$name.sextant") | awk -v name="$name" -v middle=$((rounds / 2)) 'NR == middle {
            printf "sbatch, %s, p50: %.1f ms on stock Slurm, and %.1f ms or %.2f times that with Sextant\n", name, $1 / 1000, $2 / 1000, $2 / $1 }'
    done <<END
400 three-files $scripts/loop.sbatch fastq/1_R1.fastq.gz
8 1000-rows --array=1-1000 $scripts/sheet.sbatch
END
}

searches_beside_stock() {
    on_cluster "$work/stock" --stock time_searches
}

bench_search() {
    on_cluster "$work/sextant" searches_beside_stock
}
