# shellcheck shell=bash disable=SC2154
# A workflow under real Snakemake, whose jobs are emulated as in workloads.sh.

# make_workflow SEED DIR: 16 samples, each of which goes through three rules, and then a summary. A
# rule's output is as large as its input. Its work follows that size, give or take 10%.
make_workflow() {
    mkdir -p "$2/reads" "$2/work"
    awk -v seed="$1" -v state="$1" -v dir="$2" '
        function unit() { state = state * 48271 % 2147483647; return state / 2147483647 }
        function spread(sigma, radius) {
            radius = sqrt(-2 * log(unit()))
            return exp(sigma * radius * cos(6.283185307 * unit()) - sigma * sigma / 2)
        }
        BEGIN {
            for (i = 0; i < 5; i++) unit()
            split("trim 10 align 30 call 15", rules)
            for (sample = 0; sample < 16; sample++) {
                size = spread(0.6)
                name = "s" seed "_" sample
                printf "%d %s/reads/%s.fastq\n", 1e7 * size, dir, name
                for (r = 1; r < 6; r += 2) {
                    file = dir "/work/" rules[r] "-" name ".0.work"
                    printf "%d\n", 1000 * rules[r + 1] * size * spread(0.1) >file; close(file)
                }
            }
            print 3000 >(dir "/work/summary.0.work")
        }' | while read -r bytes file; do
        truncate -s "$bytes" "$file"
    done
    ln -s "$top/contrib/benchmarks/task" "$2/task"
    cat >"$2/Snakefile" <<'END'
SAMPLES = glob_wildcards("reads/{sample}.fastq").sample
WORK = "./task work {rule}-{wildcards.sample} log && truncate -r {input} {output}"

rule summary:
    input: expand("calls/{sample}.vcf", sample=SAMPLES)
    output: "summary.txt"
    shell: "./task work summary log && touch {output}"

rule trim:
    input: "reads/{sample}.fastq"
    output: "trimmed/{sample}.fastq"
    shell: WORK

rule align:
    input: "trimmed/{sample}.fastq"
    output: "aligned/{sample}.bam"
    shell: WORK

rule call:
    input: "aligned/{sample}.bam"
    output: "calls/{sample}.vcf"
    shell: WORK
END
}

# run_workflow SEED NAME: NAME.took gets the seconds from Snakemake's start to its last job's end.
# A cluster's runs share one folder, which is moved to NAME afterwards.
# With CI set, Snakemake would look at its jobs each second, and not every ten as it does for users.
run_workflow() {
    local dir=$cluster.workflow began
    make_workflow "$1" "$dir"
    began=$EPOCHREALTIME
    env -C "$dir" -u CI snakemake --jobs 100 --cluster 'sbatch --parsable --output=/dev/null --time=10' \
        >"$dir/output" 2>&1 || die "Snakemake failed: $(tail "$dir/output")"
    awk -v began="$began" '$1 == "summary" { print $5 - began }' "$dir/log" >"$trial/$2.took"
    mv "$dir" "$trial/$2"
}

# It waits for Sextant's first run, so that the two that are compared meet the same load.
snakemake_stock() {
    await 1800 test -s "$trial/first.took"
    run_workflow $((2000 + seed)) stock
}

snakemake_sextant() {
    run_workflow $((1000 + seed)) first
    run_workflow $((2000 + seed)) sextant
}

bench_snakemake() {
    local seed trial arm arms=()
    install_packages "${workflow_packages[@]}"
    say "Running $seeds trials of about ten minutes, all at once"
    for ((seed = 1; seed <= seeds; seed++)); do
        trial=$work/snakemake-$seed
        mkdir -p "$trial"
        on_cluster "$trial/a" --stock snakemake_stock &
        arms+=($!)
        on_cluster "$trial/b" snakemake_sextant &
        arms+=($!)
        sleep 10
    done
    for arm in "${arms[@]}"; do
        wait "$arm"
    done
    echo "Makespans in seconds, on new inputs."
    for ((seed = 1; seed <= seeds; seed++)); do
        echo "seed-$seed $(<"$work/snakemake-$seed/stock.took") $(<"$work/snakemake-$seed/sextant.took")"
    done | figure_table "stock sextant" "sextant stock after one run, with no option of Sextant's, over stock"
}
