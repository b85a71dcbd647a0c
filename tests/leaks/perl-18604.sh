#!/usr/bin/env bash
# leak: Compiling a pattern that ignores case loses a list of characters
# report: https://github.com/Perl/perl5/issues/18604
# conda: perl=5.32.1
# cause: invlist
# stays: Perl keeps its values in arenas that stay reachable, and has no switch
source "$(dirname "$0")/../workloads/setup.bash"

cat >main.pl <<'END'
my $found = 0;
for my $number (1 .. 8000 * $ARGV[0]) {
    my $pattern = "shop\\s" . $number % 2;
    $found++ if "SHOP 1" =~ /$pattern/i;
}
print "$found\n";
END
under_test perl main.pl "$1"
