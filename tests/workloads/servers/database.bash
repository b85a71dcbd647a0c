# Sourced in place of server.bash by the databases, which define `sql` to run its standard input.
transactions=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")/transactions.awk")
source "$(dirname "${BASH_SOURCE[0]}")/../server.bash"

ready() { sql <<<'SELECT 1' &>/dev/null; }
client() { awk -v client="$1" -f "$transactions" | sql >"answers$1"; }

# load NUMBERS: NUMBERS is a table, in the server's dialect, whose column seq has 0 to 19999.
load() {
    sql <<END
CREATE TABLE accounts (id int PRIMARY KEY, balance int, note text);
CREATE TABLE history (id int, note text);
INSERT INTO accounts SELECT seq, 1000, repeat(md5(concat(seq, '')), 8) FROM $1;
END
    client 0 &
    local other=$!
    client 1
    wait $other
    sql >answers2 <<END
SELECT id, balance, md5(history.note) FROM accounts JOIN history USING (id) ORDER BY 1, 3;
SELECT sum(balance) FROM accounts;
END
    [[ $(tail -n 1 answers2) == 20000000 ]] || die "money was lost"
}
