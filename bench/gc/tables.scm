;; Strings, floats and vectors that replace one another in a hash table.
(define table (make-hash-table))
(do ((i 0 (1+ i))) ((= i 1500000))
  (hash-set! table (number->string (modulo (* i 7919) 200000))
             (list (* i 1.5) (make-vector 6 i) (string-append "item-" (number->string i)))))
(format #t "~a\n" (hash-fold (lambda (key value total) (+ total (car value))) 0 table))
