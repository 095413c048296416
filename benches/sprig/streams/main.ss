;;; Streams whose rests are closures: Pythagorean triples by nested searches, and a sieve. The size bounds both.

(import (chezscheme))

(define-record-type triple (nongenerative) (sealed #t) (fields a b c))

(define (print value) (display value) (newline))

(define (range from to)
  (if (fx> from to) '() (cons from (lambda () (range (fx+ from 1) to)))))

(define (stream-map change stream)
  (if (null? stream)
      '()
      (let ([rest (cdr stream)])
        (cons (change (car stream)) (lambda () (stream-map change (rest)))))))

(define (stream-filter wanted? stream)
  (if (null? stream)
      '()
      (let ([first (car stream)] [rest (cdr stream)])
        (if (wanted? first)
            (cons first (lambda () (stream-filter wanted? (rest))))
            (stream-filter wanted? (rest))))))

(define (stream-append stream later)
  (if (null? stream)
      (later)
      (let ([rest (cdr stream)])
        (cons (car stream) (lambda () (stream-append (rest) later))))))

(define (bind stream expand)
  (if (null? stream)
      '()
      (let ([rest (cdr stream)])
        (stream-append (expand (car stream)) (lambda () (bind (rest) expand))))))

(define (fold step so-far stream)
  (if (null? stream)
      so-far
      (fold step (step so-far (car stream)) ((cdr stream)))))

(define (triples limit)
  (stream-filter
    (lambda (t)
      (fx= (fx+ (fx* (triple-a t) (triple-a t)) (fx* (triple-b t) (triple-b t)))
           (fx* (triple-c t) (triple-c t))))
    (bind (range 1 limit)
          (lambda (c)
            (bind (range 1 c)
                  (lambda (b) (stream-map (lambda (a) (make-triple a b c)) (range 1 b))))))))

(define (sieve stream)
  (if (null? stream)
      '()
      (let ([prime (car stream)] [rest (cdr stream)])
        (cons prime
              (lambda () (sieve (stream-filter (lambda (n) (not (fx= (fxremainder n prime) 0))) (rest))))))))

(define size (string->number (cadr (command-line))))
(print (fold (lambda (sum t) (fx+ sum (triple-a t) (triple-b t) (triple-c t))) 0 (triples size)))
(print (fold (lambda (sum prime) (fx+ sum prime)) 0 (sieve (range 2 (fxquotient (fx* size size) 4)))))
