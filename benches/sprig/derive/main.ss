;;; Differentiates polynomials four times, simplifying each result by rewriting. The size is the number of polynomials.

(import (chezscheme))

(define-record-type num (nongenerative) (sealed #t) (fields value))
(define-record-type sum (nongenerative) (sealed #t) (fields left right))
(define-record-type product (nongenerative) (sealed #t) (fields left right))
(define-record-type power (nongenerative) (sealed #t) (fields base exponent))

(define (print value) (display value) (newline))

(define (derive term)
  (cond
    [(eq? term 'x) (make-num 1)]
    [(num? term) (make-num 0)]
    [(sum? term) (make-sum (derive (sum-left term)) (derive (sum-right term)))]
    [(product? term)
     (let ([a (product-left term)] [b (product-right term)])
       (make-sum (make-product (derive a) b) (make-product a (derive b))))]
    [else
     (let ([base (power-base term)] [n (power-exponent term)])
       (make-product (make-product (make-num n) (make-power base (fx- n 1))) (derive base)))]))

(define (is? term n) (and (num? term) (eq? (num-value term) n)))

(define (rewrite term)
  (cond
    [(sum? term)
     (let ([a (sum-left term)] [b (sum-right term)])
       (cond
         [(and (num? a) (num? b)) (make-num (fx+ (num-value a) (num-value b)))]
         [(is? a 0) b]
         [(is? b 0) a]
         [else term]))]
    [(product? term)
     (let ([a (product-left term)] [b (product-right term)])
       (cond
         [(and (num? a) (num? b)) (make-num (fx* (num-value a) (num-value b)))]
         [(or (is? a 0) (is? b 0)) (make-num 0)]
         [(is? a 1) b]
         [(is? b 1) a]
         [else term]))]
    [(power? term)
     (case (power-exponent term)
       [(0) (make-num 1)]
       [(1) (power-base term)]
       [else term])]
    [else term]))

(define (simplify term)
  (cond
    [(sum? term) (rewrite (make-sum (simplify (sum-left term)) (simplify (sum-right term))))]
    [(product? term) (rewrite (make-product (simplify (product-left term)) (simplify (product-right term))))]
    [(power? term) (rewrite (make-power (simplify (power-base term)) (power-exponent term)))]
    [else term]))

(define (size term)
  (cond
    [(sum? term) (fx+ 1 (size (sum-left term)) (size (sum-right term)))]
    [(product? term) (fx+ 1 (size (product-left term)) (size (product-right term)))]
    [(power? term) (fx+ 1 (size (power-base term)))]
    [else 1]))

(define (polynomial seed factors)
  (let ([factor (make-power
                  (make-sum (make-product (make-num (fxremainder seed 5)) 'x) (make-num (fxremainder seed 7)))
                  (fx+ 1 (fxremainder seed 3)))])
    (if (fx= factors 1)
        factor
        (make-product factor (polynomial (fxremainder (fx* seed 7) 1009) (fx- factors 1))))))

(define (derivative term order)
  (if (fx= order 0) term (derivative (simplify (derive term)) (fx- order 1))))

(define (run seed total)
  (if (fx= seed 0)
      total
      (run (fx- seed 1) (fx+ total (size (derivative (polynomial seed (fx+ 1 (fxremainder seed 5))) 4))))))

(print (run (string->number (cadr (command-line))) 0))
