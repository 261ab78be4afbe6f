# When the sched plugin holds, pins and releases a job.

LIBRULES = src/rules/librules.a $(LIBJOB)

noinst_LIBRARIES += src/rules/librules.a
src_rules_librules_a_SOURCES =
