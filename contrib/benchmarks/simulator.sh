# shellcheck shell=bash disable=SC2154
# The programs of tests/bench, which run the simulator.

benchmarks=${SEXTANT_BUILD:-$top/build}/tests/bench

build_benchmark() {
    make -s -C "${benchmarks%/tests/bench}" "tests/bench/$1" >&2
}

bench_eta() {
    build_benchmark eta
    "$benchmarks/eta"
}

bench_loop_scenarios() {
    build_benchmark scenarios
    "$benchmarks/scenarios" --loops 1 "$scenarios"
}

bench_scenarios() {
    build_benchmark scenarios
    "$benchmarks/scenarios" 1 "$scenarios"
}
