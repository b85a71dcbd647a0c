;; Threads, weak tables and guardians. Counts that depend on stale words are shown as verdicts.
(use-modules (ice-9 threads) (ice-9 weak-vector) (srfi srfi-1))

(define shared (make-weak-value-hash-table))

;; On libgc, Guile crashes if another thread collects while a stack grows.
(define (grow-stack)
  (gc-disable)
  (let descend ((depth 3000)) (if (zero? depth) 0 (1+ (descend (1- depth)))))
  (gc-enable))

(define (work seed)
  (grow-stack)
  (let ((table (make-weak-key-hash-table))
        (keys (list-tabulate 200 (lambda (i) (list seed i)))))
    (for-each (lambda (key) (hashq-set! table key (number->string (cadr key)))) keys)
    (do ((i 0 (1+ i))) ((= i 4000))
      (let* ((index (modulo (* i seed) 500))
             (cached (hash-ref shared index)))
        (if cached
            (unless (equal? cached (iota 20 index)) (error "revived a dead list" index))
            (hash-set! shared index (iota 20 index))))
      (hashq-set! table (list i) (expt 3.5 (modulo i 50)))
      (string->symbol (number->string (* i seed))))
    (fold + (string-length (number->string (expt seed 3000)))
          (map (lambda (key) (string->number (hashq-ref table key))) keys))))

(write (map join-thread (map (lambda (seed) (call-with-new-thread (lambda () (work seed)))) '(3 5 7))))

(define guardian (make-guardian))
(define vector (make-weak-vector 1000 #f))
(define table (make-doubly-weak-hash-table))
(define kept (list 'kept))
(join-thread
 (call-with-new-thread
  (lambda ()
    (grow-stack)
    (do ((i 0 (1+ i))) ((= i 1000))
      (guardian (cons i (* i i)))
      (hashq-set! table (list i) kept)
      (weak-vector-set! vector i (if (zero? i) kept (list i)))))))

(define (returned so-far tries)
  (let ((pair (guardian)))
    (cond (pair (unless (= (cdr pair) (expt (car pair) 2)) (error "guarded a dead pair"))
                (returned (1+ so-far) tries))
          ((or (> so-far 900) (zero? tries)) so-far)
          (else (gc) (usleep 10000) (returned so-far (1- tries))))))

(write (list (> (returned 0 500) 900)
             (< (count (lambda (i) (weak-vector-ref vector i)) (iota 1000)) 100)
             (< (hash-fold (lambda (key value sum) (1+ sum)) 0 table) 100)
             (weak-vector-ref vector 0)))
