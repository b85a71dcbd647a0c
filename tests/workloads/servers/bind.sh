#!/usr/bin/env bash
# BIND as the authority for one zone: jemalloc's own calls and arenas, libuv threads, a transfer,
# dynamic updates and a reload. It listens only on a free port of the loopback, and asks no one.
source "$(dirname "$0")/../server.bash"

PATH=$PATH:/usr/sbin
# Below the ports that dig draws from: it would share ours, and be sent its own question.
port=$((20000 + RANDOM % 10000))
while grep -qs "$(printf ':%04X ' "$port")" /proc/net/{tcp,udp}{,6}; do
    port=$((port + 1))
done
cat >named.conf <<END
options {
    directory "$tmp"; pid-file "$tmp/pid"; session-keyfile none;
    listen-on port $port { 127.0.0.1; }; listen-on-v6 { none; };
    recursion no; notify no; dnssec-validation no; allow-transfer { 127.0.0.1; };
};
controls { };
zone "shop.test" { type primary; file "zone"; allow-update { 127.0.0.1; }; };
END
awk 'BEGIN {
    print "$TTL 60\n@ SOA ns admin 1 60 60 60 60\n@ NS ns\nns A 127.0.0.1"
    for (i = 0; i < 20000; i++) printf "item%d TXT \"price %d\"\n", i, i * 7919 % 10007
}' >zone

ask() { dig -r @127.0.0.1 -p "$port" +short +time=10 "$@"; }
ready() { [[ $(ask +time=1 +tries=1 ns.shop.test A) == 127.0.0.1 ]]; }
client() {
    seq -f 'item%g.shop.test TXT' "$1" 5 19999 >"questions$1"
    ask -f "questions$1" >"answers$1"
}

start_server named -g -n 2 -c "$tmp/named.conf" 2>log
await ready
client 0 &
other=$!
client 1
wait $other
{ echo "server 127.0.0.1 $port"$'\nzone shop.test' && seq -f 'update add new%g.shop.test 60 TXT new' 500 && echo send; } | nsupdate
kill -HUP "$(<pid)"
await grep -q 'reloading zones succeeded' log
ask shop.test AXFR | sort >transfer
kill "$(<pid)"
reap
[[ $(cat answers? | grep -c price) == 8000 && $(grep -c '"new"' transfer) == 500 ]] ||
    die "answers are missing: $(grep -hv price answers? | head -n 3)"
cat answers? transfer | cksum
