//! Splits a source into tokens.

use super::syntax::{Checked, Position, START};

const WORDS: &str = "and catch else end extern false fn fun if in let match mutable or raise record then true try with";
/// Each comes before any that it starts with.
const SYMBOLS: &str = "-> <- :: == != <= >= < > = + - * / % ( ) [ ] , ; : . | @";

#[derive(Clone, Copy, PartialEq)]
pub enum Token<'s> {
    /// A keyword or a symbol.
    Fixed(&'static str),
    Name(&'s str),
    Digits(&'s str),
    /// With its quotes, which are `"` or `'`. It has no escapes.
    Text(&'s str),
    End,
}

pub fn tokens(source: &str) -> Checked<Vec<(Position, Token<'_>)>> {
    let (mut tokens, mut at) = (Vec::new(), START);
    for (line, mut rest) in (1..).zip(source.strip_prefix('\u{feff}').unwrap_or(source).lines()) {
        at = Position { line, column: 1 };
        while let Some(first) = rest.chars().next().filter(|&first| first != '#') {
            let (token, length) = token(rest, first, at)?;
            tokens.extend(token.map(|token| (at, token)));
            at.column += rest[..length].chars().count() as u32;
            rest = &rest[length..];
        }
    }
    tokens.push((at, Token::End));
    Ok(tokens)
}

/// The token that `rest` starts with, unless that is a space, and its length.
fn token(rest: &str, first: char, at: Position) -> Checked<(Option<Token<'_>>, usize)> {
    let word = &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())];
    let (token, text) = if first.is_whitespace() {
        return Ok((None, first.len_utf8()));
    } else if first.is_ascii_digit() {
        (Token::Digits(word), word)
    } else if !word.is_empty() {
        (WORDS.split(' ').find(|&keyword| keyword == word).map_or(Token::Name(word), Token::Fixed), word)
    } else if let '"' | '\'' = first {
        let Some(end) = rest[1..].find(first) else { return at.mistake("this string does not end on its line") };
        (Token::Text(&rest[..end + 2]), &rest[..end + 2])
    } else if let Some(symbol) = SYMBOLS.split(' ').find(|&symbol| rest.starts_with(symbol)) {
        (Token::Fixed(symbol), symbol)
    } else {
        return at.mistake(format!("unexpected character {first:?}"));
    };
    Ok((Some(token), text.len()))
}
