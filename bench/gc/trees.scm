;; Short-lived trees beside one that stays.
(define (tree depth)
  (if (zero? depth) (cons #f #f) (cons (tree (1- depth)) (tree (1- depth)))))
(define (size node)
  (if (car node) (+ 1 (size (car node)) (size (cdr node))) 1))

(define lasting (tree 20))
(do ((depth 4 (+ depth 4))) ((> depth 16))
  (let loop ((left (ash 1 (- 22 depth))) (total 0))
    (if (zero? left)
        (format #t "~a ~a\n" depth total)
        (loop (1- left) (+ total (size (tree depth)))))))
(format #t "~a\n" (size lasting))
