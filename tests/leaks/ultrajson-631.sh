#!/usr/bin/env bash
# leak: `dumps` loses the text that `default` returns, unless it is ASCII
# report: https://github.com/ultrajson/ultrajson/issues/631
# conda: ujson=5.10.0
# cause: objToJSON|JSON_EncodeObject|encode
source "$(dirname "$0")/../workloads/setup.bash"

cat >main.py <<'END'
import sys, ujson

def describe(order):
    return "caf\N{LATIN SMALL LETTER E WITH ACUTE} " * 200 + type(order).__name__

print(sum(len(ujson.dumps([object()], default=describe)) for _ in range(2000 * int(sys.argv[1]))))
END
under_test python main.py "$1"
