#!/usr/bin/env bash
# leak: A match that times out loses the room for its groups
# report: https://github.com/ruby/ruby/pull/11238
# conda: ruby=3.3.3
# cause: onig_region
source "$(dirname "$0")/../workloads/setup.bash"

cat >main.rb <<'END'
pattern, text = Regexp.new("\\A#{"(z*)" * 5000}!", timeout: 1e-6), "z" * 100_000 + "?!"
p((40 * ARGV[0].to_i).times.count { pattern.match(text) && false rescue true })
END
under_test ruby main.rb "$1"
