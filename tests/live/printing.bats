#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016
# When sbatch prints advice. Programs read its output too.

load advice

setup_file() {
    start_cluster --nodes fast:1x2
}

known() {
    printf '#!/bin/bash\n#SBATCH --job-name=%s --time=600 --output=/dev/null\n%s\n' "$1" "${2:-true}" >job
    teach job
}

on_terminal() {
    script --quiet --return --command "$1" /dev/null </dev/null | tr -d '\r'
}

# Prints its status and all that it says, with no job's id.
outcome_of() {
    { "$@" 2>&1 && echo "status 0" || echo "status $?"; } | sed 's/job [0-9]*$/job N/'
}

@test "off a terminal sbatch says what stock Slurm says, unless it is asked" {
    known quiet
    id=$(sbatch --parsable --hold job 2>&1)
    [[ $id =~ ^[0-9]+$ ]]
    for option in --hold --sextant=apply --sextant-input=absent.%a "--dependency=afterok:$id"; do
        equal "$(outcome_of sbatch --hold "$option" job)" $'Submitted batch job N\nstatus 0'
    done
    for _ in 1 2; do
        contains "$(sbatch --hold --sextant=advise job 2>&1)" "sbatch: sextant: ask for --time="
        contains "$(SEXTANT_ADVICE=always sbatch --hold --export=NONE job 2>&1)" "sbatch: sextant: "
    done
}

@test "a terminal gets advice once a minute for each kind, and a refusal neither shows nor spends it" {
    known other
    mv job other
    known loop
    for flaw in --partition=absent --licenses=absent --array=0-999999 --nodelist=absent; do
        stock=$(outcome_of sbatch --sextant=off "$flaw" job)
        contains "$stock" "status 1"
        equal "$(outcome_of sbatch --sextant=advise "$flaw" job)" "$stock"
        equal "$(on_terminal "sbatch $flaw job")" "${stock%$'\n'*}"
    done
    run -0 on_terminal 'SEXTANT_ADVICE=never sbatch --parsable --hold job'
    [[ $output =~ ^[0-9]+$ ]]
    run -0 on_terminal 'for i in $(seq 25); do sbatch --hold job; done'
    equal "$(grep -c '^Submitted batch job' <<<"$output") $(grep -c 'ask for' <<<"$output")" "25 1"
    contains "$(on_terminal 'sbatch --hold other')" "ask for"
    contains "$(on_terminal 'sbatch --hold --sextant-input=absent.%a other')" "no file matches"
}

@test "an sbatch inside a job has not been asked" {
    known inner
    printf '#!/bin/sh\nsbatch --parsable --hold job >>said 2>&1\n' >outer
    on_terminal 'sbatch --output=/dev/null outer'
    sbatch --output=/dev/null --sextant=advise outer
    SEXTANT_ADVICE=always sbatch --output=/dev/null outer
    await 60 bash -c '[[ -f said && $(grep -cx "[0-9]*" said) == 3 ]]'
    equal "$(wc -l <said)" 3
}

is_told_unasked() {
    [[ $(sbatch --test-only "$@" 2>&1) == *sextant:* ]]
}

@test "with no SPANK plugin, the variable or the admin asks, and Snakemake gets nothing" {
    known bare
    rule=(--job-name=snakejob.sort.1.sh job)
    run_once "${rule[@]}"
    : >"$cluster/plugstack.conf"
    await 30 is_told "similar jobs" "${rule[@]}"
    run ! is_told_unasked job
    echo 'always_print = yes' >>"$cluster/sextant.conf"
    restart sextantd
    await 60 is_told_unasked job
    await 30 is_told "similar jobs" "${rule[@]}"
    run ! is_told_unasked "${rule[@]}"
    SEXTANT_ADVICE=never run ! is_told_unasked job
    run -1 sbatch --reservation=absent job
    lacks "$output" sextant:
}
