# judge.awk EXCUSED REFERENCE RESULTS: sums up what `passes` printed on a platform.
#
# Standing down passes every safety case. So a case also fails if it completes cycles in the
# reference and none here. EXCUSED lists the known failures of either kind, with their reasons.
function cycles_in(line) {
    return match(line, /[0-9]+ cycles/) ? substr(line, RSTART) + 0 : 0
}

FILENAME == ARGV[1] {
    if ($0 !~ /^(#|$)/ && platform ~ "^(" $1 ")$")
        excused[$2 ":"] = 1
    next
}

FILENAME == ARGV[2] {
    expects_cycles[$3] += cycles_in($0)
    next
}

$1 == "system" { kernel = $2; unfinished++; next }
$1 == "finished" { unfinished--; next }
$3 == "passed," { next }

$2 == "ok" && (cycles_in($0) || !expects_cycles[$3]) {
    passed++
    cycles += cycles_in($0)
    if (match($0, /cycles by [a-z]+/))
        marked[substr($0, RSTART + 10, RLENGTH - 10)] = 1
    next
}

$2 == "SKIP" || $2 == "UNFIT" || ($3 in excused && !/damaged|reclaimed this/) { skipped++; next }

{
    if ($2 == "ok")
        $2 = "IDLE"
    print platform, $0
    failed++
}

END {
    if (unfinished || !cycles) {
        print platform, (unfinished ? "did not finish" : "completed no cycle")
        failed++
    }
    split("stop snapshot incremental", methods)
    for (i = 1; i in methods; i++)
        used = used (methods[i] in marked ? " " methods[i] : "")
    printf "%s: Linux %s, %d cycles, marking:%s\n", platform, kernel, cycles, used
    printf "%s: %d passed, %d failed, %d skipped\n", platform, passed, failed, skipped
    exit failed > 0
}
