;;; Merge sort of random lists, by a comparison that is passed in. The size is the length, and sets the number of lists.

(import (except (chezscheme) merge random sort))

(define (print value) (display value) (newline))

(define (random length seed items)
  (if (fx= length 0)
      items
      (random (fx- length 1) (fxremainder (fx* seed 48271) 2147483647) (cons seed items))))

(define (split items one other)
  (if (null? items)
      (values one other)
      (split (cdr items) other (cons (car items) one))))

(define (merge before? xs ys)
  (cond
    [(null? xs) ys]
    [(null? ys) xs]
    [(before? (car ys) (car xs)) (cons (car ys) (merge before? xs (cdr ys)))]
    [else (cons (car xs) (merge before? (cdr xs) ys))]))

(define (sort before? items)
  (if (or (null? items) (null? (cdr items)))
      items
      (let-values ([(one other) (split items '() '())])
        (merge before? (sort before? one) (sort before? other)))))

(define (digest items so-far)
  (if (null? items)
      so-far
      (digest (cdr items) (fxremainder (fx+ (fx* so-far 31) (car items)) 1000000007))))

(define (run round length so-far)
  (if (fx= round 0)
      so-far
      (let ([before? (if (fxeven? round) (lambda (a b) (fx< a b)) (lambda (a b) (fx> a b)))])
        (run (fx- round 1) length (digest (sort before? (random length round '())) so-far)))))

(define size (string->number (cadr (command-line))))
(print (run (fx+ 2 (fxquotient size 1000)) size 0))
