#!/usr/bin/env bash
# leak: `dumps` loses each key that is not a string
# report: https://github.com/ultrajson/ultrajson/issues/419
# conda: ujson=2.0.3
# cause: Dict_iterNext
source "$(dirname "$0")/../workloads/setup.bash"

cat >main.py <<'END'
import sys, ujson

starts = range(1000, 1000 + 30000 * int(sys.argv[1]), 100)
print(sum(len(ujson.dumps(dict.fromkeys(range(start, start + 100)))) for start in starts))
END
under_test python main.py "$1"
