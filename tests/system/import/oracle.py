"""Prints the processes of a supervisord file as supervisord's own parser reads them. Runs nothing."""
import json
import shlex
import sys

from supervisor.datatypes import RestartUnconditionally
from supervisor.options import ServerOptions


def describe(process):
    restart = "always" if process.autorestart is RestartUnconditionally else "on-failure"
    return {
        "command": shlex.split(process.command),
        "env": process.environment,
        "workdir": process.directory,
        "umask": process.umask,
        "manual": not process.autostart,
        "restart": restart if process.autorestart else "never",
        "ready": process.startsecs,
        "stop_signal": int(process.stopsignal),
        "stop_timeout": process.stopwaitsecs,
    }


options = ServerOptions()
options.realize(["-c", sys.argv[1]])
groups = options.process_group_configs
json.dump({p.name: describe(p) for group in groups for p in group.process_configs}, sys.stdout)
