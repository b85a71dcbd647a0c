# Holds the includes of the given files to the table of folders, and rejects any circle: in the
# table, or among the modules of scan/ (a module is a header and the source file of its name).
#
# A folder may include itself, the public headers, what is listed here, and whatever those may.
# Tests and benchmarks may include anything.
BEGIN {
    below["include"] = below["demos"] = below["base"] = ""
    below["format"] = below["scan/memory"] = below["scan/sandbox"] = "base"
    below["scan/unwind"] = "scan/memory"
    below["scan/threads"] = "scan/unwind scan/sandbox"
    below["scan/kernel"] = "scan/memory scan/sandbox"
    below["scan/code"] = "scan/unwind"
    below["scan"] = "scan/code scan/threads scan/kernel"
    below["collector/heap"] = below["collector/precise"] = "base"
    below["collector/mark"] = "collector/heap"
    below["collector/policy"] = "format"
    below["collector"] = "collector/mark collector/policy"
    below["inspect"] = "collector scan"
    below["runtime"] = "inspect collector/precise"
    below["runtime/calls"] = "runtime"
    below["preload"] = "runtime/calls"
    below["gc"] = "runtime"
    below["report"] = "format"
    for (folder in below)
        if (leads(below, folder, folder))
            reject("tools/layers.awk", "the table leads from " folder "/ back to it")
}

# Whether a path of one step or more leads from `from` to `to`. `seen` is a local.
function leads(graph, from, to, seen, steps, count, i) {
    seen[from] = 1
    count = from in graph ? split(graph[from], steps, " ") : 0
    for (i = 1; i <= count; i++)
        if (steps[i] == to || (!(steps[i] in seen) && leads(graph, steps[i], to, seen)))
            return 1
    return 0
}

# The nearest folder around the file that has a row, or else its top folder.
function layer_of(path) {
    while (sub(/\/[^\/]*$/, "", path) && !(path in below))
        continue
    return path == "tracegc" ? "include" : path
}

function module_of(path) {
    sub(/\.[a-z]*$/, "", path)
    return path
}

function reject(place, reason) {
    print place ": " reason
    failed = 1
}

FNR == 1 && !(layer_of(FILENAME) in below) && FILENAME !~ /^(tests|bench)\// {
    reject(FILENAME, "its folder has no row in tools/layers.awk")
}

/^[ \t]*#[ \t]*include[ \t]*["<]/ && layer_of(FILENAME) in below {
    split($0, quoted, /["<>]/)
    from = layer_of(FILENAME)
    to = layer_of(quoted[2])
    if (quoted[2] ~ /(^|\/)\.\.?\//)
        reject(FILENAME ":" FNR, "write includes from the top of the tree")
    else if ((to in below || to == "tests" || to == "bench") && to != from && to != "include" &&
             !leads(below, from, to))
        reject(FILENAME ":" FNR, from "/ may not include " to "/")
    else if (FILENAME ~ /^scan\// && module_of(quoted[2]) != module_of(FILENAME))
        uses[module_of(FILENAME)] = uses[module_of(FILENAME)] " " module_of(quoted[2])
}

END {
    for (module in uses)
        if (leads(uses, module, module))
            reject(module, "its includes lead back to it")
    exit failed
}
