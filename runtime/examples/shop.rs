//! A host that calls Sidle: the shop owns the prices, and a script owns the rules.
//!
//! ```sh
//! cargo run --example shop
//! ```

use std::collections::HashMap;
use std::io::{self, Write};

use sidle::{Builder, Handle, Runtime};

const RULES: &str = r#"
extern fn price_of(item: string) -> int;

struct Basket { counts: Map<string, int> }

impl Basket {
    fn new() -> Basket { Basket { counts: Map::new() } }

    fn add(self, item: string, count: int) {
        if count < 1 { panic("cannot buy {count} of {item}") }
        price_of(item);
        self.counts.insert(item, self.counts.get(item).unwrap_or(0) + count);
    }

    // Every third of a kind is free.
    fn total(self) -> int {
        let mut total = 0;
        for (item, count) in self.counts.entries() { total += (count - count / 3) * price_of(item); }
        total
    }
}
"#;

pub fn run(builder: Builder, out: &mut impl Write) -> Result<(), Box<dyn std::error::Error>> {
    let prices = HashMap::from([("apple", 40), ("bread", 250)]);
    let mut runtime = builder
        .function("price_of", move |_, item: String| Ok(*prices.get(&item[..]).ok_or(format!("we sell no {item}"))?))
        .compile("rules.sid", RULES)?;

    // The handle keeps the basket alive between calls, and follows it when the collector moves it.
    let basket: Handle = runtime.call("Basket::new", ())?;
    for (item, count) in [("apple", 4), ("caviar", 1), ("bread", -1), ("bread", 1), ("apple", 2)] {
        // Neither the host's error nor the script's trap ends the runtime.
        match runtime.call::<()>("Basket::add", (&basket, item, count)) {
            Ok(()) => writeln!(out, "{count} {item}: {} so far", runtime.call::<i64>("Basket::total", &basket)?)?,
            Err(error) => write!(out, "refused: {error}\n{}", error.backtrace())?,
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    run(Runtime::builder(), &mut io::stdout())
}
