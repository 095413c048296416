; Sorts ten numbers, and then makes so much garbage that the collector must run.

(define (range from to)
  (if (< from to) (cons from (range (+ from 1) to)) nil))

(define (scramble list)
  (if list
      (let n (* 7 (car list)) (cons (- n (* 10 (tens n))) (scramble (cdr list))))
      nil))

(define (tens n)
  (if (< n 10) 0 (+ 1 (tens (- n 10)))))

(define (insert n list)
  (if (if list (< (car list) n) nil)
      (cons (car list) (insert n (cdr list)))
      (cons n list)))

(define (sort list)
  (if list (insert (car list) (sort (cdr list))) nil))

(define (print-all list)
  (if list (let printed (print (car list)) (print-all (cdr list))) nil))

(define (tree depth)
  (if (= depth 0) nil (cons (tree (- depth 1)) (tree (- depth 1)))))

(define (size tree)
  (if tree (+ 1 (+ (size (car tree)) (size (cdr tree)))) 0))

(define (main depth)
  (let sorted (sort (scramble (range 0 10)))
    (let nodes (size (tree depth))
      (let printed (print-all sorted)
        (print nodes)))))
