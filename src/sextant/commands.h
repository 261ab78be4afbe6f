#ifndef SEXTANT_SEXTANT_COMMANDS_H
#define SEXTANT_SEXTANT_COMMANDS_H

/* The subcommands. Each takes its own arguments, and returns the exit status. */
int sx_command_plan(int argc, char **argv);
int sx_command_eta(int argc, char **argv);
int sx_command_gantt(int argc, char **argv);
int sx_command_explain(int argc, char **argv);
int sx_command_kinds(int argc, char **argv);
int sx_command_score(int argc, char **argv);
int sx_command_skew(int argc, char **argv);
int sx_command_resources(int argc, char **argv);
int sx_command_report(int argc, char **argv);
int sx_command_replay(int argc, char **argv);
int sx_command_import(int argc, char **argv);
int sx_command_status(int argc, char **argv);
int sx_command_predict(int argc, char **argv);
int sx_command_advise(int argc, char **argv);
int sx_command_classify(int argc, char **argv);
int sx_command_balance(int argc, char **argv);
int sx_command_partition(int argc, char **argv);
int sx_command_probe(int argc, char **argv);
int sx_command_nodes(int argc, char **argv);
int sx_command_doctor(int argc, char **argv);
int sx_command_pause(int argc, char **argv);
int sx_command_resume(int argc, char **argv);

#endif
