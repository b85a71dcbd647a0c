; Four threads take numbers from one list, and share the paths that they find through one table.

(define waiting (range 1 40))
(define paths (make-table))
(table-set! paths 1 '(1))

(define (take)
  (atomically (lambda ()
    (and (pair? waiting)
         (let ((n (car waiting)))
           (set! waiting (cdr waiting))
           n)))))

; A path ends in cells that any thread may have made.
(define (path n)
  (or (atomically (lambda () (table-get paths n)))
      (let ((found (cons n (path (if (= (remainder n 2) 0) (quotient n 2) (+ (* 3 n) 1))))))
        (atomically (lambda () (table-set! paths n found))))))

(define (longer a b) (if (> (length a) (length b)) a b))

(define (work longest)
  (let ((n (take)))
    (if n (work (longer (path n) longest)) longest)))

(define threads (map (lambda (i) (spawn (lambda () (work '())))) (range 0 4)))
(define longest (fold longer '() (map join threads)))
(print (car longest) "takes" (- (length longest) 1) "steps")
(print (length (table->list paths)) "numbers were met")
