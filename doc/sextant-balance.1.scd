sextant-balance(1)

# NAME

sextant-balance - share out items among workers by their measured speed

# SYNOPSIS

*sextant balance* [_option_...] *--items* _file_ *--* _command_ {}++
*sextant balance* *--status*|*--watch* _jobid_++
*sextant partition* *--workers* _n_ *--output* _folder_ [_option_...] [_file_...]

# BALANCE

Runs _command_ once for each item. The tasks of a Slurm array or step all run the
same line, and share the items. *If a worker dies, its item may start twice.*

_file_ has on each line a path, or a name, a tab and a size. With a header such as
name,size it may be CSV, with other columns, in any order. {} becomes the item, as one argument, and is added at the
end if it is missing. In the script of *sh -c* it becomes "$SEXTANT_ITEM", so that
no item is taken for code. SEXTANT_WORKER is the worker's number, from 0.

*-j*, *--jobs* _n_
	Starts _n_ workers on this machine, with no daemon. Outside Slurm the
	default is one for each CPU.

*--policy* auto|feedback|rbpa|static

*--retries* _n_
	Tries a failed item _n_ more times, on another worker.

*--joblog* _file_, *--resume*
	Adds a row of CSV for each attempt; leaves out what that shows as done.

*--progress*
	Says on stderr how far the work is. *--status* and *--watch* ask the daemon.

*--time-limit* _time_
	Starts no item that would end later. Slurm's own limit holds without it.

*--wait*
	Keeps an array's idle tasks until the last item is done.

*--patience* _seconds_ (600)
	How long to wait for a daemon that has gone.

*--json*
	Prints a summary. The commands' output then goes to stderr.

It exits with 1 if an item failed or is not done, and names it.

# PARTITION

Cuts lines into partitions by their key, and lists them with their sizes in
_folder_/items.txt. It warns of a key that is more than one worker's share. If it
fails, it leaves no file.

*-x*, *--factor* _x_ (3)
	Partitions for each worker. Empty ones are left out.

*-k*, *--key* _n_ (1), *-t*, *--separator* _c_ (tab)
	The key's field. A space stands for any blanks. With any separator but
	those two, quotes count as in CSV.

*--header*
	Each file has a header, which every partition gets.

*--force*
	Replaces the partitions that are in the folder.

# SEE ALSO

*sextant*(1)
