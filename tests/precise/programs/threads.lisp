; Threads that fail, nest, block and are never joined.

(print (try (lambda () (join (spawn (lambda () (error "from a thread"))))) (lambda (text) text)))
(print (join (spawn (lambda () (cons 1 (join (spawn (lambda () (list 2 3)))))))))
(define once (spawn (lambda () (list "kept" "for the joiner"))))
(gc)
(print (join once) (try (lambda () (join once)) (lambda (text) text)))

; An error gives up the lock, and a loop that allocates nothing lets others collect.
(try (lambda () (atomically (lambda () (error "inside")))) (lambda (text) text))
(define done #f)
(define spinner (spawn (lambda () (let spin () (if done 'stopped (spin))))))
(join (spawn (lambda () (atomically (lambda () (atomically (lambda () (gc))))))))
(set! done #t)
(print (join spinner))
(spawn (lambda () (print (length (range 0 10)))))
