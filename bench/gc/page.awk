# A page of `tables` tables, for w3m to lay out.
BEGIN {
    print "<html><body>"
    for (t = 0; t < tables; t++) {
        printf "<h2>Part %d</h2><p>Some <b>bold</b> and <i>slanted</i> words &amp; more.</p>", t
        print "<table border=1>"
        for (row = 0; row < 20; row++) {
            printf "<tr>"
            for (cell = 0; cell < 5; cell++)
                printf "<td><a href=\"/%d/%d\">cell %d</a> of row %d</td>", t, row, cell * t, row
            print "</tr>"
        }
        print "</table>"
    }
    print "</body></html>"
}
