#!/usr/bin/env bash
# leak: The parser loses a table when a pattern is invalid
# report: https://github.com/ruby/ruby/pull/9850
# debian: ruby3.1
# cause: st_init
source "$(dirname "$0")/../workloads/setup.bash"

cat >main.rb <<'END'
def refused?(source)
  eval(source)
rescue SyntaxError
  true
end
p((10_000 * ARGV[0].to_i).times.count { refused?("case order; in {'price' => 3}; end") })
END
under_test ruby3.1 main.rb "$1"
