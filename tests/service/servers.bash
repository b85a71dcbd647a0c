# Claims about Debian's servers, each started as root with workers that drop it. They listen on a
# socket in the claim's folder, and programs/flaw.c gives them a bug.
# shellcheck disable=SC2154,SC2016 # the runner sets $pid and $scratch

readonly names_the_flaw='.leaks[0].stack[0].function == "open_session"'

# serve FLAW COMMAND...: the command is tracegc's.
serve() {
    launch env LD_PRELOAD="$scratch/bin/$1.so" tracegc "${@:2}"
}

make_socket_folder() {
    needs_root
    mkdir -m 777 run
}

# fetch COUNT: so many connections, each of which must be answered.
fetch() {
    soon curl -sf --unix-socket run/socket http://localhost/ -o /dev/null
    (($(curl -s --unix-socket run/socket -H 'Connection: close' "http://localhost/[1-$1]" | grep -c hello) == $1))
}

configure_nginx() {
    make_socket_folder
    cat >nginx.conf <<END
daemon off; user nobody nogroup; worker_processes 2; pid run/pid; error_log stderr;
events {}
http {
    access_log off;
    server { listen unix:$PWD/run/socket; return 200 "hello\n"; }
}
END
    server=(nginx -p "$PWD" -e stderr -c nginx.conf)
}

claim_nginx_is_seen_as_one_service_alive_and_after_sigkill() {
    configure_nginx
    mkdir -m 700 records
    serve leaks run --record records -- "${server[@]}"
    fetch 200
    exits 0 tracegc collect --tree "$pid"
    exits 0 tracegc stats --tree --json report --prometheus node.prom "$pid"
    shows out 'nginx workers, 2 processes'
    holds report '.statistics.reclaimed_bytes > 45e6 and [.kinds[].pids | length] == [1, 2]'
    promtool check metrics <node.prom
    exits 0 tracegc stats --health --tree "$pid"
    exits 0 tracegc watch --tree --rows 1 "$pid"
    exits 0 tracegc leaks --tree --json - "$pid"
    holds out "$names_the_flaw and (.processes | length == 3)"
    exits 0 tracegc top --tree --json report "$pid"
    shows out 'held in 3 processes'
    holds report '([.holders[].retained.bytes] | add) == .reachable.bytes and
        ([.holders[].name] | length == (unique | length))'
    exits 0 tracegc set --tree "$pid" mode=off
    (($(grep -c mode=off out) == 3))
    kill_it
    exits 24 tracegc leaks --json report --html page records
    holds report "$names_the_flaw and .lost.bytes > 30e6"
    shows page '"name":"nginx workers"'
}

claim_nginx_passes_its_audit() {
    configure_nginx
    serve leaks audit --json report -- "${server[@]}"
    fetch 100
    kill -TERM "$pid"
    ends_with 0
    holds report '.verdict == "no evidence" and .judged == 3 and .condemned.bytes > 10e6'
}

ask_php() {
    SCRIPT_FILENAME=$PWD/page.php REQUEST_METHOD=GET cgi-fcgi -bind -connect run/socket 2>&1 |
        grep -q hello
}

claim_php_fpm_with_hidden_pointers_in_its_workers_is_unsafe() {
    make_socket_folder
    echo '<?php echo "hello";' >page.php
    printf '%s\n' '[global]' "error_log = $PWD/log" '[pool]' 'user = nobody' 'group = nogroup' \
        "listen = $PWD/run/socket" 'pm = static' 'pm.max_children = 2' >fpm.conf
    serve hides audit --json report -- "$(compgen -c php-fpm | head -n 1)" -F -n -y fpm.conf
    soon ask_php
    for _ in {1..50}; do
        ask_php
    done
    kill -TERM "$pid"
    ends_with 25
    holds report 'any(.evidence[]; .allocation_stack[0].function == "open_session" and
        .use_stack[0].function == "close_session")'
}

claim_haproxys_worker_answers_though_it_may_start_no_thread() {
    make_socket_folder
    mkdir jail
    cat >haproxy.cfg <<END
global
    user nobody
    chroot $PWD/jail
    nbthread 2
    maxconn 100
frontend web
    mode http
    timeout client 10s
    bind unix@$PWD/run/socket
    http-request return status 200 content-type text/plain string "hello\n"
END
    serve leaks run --record records -- haproxy -W -db -f haproxy.cfg
    fetch 100
    local worker
    worker=$(pgrep -P "$pid")
    shows "/proc/$worker/limits" '^Max processes +0 '
    exits 0 tracegc stats --json - "$worker"
    holds out '.memory | .resident_bytes > 1e6 and (.parts | add) == .resident_bytes'
    exits 0 tracegc leaks --json - "$worker"
    holds out "$names_the_flaw"
    exits 0 tracegc set "$worker" limit=1G
    shows out 'limit=1.0 GiB'
    exits 0 tracegc collect "$worker"
    exits 0 tracegc top --tree "$pid"
    soon lacks "/proc/$worker/maps" 'r--s .*/dev/zero' >/dev/null
    fetch 10
    kill_it
    answers "$names_the_flaw" leaks records
}
