# Prints the SQL of one client, which moves money among accounts that only it uses.
BEGIN {
    for (i = 0; i < 600; i++) {
        from = client + 2 * (i * 7919 % 10000)
        to = client + 2 * (i * 31 % 10000)
        print "BEGIN;"
        printf "UPDATE accounts SET balance = balance - %d WHERE id = %d;\n", i, from
        printf "UPDATE accounts SET balance = balance + %d WHERE id = %d;\n", i, to
        printf "INSERT INTO history VALUES (%d, repeat('%d,', 200));\n", from, i
        printf "SELECT balance, note FROM accounts WHERE id = %d;\n", to
        print "COMMIT;"
    }
}
