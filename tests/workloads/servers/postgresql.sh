#!/usr/bin/env bash
# PostgreSQL: a forked process for each client, memory contexts, shared buffers and many signals.
# Listens only on a unix socket inside the temporary directory.
source "$(dirname "$0")/database.bash"

PATH=$PATH:$(printf '%s:' /usr/lib/postgresql/*/bin)/usr/sbin
sql() { psql -X -qAt -v ON_ERROR_STOP=1 -h "$tmp" -U shop postgres; }

# It refuses to run as root.
unprivileged=(env)
((EUID != 0)) || { unprivileged=(setpriv --reuid=65534 --regid=65534 --clear-groups) && chown 65534 .; }
"${unprivileged[@]}" initdb --no-sync --auth=trust -U shop data >/dev/null
start_server "${unprivileged[@]}" postgres -D data -k "$tmp" -c listen_addresses= -c fsync=off \
    -c shared_buffers=32MB 2>log
await ready
load 'generate_series(0, 19999) AS seq'
kill -INT "$(head -n 1 data/postmaster.pid)"
reap
cat answers? | cksum
