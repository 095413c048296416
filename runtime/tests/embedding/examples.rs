//! The programs in `examples/`.

use std::sync::mpsc;

use sidle::{ErrorKind, Runtime};

use crate::{expect_error, modes};

#[allow(dead_code, reason = "its `main` prints")]
#[path = "../../examples/lisp.rs"]
mod lisp;
#[allow(dead_code, reason = "its `main` prints")]
#[path = "../../examples/shop.rs"]
mod shop;

#[test]
fn the_shop_adds_up_and_refuses() {
    let expected = "\
4 apple: 120 so far
refused: we sell no caviar
  at Basket::add (rules.sid:11:9)
refused: cannot buy -1 of bread
  at Basket::add (rules.sid:10:24)
1 bread: 370 so far
2 apple: 410 so far
";
    for mode in modes() {
        let mut out = Vec::new();
        shop::run(mode, &mut out).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}

#[test]
fn the_lisp_sorts_and_builds_trees() {
    for (mode, depth) in modes().into_iter().zip([19, 5, 5]) {
        let (sender, printed) = mpsc::channel();
        let mode = mode.function("print", move |_, number: i64| Ok(sender.send(number)?));
        let mut runtime = lisp::compile(&mode, "lisp.lisp", include_str!("../../examples/lisp.lisp")).unwrap();
        runtime.call::<()>("start", depth).unwrap();
        assert!(printed.try_iter().eq((0..10).chain([(1 << depth) - 1])));
    }
}

#[test]
fn the_lisp_reports_mistakes() {
    let compile = |source: &str| lisp::compile(&Runtime::builder(), "a.lisp", source);
    let mut runtime = compile("(define (main n)\n  (+ n (first n)))\n(define (first list)\n  (car list))").unwrap();
    let error = expect_error(runtime.call::<()>("start", 1), ErrorKind::Trap, "expected a pair");
    assert!(error.backtrace().starts_with("  at lisp.first (a.lisp:4:1)\n  at lisp.main (a.lisp:2:1)\n"), "{error:?}");
    let mistakes = [
        ("(define (main n) (", "never closed"),
        ("(define (main n) (main))", "no `main` takes"),
        ("(define (main n) m)", "`m` is not defined"),
        (&"(".repeat(1000), "200 deep"),
    ];
    for (source, words) in mistakes {
        assert!(compile(source).unwrap_err().to_string().contains(words), "{source}");
    }
}
