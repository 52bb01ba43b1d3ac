/*
 * The subcommands and the classic tools. argv[0] is the command's own name. A command that returns
 * EXIT_FAILED or EXIT_USAGE leaves the reason in ERR, and main prints it.
 */
#pragma once

#include "schema/base/error.h"

enum exit_status list_main(int argc, char **argv, struct error *err);
enum exit_status doctor_main(int argc, char **argv, struct error *err);
enum exit_status record_main(int argc, char **argv, struct error *err);
enum exit_status replay_main(int argc, char **argv, struct error *err);
enum exit_status report_main(int argc, char **argv, struct error *err);
enum exit_status show_main(int argc, char **argv, struct error *err);
enum exit_status export_main(int argc, char **argv, struct error *err);
enum exit_status info_main(int argc, char **argv, struct error *err);

enum exit_status radostrace_main(int argc, char **argv, struct error *err);
enum exit_status osdtrace_main(int argc, char **argv, struct error *err);
enum exit_status kfstrace_main(int argc, char **argv, struct error *err);
enum exit_status kerneltrace_main(int argc, char **argv, struct error *err);
