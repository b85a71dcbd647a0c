#!/usr/bin/env bash
# leak: `display-message -a` loses its format tree
# report: https://github.com/tmux/tmux/issues/4873
# debian: tmux
# cause: format_create
source "$(dirname "$0")/../workloads/server.bash"

awk 'BEGIN { for (i = 0; i < 200; i++) print "display-message -a" }' >commands
start_server tmux -D -S "$tmp/s" -f /dev/null
await test -S s
tmux -S s new-session -d 'sleep 3600'
for ((round = 0; round < 14 * $1; round++)); do
    tmux -S s source-file commands >/dev/null
done
tmux -S s kill-server
reap
