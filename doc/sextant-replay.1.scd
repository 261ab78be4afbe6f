sextant-replay(1)

# NAME

sextant-replay - say what Sextant would have done, from a log of past jobs

# SYNOPSIS

*sextant replay* [_option_...] _filter_...++
*sextant replay* [_option_...] _file_++
*sextant replay* *--easy* [*--json*] _file_

# DESCRIPTION

Feeds past jobs to the daemon's engine, in order of time, and compares what it would
have said at each submission with what happened. It needs no daemon and no plugin.

The report has a verdict; the accuracy of run times, memory and waits; what advice on
time limits would have freed and killed; the share of the work that would have been
planned; a simulated estimate of the gain; and what was left out. The first tenth of
the jobs does not count. doc/replay.md, in Sextant's source, gives the methods.

The filters are sacct's: *-a*, *-A*, *-E*, *-j*, *-M*, *-N*, *-q*, *-r*, *-s*, *-S*, *-u* and *--name*.
Waits are predicted from the queue, so a filter that leaves out jobs makes them worse.

_file_ is a log in the Standard Workload Format (SWF), or saved output of sacct in any
form that *sextant-score*(1) reads. It may be gzipped; - is stdin. The limit is 20
million jobs.

# OPTIONS

*--json*
	Prints one JSON object in place of the text.

*--html* _file_
	Also writes the report as a self-contained page.

*--predictions* _file_
	Writes CSV with a row for each job, in order of cluster and submission. The
	columns are id, runtime_p50_s, runtime_p90_s, advised_time_s, wait_p50_s and
	wait_p90_s. advised_time_s is the *--time* that sbatch would have named. A cell is
	empty where Sextant would have said nothing. A requeued job has the row of its
	first attempt.

*--budget* _seconds_
	The CPU time for the estimate of the gain, 20 by default. With 0 there is none.

*--seed* _n_
	Picks the pipelines that are simulated. The same log and seed give the same
	report, unless the budget runs out.

*--easy*
	Only simulates an SWF file under EASY backfilling on the users' limits. Prints the
	mean wait, and the mean bounded slowdown with a threshold of 10 s.

*--sacct* _file_, *--fields* _a_,_b_,..., *--skip-bad-rows*
	As in *sextant-score*(1). *--skip-bad-rows* applies to SWF too.

# JSON

Shares are from 0 to 1, and what is unknown is null.

*verdict*, *planning_verdict*
	The verdict's sentences; and gain, possible, little or unknown.

*jobs*, *counted*, *clusters*, *users*, *span_s*
	The size of the log.

*left_out*, *without*, *deferred*
	The jobs that do not count, by reason; those that count but lack a field; and
	those that were not eligible at submission.

*runtime*, *memory*, *wait*, *long_wait*
	Each has sextant and last_three, and the first two have request. Those have jobs,
	accuracy, median_error_s or median_error_bytes, within_factor_2 and p90_coverage.
	A long wait is one of over a minute.

*time_advice*
	lowered, lowered_share, raised, killed, killed_share (of the lowered),
	killed_completed, freed_cpu_hours and freed_share.

*planned*, *perhaps_planned*, *planning_reasons*
	jobs, job_share, cpu_hours and cpu_share; in the last, for each reason.

*estimated_gain*
	by_history and by_sizes are the shares by which a pipeline ends sooner. It also
	has pipelines, simulated, cut_short and speed_ratio.

# EXIT STATUS

0 with any verdict; 1 if the log cannot be read, or has no job with a time; 2 for wrong
usage.

# EXAMPLES

```
sextant replay -a -S now-90days --html replay.html
sextant replay KTH-SP2.swf.gz --predictions jobs.csv --json
```

# SEE ALSO

*sextant*(1), *sextant-score*(1), *sacct*(1)
