sextant-advise(1)

# NAME

sextant-advise - say what kind of job it is, where it runs best, and what to ask for

# SYNOPSIS

*sextant advise*|*predict* [_option_...] _jobid_++
*sextant advise*|*predict* [_option_...] _script_ [*--* _argument_...]++
*sextant advise* *--types* _file_ *--candidates* _file_ *--history* _file_ *--workload* _name_++
*sextant predict* *--history* _file_ *--queries* _file_++
*sextant classify* [_option_...] _jobid_|_file_++
*sextant probe* [*--save*] [*--node* _name_] [*--dir* _folder_]++
*sextant nodes* [*--members*]

All take *--json*.

# ON A CLUSTER

For a job or a script, *advise* shows each node type's time, cost and wait, and
its chance of being the best. *predict* shows run time and memory as p50 and p90.

A script is taken as sbatch would submit it from this folder and environment,
with no further options. Its partitions' limits come from *scontrol*.

In JSON, *evidence* is *exact* if the very same work has run, and otherwise
*similar* or *none*. *ask_for* has the options to add or change, or is null. It
lowers a limit only after 3 completed runs of the very same work. *best* is null
if the job's options may rule that type out.

For a job's id, *ask_for* needs the job's request, which the daemon has for the
latest 16,384 submissions since its start.

*--input-gib* _n_
	The size of the input.

*--deadline* _seconds_
	The longest acceptable run time, for *advise*. H:M:S works too.

*probe* describes this node and times its CPU, memory and the disk under *--dir*.
With *--save*, an admin gives that to the daemon. *nodes* shows each type's levels,
price and learned speed; with *--members*, also its nodes. It is for admins alone
if Slurm's PrivateData hides nodes or partitions.

# FROM FILES

Files are tables with a header, as CSV or with semicolons, tabs or bars, and may
be gzipped. Other columns are passed over. Those in brackets may be missing.
mbps is megabytes a second.

## predict

*--history* has workflow, task, machine, input_bytes, runtime_s, [peak_rss_bytes]
and [state], oldest first, in up to 10 million rows. TIMEOUT and OUT_OF_MEMORY are
lower bounds. *--queries* has the first four, in up to a million rows.

## advise

Names the untried candidate to run next, and the cheapest run so far that met the
deadline.

*--types*
	type, price_per_hour, [cpus], [mem_gib], [cpu_ghz], [disk_mbps], [net_mbps], [disk_gib].

*--candidates*
	type, nodes. At most 5,000.

*--history*
	workload, type, nodes, runtime_s, [completed], [input_gib], [cpu_util], [iowait], [disk_mbps], [net_mbps].
	Runs of the workload on an input of
	another size count as those of a close relative.

*--method* auto|rp-ch|cherrypick|random, *--seed* _n_

## classify

The file has a row for each sample: run, t_s, cpu, [type], [iowait], [mem], [disk_mbps], [net_mbps].
cpu, iowait and mem go from 0 to 1. It may have 10 million
rows and 200,000 runs.

*--library* _file_
	Known runs, among which to find each run's nearest. At most 100 million
	pairs. With *--other-type*, only runs on another type count.

*--metric* auto|frechet|euclidean|lcss

*--curves*
	Prints the curves as CSV, such as to make a library of jobs.

# SEE ALSO

*sextant*(1), *sextant.conf*(5)
