;;; Binary trees: many that die young, beside one that stays. The size is the greatest depth.

(import (chezscheme))

(define-record-type node (nongenerative) (sealed #t) (fields left right))

(define (print value) (display value) (newline))

(define (make depth)
  (if (fx= depth 0)
      (make-node #f #f)
      (make-node (make (fx- depth 1)) (make (fx- depth 1)))))

(define (count tree)
  (if tree
      (fx+ 1 (count (node-left tree)) (count (node-right tree)))
      0))

(define (power n) (if (fx= n 0) 1 (fx* 2 (power (fx- n 1)))))

(define (repeat times depth total)
  (if (fx= times 0)
      total
      (repeat (fx- times 1) depth (fx+ total (count (make depth))))))

(define (rounds depth deepest)
  (when (fx<= depth deepest)
    (print (repeat (power (fx+ (fx- deepest depth) 2)) depth 0))
    (rounds (fx+ depth 4) deepest)))

(define deepest (string->number (cadr (command-line))))
(define kept (make deepest))
(rounds 2 deepest)
(print (count kept))
