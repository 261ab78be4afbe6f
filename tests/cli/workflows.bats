#!/usr/bin/env bats
# shellcheck disable=SC2154
# Whole runs of workflow engines, and loops, from sacct's rows. Nextflow's are in its forms.

load ../common

columns=(JobID JobName User State Submit Start End Elapsed Timelimit AllocCPUS NNodes NTasks NodeList TotalCPU
    ReqMem MaxRSS Comment WorkDir)
uuid=0b1c2d3e-1111-4222-8333-444455556666

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    (IFS='|' && echo "${columns[*]}") >dump
}

print_row() {
    local column line=
    for column in "${columns[@]}"; do
        line+="|${cell[$column]:-}"
    done
    echo "${line#|}" >>dump
}

# job ID NAME SUBMIT SECONDS [COLUMN=VALUE...]: it had 4 CPUs, 16G and 10 hours, and used one and 1000M.
job() {
    local at=$((1790000000 + $3)) pair took
    took=$(date -u -d "@$4" +%T)
    local -A cell=([JobID]=$1 [JobName]=$2 [User]=ann [State]=COMPLETED [Submit]=$at [Start]=$at [End]=$((at + $4))
        [Elapsed]=$took [Timelimit]=10:00:00 [AllocCPUS]=4 [NNodes]=1 [NodeList]=n1 [TotalCPU]=$took [ReqMem]=16G)
    for pair in "${@:5}"; do
        cell[${pair%%=*}]=${pair#*=}
    done
    local peak=${cell[MaxRSS]:-1000M}
    cell[MaxRSS]=
    print_row
    cell+=([JobID]=$1.batch [JobName]=batch [User]='' [Timelimit]='' [NTasks]=1 [MaxRSS]=$peak [Comment]='' [WorkDir]='')
    print_row
}

snakemake_run() {
    local id
    for id in 1 2 3 4 5; do
        job "$id" "$uuid" 0 $((id == 3 ? 3600 : 600)) "Comment=rule_align_wildcards_s$id"
    done
    job 6 "$uuid" 3610 300 Comment=rule_merge MaxRSS=8000M
}

@test "skew and score take a job for its whole run, by rule" {
    snakemake_run
    job 7 "${uuid/0b/ff}" 100 600 Comment=rule_align_wildcards_s1
    holds "$(sextant skew --json --sacct dump 6)" '.arrays == [] and
        [.steps[] | [.run, .name, .tasks, .heavy_jobs]] == [["1", "align", 5, ["3"]], ["1", "merge", 1, []]]'
    contains "$(sextant skew --sacct dump 6)" "Run 1, step align: 5 tasks"
    holds "$(sextant score --run --json --sacct dump)" \
        '[.steps[] | [.run, .name, .jobs]] == [["1", "align", 5], ["1", "merge", 1], ["7", "align", 1]] and
        all(.steps[]; .score > 0 and .score < 1 and .cpu_efficiency == 0.25)'
    holds "$(sextant score --json --sacct dump 6)" '[.jobs[].step] == ["merge"]'
}

@test "Nextflow's runs in one folder are parted by a pause, and a loop by its gaps" {
    job 1 'nf-TRIM_(a)' 0 600 WorkDir=/p/work/ab/0123456789abcdef0123456789abcd
    job 2 'nf-ALIGN_(a)' 605 600 WorkDir=/p/work/cd/1123456789abcdef0123456789abcd
    job 3 'nf-TRIM_(b)' 5000 600 WorkDir=/p/work/ef/2123456789abcdef0123456789abcd
    for id in 4 5 6 9; do
        job "$id" sort.sh $((2 * id)) 60
    done
    holds "$(sextant score --run --json --sacct dump)" \
        '[.steps[] | [.run, .name, .jobs]] == [["1", "TRIM", 1], ["1", "ALIGN", 1], ["3", "TRIM", 1], ["4", "sort.sh", 3]]'
}

@test "a job with a profile's own name is known by the path of its script" {
    printf '%s\n' 'JobID|JobName|Elapsed|SubmitLine' \
        '1|mine|10:00|sbatch -J mine /p/.snakemake/tmp.k3x/snakejob.align.2.sh' >dump
    holds "$(sextant score --run --json --sacct dump)" '[.steps[].name] == ["align"]'
}

@test "a profile covers each rule's most demanding job, in any run" {
    snakemake_run
    job 7 "${uuid/0b/ff}" 100 600 Comment=rule_align_wildcards_s1 MaxRSS=4000M
    equal "$(sextant resources --format snakemake --sacct dump 1 | grep -v '^#' | xargs)" \
        "set-threads: - align=1 - merge=1 set-resources: - align:mem_mb=5000 - align:runtime=160 - merge:mem_mb=10240 - merge:runtime=14"
}

@test "a limit that a job has hit is doubled, and none is lowered for it" {
    job 1 snakejob.slow.1.sh 0 600
    job 2 snakejob.slow.2.sh 0 36000 State=TIMEOUT
    job 3 snakejob.large.3.sh 0 600
    job 4 snakejob.large.4.sh 0 20 State=OUT_OF_MEMORY
    job 5 snakejob.busy.5.sh 0 600
    job 6 snakejob.busy.6.sh 0 700 State=RUNNING End=Unknown
    holds "$(sextant resources --json --sacct dump)" '[.steps[] | [.name, .cpus, .mem_bytes / 1073741824, .time_s / 3600]] ==
        [["busy", 4, 16, 10], ["large", 4, 32, 10], ["slow", 4, 16, 20]]'
}

@test "a Nextflow config selects each process, and takes no code from a job's name" {
    local folder=WorkDir=/p/work/ab/0123456789abcdef0123456789abcd
    job 1 'nf-RNASEQ_ALIGN_(a)' 0 600 "$folder"
    job 2 "nf-x'{System.exit(1)}'_(a)" 0 600 "$folder"
    run -0 --separate-stderr sextant resources --format nextflow --sacct dump
    equal "$(grep -v '^//' <<<"$output" | tr -s ' \n' ' ')" \
        "process { withName: 'RNASEQ[_:]ALIGN' { cpus = 1 memory = { 1300.MB * task.attempt } time = { 27.min * task.attempt } } } "
    refuses 1 "no job here names a step of Snakemake" sextant resources --format snakemake --sacct dump
}
