/* Versions of the test module and the test program, made without a compiler.
 *
 * A behaviour is "" or, say, "start=say:oops,exit:3 stop=hang": tests/fixtures/behaviour.h has the
 * steps. Phases marked * add a line such as "v2 start" to the file "journal" as they begin.
 *
 * The module. Its `version` in status is its number, as a string.
 *   Phases    constructor, load*, start*, run (beside the calls), stop*, call (of `version`),
 * health Methods   version, health, echo, pid, count (adds 1 to the domain data "count"), fail,
 *             slow* (sleeps `params` ms, then as `version`), never* (no answer), crash*
 *
 * The program. It prints "v2 starting", and serves HTTP on inherited sockets, else on the ports
 * that are its arguments, else on PORT if that is set. On TERM or INT it finishes its connections.
 *   Phases    start* (before it listens), run* (beside the serving), accept (before each), request,
 *             health, stop* (then "stopped" goes to the journal). "fail" answers 500 or exits 1.
 *   Pages     /health, /slow/MS*, /crash, and any other; each body is "v2 pid 123\n" */
#pragma once

#include "base/buffer.h"

/* These write in place, as `cp` does. */
void put_module(const char *path, int version, const char *behaviour);
void put_program(const char *path, int version, const char *behaviour);

/* The path of a built fixture: "X.so" for modules/X.c, "X" for programs/X.c. The two above are
 * "general.so" and "general". Other users may be unable to reach it: give them a copy. */
const char *fixture(const char *name);
/* The content of any fixture that uses behaviour.h, stamped. */
struct buffer stamped(const char *name, int version, const char *behaviour);
void put_fixture(const char *name, const char *path, int version, const char *behaviour);

/* How often the journal has the line, such as "v2 start". */
size_t journal_count(const char *line);
