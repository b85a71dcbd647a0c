;; Threads, weak tables and finalizers. Counts that depend on stale words are shown as verdicts.
(defun work (seed)
  (let ((table (make-hash-table :test 'eq :weakness :key))
        (keys (loop for i below 200 collect (list seed i))))
    (dolist (key keys)
      (setf (gethash key table) (princ-to-string (second key))))
    (dotimes (i 4000)
      (setf (gethash (list i) table) (make-list 20 :initial-element (expt 3 (mod i 200)))))
    (+ (length (princ-to-string (expt seed 3000)))
       (loop for key in keys sum (parse-integer (gethash key table))))))

(print (mapcar #'mp:process-join
               (mapcar (lambda (seed) (mp:process-run-function seed #'work seed)) '(3 5 7))))

(defvar *kept* (list 'kept))
(defvar *finalized* 0)
(defun count-finalized (vector)
  (assert (= (aref vector 1) (expt (aref vector 0) 2)))
  (incf *finalized*))

(defvar *pointers*
  (mp:process-join
   (mp:process-run-function
    'loser
    (lambda ()
      (loop for i below 1000
            do (ext:set-finalizer (vector i (* i i)) #'count-finalized)
            collect (ext:make-weak-pointer (if (zerop i) *kept* (vector i))))))))

(loop repeat 10 do (ext:gc t))
(print (list (> *finalized* 900)
             (< (count-if #'ext:weak-pointer-value *pointers*) 100)
             (ext:weak-pointer-value (first *pointers*))))
