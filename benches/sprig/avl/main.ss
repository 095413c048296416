;;; A persistent AVL map that counts random keys, and loses every third. The size is the number of steps.

(import (chezscheme))

(define-record-type node (nongenerative) (sealed #t) (fields left key value right height))

(define (print value) (display value) (newline))

(define (height map) (if map (node-height map) 0))

(define (join left key value right)
  (make-node left key value right (fx+ 1 (fxmax (height left) (height right)))))

(define (balance left key value right)
  (let ([a (height left)] [b (height right)])
    (cond
      [(fx> a (fx+ b 1))
       (let ([outer (node-left left)] [k (node-key left)] [v (node-value left)] [inner (node-right left)])
         (if (fx>= (height outer) (height inner))
             (join outer k v (join inner key value right))
             (join (join outer k v (node-left inner))
                   (node-key inner)
                   (node-value inner)
                   (join (node-right inner) key value right))))]
      [(fx> b (fx+ a 1))
       (let ([inner (node-left right)] [k (node-key right)] [v (node-value right)] [outer (node-right right)])
         (if (fx>= (height outer) (height inner))
             (join (join left key value inner) k v outer)
             (join (join left key value (node-left inner))
                   (node-key inner)
                   (node-value inner)
                   (join (node-right inner) k v outer))))]
      [else (join left key value right)])))

(define (add map new amount)
  (if map
      (let ([left (node-left map)] [key (node-key map)] [value (node-value map)] [right (node-right map)])
        (cond
          [(fx< new key) (balance (add left new amount) key value right)]
          [(fx> new key) (balance left key value (add right new amount))]
          [else (make-node left key (fx+ value amount) right (node-height map))]))
      (make-node #f new amount #f 1)))

(define (least map) (if (node-left map) (least (node-left map)) map))

(define (delete map old)
  (and map
       (let ([left (node-left map)] [key (node-key map)] [value (node-value map)] [right (node-right map)])
         (cond
           [(fx< old key) (balance (delete left old) key value right)]
           [(fx> old key) (balance left key value (delete right old))]
           [(not right) left]
           [else
            (let ([next (least right)])
              (balance left (node-key next) (node-value next) (delete right (node-key next))))]))))

(define (digest map so-far)
  (if map
      (digest (node-right map)
              (fxremainder (fx+ (fx* (digest (node-left map) so-far) 31) (fx* (node-key map) (node-value map)))
                           1000000007))
      so-far))

(define (run map step steps seed)
  (if (fx= step steps)
      map
      (let ([key (fxremainder seed (fx+ (fxquotient steps 40) 20))])
        (run (if (fx= (fxremainder step 3) 2) (delete map key) (add map key step))
             (fx+ step 1)
             steps
             (fxremainder (fx* seed 48271) 2147483647)))))

(define result (run #f 0 (string->number (cadr (command-line))) 1))
(print (height result))
(print (digest result 0))
