#!/usr/bin/env bash
# leak: The parser loses its memory when a hash key is an invalid symbol
# report: https://github.com/ruby/ruby/pull/9885
# debian: ruby3.1
# cause: pars|compile
source "$(dirname "$0")/../workloads/setup.bash"

cat >main.rb <<'END'
source = %q(order = {"price\xFF": 3})
p((10_000 * ARGV[0].to_i).times.count { eval(source) && false rescue true })
END
under_test ruby3.1 main.rb "$1"
