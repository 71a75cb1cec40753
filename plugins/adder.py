#!/usr/bin/env python3
"""A command that serves methods:

    { name = "adder"; command = "python3 adder.py"; methods = true; }

    $ molt call adder add '[1, 2]'
    3
"""
import json
import os
import socket

METHODS = {"add": sum}

orders = socket.socket(fileno=int(os.environ["MOLT_ORDERS_FD"]))
for line in orders.makefile("rb"):
    try:
        order = json.loads(line)
    except ValueError:
        continue  # Half a line, from a supervisor that was killed.
    if "id" not in order:
        continue  # A notification.
    call = order["params"]
    try:
        answer = {"result": METHODS[call["method"]](call.get("params"))}
    except Exception as error:
        answer = {"error": {"code": -32000, "message": repr(error)}}
    orders.sendall(json.dumps({"jsonrpc": "2.0", "id": order["id"], **answer}).encode() + b"\n")
