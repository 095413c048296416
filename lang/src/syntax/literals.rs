//! Reads the values of numbers, characters and strings, with their interpolations and formats.

use super::ast::{Align, Expr, ExprKind, Format, Hex, Literal};
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::limits;
use crate::report::error;
use crate::source::Span;

const FORMAT_HELP: &str = "a format is `{value:[[fill]<^>][0][width][.precision][x]}`, with numbers written out";

impl<'s> Parser<'s, '_> {
    pub fn number(&mut self, negative: bool) -> Parsed<Literal> {
        let token = self.advance();
        read_number(&token.text.replace('_', ""), negative)
            .map_err(|(message, help)| self.errors.help(token.span, message, help))
    }

    pub fn character(&mut self) -> Parsed<Literal> {
        let span = self.advance().span;
        let mut rest = inside_quotes(span);
        match self.next_character(&mut rest)? {
            Some(character) if rest.start == rest.end => Ok(Literal::Int(i64::from(u32::from(character)))),
            _ => Err(self.errors.help(span, "single quotes hold one character", "write a string in double quotes")),
        }
    }

    /// A string in a pattern.
    pub fn plain_string(&mut self) -> Parsed<Literal> {
        let span = self.span();
        match self.string()? {
            ExprKind::Literal(literal) => Ok(literal),
            _ => Err(self.errors.help(span, "a pattern cannot interpolate", "use a guard; a brace is written `{{`")),
        }
    }

    pub fn string(&mut self) -> Parsed<ExprKind<'s>> {
        let span = self.advance().span;
        let mut rest = inside_quotes(span);
        let mut parts = Vec::new();
        loop {
            let text = self.text_until_interpolation(&mut rest)?;
            let is_empty = text.is_empty();
            let kind = ExprKind::Literal(Literal::String(text.into()));
            if rest.start == rest.end && parts.is_empty() {
                return Ok(kind);
            }
            if !is_empty {
                parts.push((Expr { kind, span }, Format::default()));
            }
            if rest.start == rest.end {
                return Ok(ExprKind::Interpolation(parts));
            }
            parts.push(self.interpolation(&mut rest)?);
        }
    }

    fn text_until_interpolation(&mut self, rest: &mut Span) -> Parsed<String> {
        let mut text = String::new();
        loop {
            match self.file.text(*rest).as_bytes() {
                [b'{', b'{', ..] | [b'}', b'}', ..] | [b'\r', b'\n', ..] => rest.start += 1,
                [] | [b'{', ..] => return Ok(text),
                [b'}', ..] => {
                    let brace = Span { end: rest.start + 1, ..*rest };
                    return Err(self.errors.help(brace, "this `}` closes nothing", "write `}}` for a brace"));
                }
                [b'\\', after @ ..] if matches!(after, [b'\n', ..] | [b'\r', b'\n', ..]) => {
                    rest.start = rest.end - after.trim_ascii_start().len() as u32;
                    continue;
                }
                _ => {}
            }
            text.extend(self.next_character(rest)?);
        }
    }

    /// Takes one character or escape off the front of `rest`.
    fn next_character(&mut self, rest: &mut Span) -> Parsed<Option<char>> {
        let mut characters = self.file.text(*rest).chars();
        let character = match characters.next() {
            None => return Ok(None),
            Some('\\') => read_escape(&mut characters),
            plain => plain,
        };
        let taken = Span { start: rest.start, end: rest.end - characters.as_str().len() as u32 };
        rest.start = taken.end;
        let help = r#"the escapes are \n \t \r \0 \\ \" \' and \u{hex}, for a Unicode scalar value"#;
        character.map(Some).ok_or_else(|| self.errors.help(taken, "this is not an escape", help))
    }

    /// Takes `{value:format}` off the front of `rest`.
    fn interpolation(&mut self, rest: &mut Span) -> Parsed<(Expr<'s>, Format)> {
        let opening = Span { end: rest.start + 1, ..*rest };
        let after = &self.file.text(*rest)[1..];
        let Some(length) = after.find(['{', '}']).filter(|&at| after[at..].starts_with('}')) else {
            let help = "write `{{` for a brace. A string literal or a brace cannot be interpolated: name it with `let`";
            return Err(self.errors.help(opening, "this `{` is not closed", help));
        };
        rest.start += length as u32 + 2;
        let whole = Span { start: opening.start, end: rest.start };
        let (code, format) = split_format(&after[..length]);
        if code.trim().is_empty() {
            return Err(self.errors.help(whole, "these braces are empty", "put the value inside them: `\"{x}\"`"));
        }
        let mut inner =
            Parser::new(self.file, Span { start: opening.end, end: opening.end + code.len() as u32 }, self.errors);
        inner.depth = self.depth;
        let value = inner.expression()?;
        match inner.peek() {
            Kind::End => {}
            Kind::Colon if code.ends_with('?') => {
                return Err(inner.errors.help(whole, "Sidle has no `:?` format", "write `{value}`: every type prints"));
            }
            Kind::Colon => return Err(inner.errors.help(whole, "this format is not understood", FORMAT_HELP)),
            _ => return Err(inner.expected("`}`")),
        }
        self.deepest = self.deepest.max(inner.deepest);
        if format.width.max(format.precision.unwrap_or(0)) > limits::FORMAT_WIDTH {
            let message = format!("a width or a precision is at most {}", limits::FORMAT_WIDTH);
            return Err(self.errors.add(error(whole, message)));
        }
        Ok((value, format))
    }
}

