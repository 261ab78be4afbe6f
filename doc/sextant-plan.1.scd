sextant-plan(1)

# NAME

sextant-plan - plan a workflow on unlike nodes

# SYNOPSIS

*sextant plan* [_option_...] _file_

# DESCRIPTION

Runs the daemon's planner on a file, with no cluster. The file is UTF-8 JSON,
perhaps gzipped; - is stdin.

In a plan, each node starts its tasks in the listed order, each as soon as it has
the resources and its parents' data. The tasks' times and the _nominal_ makespan
use the mean run times. The mean, p50 and p90 come from draws that played no
part in choosing the plan. The lower bound holds for the mean run times. The
critical path is the chain of dependencies behind the last end.

# OPTIONS

*--algorithm* auto|heft|peft|mcs-heft
	The default is *auto*.

*--budget* _seconds_
	How long *auto* may search (1). It stops sooner when nothing helps any
	more. It always makes HEFT's plan, however long that takes.

*--seed* _n_
	The same input and seed give the same output, whatever the kernel and the
	threads, unless the budget ran out. The default is 1.

*--threads* _n_, *--kernel* auto|scalar
	By default, a thread for each CPU, and the processor's widest vector
	instructions. *auto* keeps at most two threads busy.

*--noise* normal|lognormal|none, *--cv* _ratio_
	Replace the file's noise.

*--nodes* _type_:_count_x_slots_@_speed_,...
	The cluster, for a file that lists none.

*--bandwidth* _MB/s_
	For WfFormat: an edge costs the files that the parent writes and the child
	reads, at this rate (50).

*--affinity* _sigma_
	For WfFormat: multiplies each kind of task's time on each type by a
	lognormal factor, drawn from the seed.

*--simulate*, *--runs* _n_, *--replan-budget* _seconds_
	Also runs the workflow against drawn run times in four ways: planning
	again at each end, as the daemon does; a fixed HEFT plan; a greedy queue
	in rank order; and a HEFT that is told each run time. Each replanning gets
	0.002 seconds of estimated work, and the first plan 25 times that.

*--html* _file_, *--svg* _file_
	Write the Gantt chart.

*--json*
	Prints _makespan_s_, _lower_bound_s_, _critical_path_ and _tasks_, and with
	*--simulate* also _simulation_.

# FORMATS

WfFormat 1.0 to 1.5 is read, with each task's run time, cores and files. A task's
kind is its category, else its program, else its name less a closing serial. The
other format is:

```
{"nodes": [{"name": "n1", "type": "fast", "slots": 4, "gpus": 1, "mem_bytes": 8e9}],
 "noise": {"model": "normal", "cv": 0.167},
 "tasks": [{"id": "a", "array": "map", "runtime": {"fast": 10, "slow": 25}},
           {"id": "b", "runtime": 4, "cpus": 2, "after": {"a": 3.5}},
           {"id": "c", "runtime": 1, "after": ["map"]}]}
```

_runtime_
	The mean by node type. A task cannot run on a type that it leaves out. One
	number serves all types, divided by the speeds of *--nodes*.

_after_
	Maps each parent to a transfer time, paid between different nodes; or lists
	parents. A parent may be an _array_: that is one edge however many tasks
	it has, and its transfer time is always paid.

_cpus_, _gpus_, _mem_bytes_
	By default a task takes one slot and nothing else, and a node has one slot,
	no GPU and unlimited memory.

_noise_
	*normal* is cut off at half and at one and a half times the mean. A task
	may have a _cv_ of its own.

# LIMITS

A file of 256 MiB, 1,000,000 tasks, 20,000 nodes, 4,096 slots a node, and 50
million pairs of task and type; 10,000 tasks for *--simulate*. Past 4 million
pairs of task and node, gaps are searched on only 12 nodes for each task.

A cycle, an unknown parent, a negative time and a task that fits nowhere are
refused, and the task is named.
