;; Prints the longest stall in milliseconds, while garbage is made beside 512 MiB of pairs.
(define (tree depth)
  (if (zero? depth) (cons #f #f) (cons (tree (1- depth)) (tree (1- depth)))))
(define (cycles) (assq-ref (gc-stats) 'gc-times))

(define lasting (tree 24))
(define recent #f)
(define last-cycle (+ (cycles) 3))
(let loop ((step 0) (before (get-internal-real-time)) (longest 0))
  (set! recent (tree 6))
  (let ((now (get-internal-real-time)))
    (if (and (zero? (modulo step 1024)) (>= (cycles) last-cycle))
        (format #t "~a\n" (/ (* 1000.0 longest) internal-time-units-per-second))
        (loop (1+ step) now (max longest (- now before))))))