fn inside_quotes(literal: Span) -> Span {
    Span { start: literal.start + 1, end: literal.end - 1 }
}

/// Fails with a message and help.
fn read_number(text: &str, negative: bool) -> Result<Literal, (&'static str, &'static str)> {
    const TOO_LARGE: (&str, &str) = ("this number does not fit in an `int`", "an `int` has 64 bits and a sign");
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text),
    };
    if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) {
        let magnitude = u64::from_str_radix(digits, radix).map_err(|_| TOO_LARGE)?;
        if radix == 10 && magnitude > i64::MAX as u64 + u64::from(negative) {
            return Err(TOO_LARGE);
        }
        return Ok(Literal::Int(if negative { magnitude.wrapping_neg() } else { magnitude } as i64));
    }
    match text.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(Literal::Float(if negative { -value } else { value })),
        Ok(_) => Err(("this number does not fit in a `float`", "for infinity, write `1.0 / 0.0`")),
        Err(_) if text.contains(['i', 'u', 'f']) && radix == 10 => {
            Err(("numbers have no suffixes", "write `1` for an `int`, and `1.0` for a `float`"))
        }
        Err(_) => Err(("this is not a number", "numbers look like `1_000`, `0xff`, `0b10`, `1.0` and `2.5e-3`")),
    }
}

/// Reads what follows a backslash.
fn read_escape(characters: &mut std::str::Chars) -> Option<char> {
    Some(match characters.next()? {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        '0' => '\0',
        quoted @ ('\\' | '"' | '\'') => quoted,
        'u' => {
            let braced = characters.as_str().strip_prefix('{')?;
            let after = braced.trim_start_matches(|c: char| c == '_' || c.is_ascii_hexdigit());
            *characters = after.strip_prefix('}')?.chars();
            char::from_u32(u32::from_str_radix(&braced[..braced.len() - after.len()].replace('_', ""), 16).ok()?)?
        }
        _ => return None,
    })
}

/// Splits at the first colon that a format follows. Paths and closures have colons too.
fn split_format(text: &str) -> (&str, Format) {
    let mut colons = text.match_indices(':').map(|(at, _)| at).filter(|&at| !text[..at].ends_with(':'));
    colons.find_map(|at| Some((&text[..at], read_format(&text[at + 1..])?))).unwrap_or((text, Format::default()))
}

fn read_format(mut text: &str) -> Option<Format> {
    fn eat(text: &mut &str, wanted: char) -> bool {
        text.strip_prefix(wanted).map(|rest| *text = rest).is_some()
    }
    fn count(text: &mut &str) -> Option<u32> {
        let digits;
        (digits, *text) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
    }
    let mut format = Format::default();
    let mut characters = text.chars();
    if let Some(fill) = characters.next()
        && characters.as_str().starts_with(['<', '^', '>'])
    {
        (format.fill, text) = (Some(fill), characters.as_str());
    }
    let alignments = [('<', Align::Left), ('^', Align::Center), ('>', Align::Right)];
    format.align = alignments.into_iter().find(|&(sign, _)| eat(&mut text, sign)).map(|(_, align)| align);
    let prefixed = eat(&mut text, '#');
    format.zeros = eat(&mut text, '0');
    format.width = count(&mut text).unwrap_or(0);
    if eat(&mut text, '.') {
        format.precision = Some(count(&mut text)?);
    }
    match text.trim_end() {
        "" if !prefixed => {}
        case @ ("x" | "X") => format.hex = Some(Hex { upper_case: case == "X", prefixed }),
        _ => return None,
    }
    Some(format)
}
