;; Lists and strings that replace one another in a hash table.
(let ((table (make-hash-table)))
  (dotimes (i 400000)
    (setf (gethash (mod (* i 7919) 50000) table)
          (list (make-string 40) (reverse (make-list 30 :initial-element i)) (expt 7 (mod i 90)))))
  (print (loop for value being the hash-values of table sum (first (second value)))))
