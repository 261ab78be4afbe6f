#!/usr/bin/env bats
# shellcheck disable=SC2154,SC2016,SC2046
# The sampler in a real slurmstepd, with a stand-in for NVML, and the advice that comes of it.

load advice

setup_file() {
    export NVML_STAND_IN=$BATS_FILE_TMPDIR
    cc -shared -fPIC -I "$top/src" -o "$NVML_STAND_IN/libnvidia-ml.so.1" "$top/tests/live/nvml_stand_in.c"
    LD_LIBRARY_PATH=$NVML_STAND_IN start_cluster --nodes big:1x2,small:2x2,new:1x2 \
        --gpu big:a100:3 --gpu small:t4:2 --gpu new:h100:2 \
        --set-sextant 'price.big = 9' --set-sextant 'price.small = 1' --set-sextant 'price.new = 0.5'
}

# gpu NODE.INDEX WORD...: sets what the driver says of it.
gpu() {
    echo "${*:2}" >"$NVML_STAND_IN/next"
    mv "$NVML_STAND_IN/next" "$NVML_STAND_IN/$1"
}

# load_gpu SIZE PERCENT MIB: a script that loads its first GPU so for 4 s.
load_gpu() {
    printf '#!/bin/bash\nown=$NVML_STAND_IN/$SLURMD_NODENAME.${SLURM_JOB_GPUS%%%%,*}\n'
    printf 'echo %s $$ >"$own.$$" && mv "$own.$$" "$own" && sleep 4\n' "$*"
}

is_sampled() {
    sextant classify "$1" >/dev/null 2>&1
}

has_score() {
    [[ $(database "SELECT count(*) > 0 AND sum(unscored) = 0 FROM runs WHERE id = $1") == 1 ]]
}

# The classes that the four commands give a job, each once.
classes_of() {
    local command
    for command in classify predict advise score; do
        sextant "$command" --json "$1"
    done | jq -sc '[.[] | (.runs | arrays)[]?, .jobs[]?, select(has("class")) | .class] | unique'
}

has_no_gpu_sampler() {
    ! grep -qsa "NVML_STAND_IN=$NVML_STAND_IN" /dev/null $(pgrep -f sextant-gpu-sampler | sed 's,.*,/proc/&/environ,')
}

@test "a job's own GPUs give it one class, and advice on their use and their model" {
    gpu big1.0 81920 && gpu big1.1 81920 && gpu big1.2 81920 100 70000 1
    gpu small1.0 16384 && gpu small1.1 16384
    load_gpu 81920 95 9216 >train
    load_gpu 16384 10 2048 >starve
    train=$(submit train --gres=gpu:a100:2 train)
    starve=$(submit starve --gres=gpu:t4:1 -w small1 starve)
    asleep=$(submit asleep --array=0-1 -w small2 --wrap 'sleep 1')
    drain
    for id in "$train" "$starve" "$asleep"; do
        await 30 is_sampled "$id"
        await 30 has_score "$id"
    done
    holds "$(sextant classify "$train" --json)" '.runs[0] | .gpus == 2 and .gpus_used == 1
        and .gpu_busy > 0.5 and .gpu_mem_peak_bytes == 9216 * 1048576'
    equal "$(classes_of "$train") $(classes_of "$asleep")" '["gpu"] ["idle"]'
    holds "$(sextant advise --json "$train")" '.gpu | .cheapest == "t4"
        and ([.models[] | {(.model): .fits}] | add == {a100: true, t4: true, h100: null})'
    contains "$(sextant advise "$train")" "its memory is not known"
    await 30 is_told "it used only 1 of its 2 GPUs; t4 is the cheapest GPU known to fit its 9.0 GiB" \
        --time=5 -J train --gres=gpu:a100:2 train
    holds "$(sextant score --json "$train")" '.jobs[0].advice | any(test("only 1 of its 2 GPUs.*--gres=gpu:1"))
        and any(test("t4 is the cheapest"))'
    await 30 is_told "it starved its GPU" --time=5 -J starve --gres=gpu:t4:1 -w small1 starve
    contains "$(sextant score "$starve")" "starved"
}

@test "a driver that hangs or crashes, or a GPU that is shared, leaves the job alone and its use unknown" {
    gpu new1.0 hang
    gpu small1.0 16384 && gpu small1.1 16384
    gpu small2.0 16384 100 4000 $$ && gpu small2.1 16384 100 4000 $$
    printf '#!/bin/bash\nsleep 1; echo crash >"$NVML_STAND_IN/small1.0"; sleep 4\n' >crashing
    ids=("$(submit hung --gres=gpu:1 -w new1 --wrap 'srun sleep 1')"
        "$(submit crashed --gres=gpu:2 -w small1 crashing)"
        "$(submit shared --gres=gpu:1 -w small2 --wrap 'sleep 2')")
    drain
    for id in "${ids[@]}"; do
        await 30 is_sampled "$id"
        await 30 has_ended "$id"
        equal "$(database "SELECT state FROM runs WHERE id = $id")" COMPLETED
        holds "$(sextant classify "$id" --json)" \
            'all(.runs[]; .gpus > 0 and .class != "idle" and [.gpus_used, .gpu_busy, .gpu_mem_peak_bytes] == [null, null, null])'
    done
    equal "$(database "SELECT gpu_shared FROM usage WHERE id = ${ids[2]}")" 1
    await 10 has_no_gpu_sampler
}
