# Prints each path of $old that $new lacks. If $exact, values and the lengths of lists must be the
# same too. If not, the two describe different runs, and only names and types count.
def name: map(if type == "number" then "[]" else "." + . end) | join("");
def fields: [paths(. != null) as $path | "\($path | name): \(getpath($path) | type)"] | unique;
def facts: [paths as $path | getpath($path) as $value | "\($path | tojson): \(
    $value | if type == "array" then "a list of \(length)" elif type == "object" then "{}" else tojson end)"];

if $old == [] then "the release wrote nothing"
elif $exact then ($old[0] | facts) - ($new[0] | facts) | .[]
else ($old[0] | fields) - ($new[0] | fields) | .[]
end
