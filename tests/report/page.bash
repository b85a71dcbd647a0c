# The claim about the HTML page. It makes the reports that page_test.js reads in a browser.
# shellcheck disable=SC2154,SC2016 # the runner and the other files set the variables

# page NAME STATUS COMMAND ARGUMENT...: leaves NAME.html, NAME.json and NAME.txt.
page() {
    exits "$2" tracegc "$3" --html "$1.html" --json "$1.json" "${@:4}"
    cat out err >"$1.txt"
}

claim_the_page_works_in_chromium() {
    synthesize shop "$hostile" >hostile.snapshot
    synthesize stacks 5100 >stacks.snapshot
    echo 'leak:lose' >rules
    page hostile 0 leaks hostile.snapshot
    page stacks 0 leaks stacks.snapshot
    page top 0 top "$shop"
    page shapes 23 check --heap-profile -- "$build/tests/report/shapes"
    page crowd 23 check -- sh -c 'for i in $(seq 51); do "$0" mark "t$i" lose $i; done' "$conduct"
    page clean 0 check -- "$conduct"
    page suppressed 0 check --suppressions rules -- "$conduct" lose 77
    page crashed 134 check -- "$conduct" abort
    page misused 134 check -- "$conduct" free_twice 8
    # SVG's namespace is a name, and is never fetched.
    sed 's|"http://www.w3.org/2000/svg"||' hostile.html >hostile.text
    lacks hostile.text 'https?://'
    timeout 300 node "$here/page_test.js"
}
