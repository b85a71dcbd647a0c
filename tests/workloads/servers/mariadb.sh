#!/usr/bin/env bash
# MariaDB with InnoDB: a thread for each client, and asynchronous I/O through the kernel.
# Listens only on a unix socket inside the temporary directory.
source "$(dirname "$0")/database.bash"

PATH=$PATH:/usr/sbin
sql() { mariadb --no-defaults --socket="$tmp/s" --batch --skip-column-names shop; }

mkdir -p data/shop
start_server mariadbd --no-defaults --user="$(id -un)" --datadir="$tmp/data" --tmpdir="$tmp" \
    --socket="$tmp/s" --skip-networking --skip-grant-tables --log-error="$tmp/log" \
    --innodb-buffer-pool-size=32M --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=2
await ready
load seq_0_to_19999
sql <<<SHUTDOWN
reap
cat answers? | cksum
