//! The example `shop`.

use crate::modes;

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
