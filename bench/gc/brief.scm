;; Lists that die at once, so the heap stays as small as it can.
(display (let loop ((left 40000) (total 0))
           (if (zero? left) total (loop (1- left) (+ total (length (iota 1000)))))))
