//! Splits text into tokens that borrow from it. A lexer is a small value, so copying it looks ahead or marks a place.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use crate::TextPosition;
use crate::vocabulary::keywords::{STRAY_BYTES, byte_set, is_name_byte};

/// What follows a sigil, or comes before a label's colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling<'a> {
    Plain(&'a str),
    Quoted(&'a str),
    Number(u32),
}

/// A spelling with its escapes resolved.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Text(Cow<'a, str>),
    Number(u32),
}

impl<'a> Spelling<'a> {
    pub fn name(self) -> Name<'a> {
        match self {
            Spelling::Plain(text) => Name::Text(text.into()),
            Spelling::Quoted(text) => Name::Text(unescape_text(text)),
            Spelling::Number(number) => Name::Number(number),
        }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Name::Text(text) => text.fmt(formatter),
            Name::Number(number) => number.fmt(formatter),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword, a type, or `...`.
    Word(&'a str),
    Number(&'a str),
    /// What is between the quotes, still escaped.
    String(&'a str),
    /// `name:`
    Label(Spelling<'a>),
    /// `%name`
    Local(Spelling<'a>),
    /// `@name`
    Global(Spelling<'a>),
    /// `$name`
    Comdat(Spelling<'a>),
    /// `!name` or `!7`
    Metadata(Spelling<'a>),
    /// `#7`, an attribute group, or `#dbg_value`, a debug record.
    Hash(Spelling<'a>),
    Sign(u8),
    /// Says what is wrong with the text here.
    Invalid(&'static str),
    #[default]
    End,
}

#[derive(Clone, Copy, Default)]
pub struct Lexer<'a> {
    pub text: &'a str,
    pub token: Token<'a>,
    pub start: usize,
    pub position: TextPosition,
    /// Where the token before this one ended.
    pub previous_end: usize,
    /// Where this token ends, and the line that this offset is in.
    end: usize,
    line: u32,
    line_start: usize,
}

const STOPS_SKIPPING: [bool; 256] = byte_set(b"{}\";/\n");

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, file: u16) -> Lexer<'a> {
        let end = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut lexer = Lexer { text, end, line: 1, ..Lexer::default() };
        lexer.position.file = file;
        lexer.advance();
        lexer
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn advance(&mut self) {
        self.previous_end = self.end;
        self.skip_blanks();
        self.start = self.end;
        (self.position.line, self.position.column) = (self.line, (self.start - self.line_start + 1) as u32);
        self.token = self.scan();
    }

    /// The first byte of the next token.
    pub fn peek_byte(mut self) -> Option<u8> {
        self.skip_blanks();
        self.byte(self.end)
    }

    /// Moves from a `{` past its `}` without making tokens. Returns whether there is one.
    pub fn skip_braces(&mut self) -> bool {
        let mut depth = 1usize;
        while depth > 0 {
            self.end = self.run_end(self.end, |byte| !STOPS_SKIPPING[usize::from(byte)]);
            self.skip_blanks();
            let Some(byte) = self.byte(self.end) else { return false };
            match byte {
                b'{' => depth += 1,
                b'}' => depth -= 1,
                _ => {}
            }
            if byte != b'"' || self.quoted().is_none() {
                self.end += 1;
            }
        }
        self.advance();
        true
    }

    fn byte(&self, offset: usize) -> Option<u8> {
        self.text.as_bytes().get(offset).copied()
    }

    fn run_end(&self, from: usize, accepts: impl Fn(u8) -> bool) -> usize {
        from + self.text.as_bytes().get(from..).unwrap_or_default().iter().take_while(|&&byte| accepts(byte)).count()
    }

    /// Moves the end over text that may hold line breaks.
    fn pass_lines(&mut self, end: usize) {
        for offset in self.end..end {
            if self.text.as_bytes()[offset] == b'\n' {
                (self.line, self.line_start) = (self.line + 1, offset + 1);
            }
        }
        self.end = end;
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.byte(self.end) {
                Some(b' ' | b'\t' | b'\r') => self.end += 1,
                Some(b'\n') => self.pass_lines(self.end + 1),
                Some(b';') => self.end = self.run_end(self.end, |byte| byte != b'\n' && byte != b'\r'),
                Some(b'/') if self.byte(self.end + 1) == Some(b'*') => {
                    let close = self.text[self.end + 2..].find("*/");
                    self.pass_lines(close.map_or(self.text.len(), |length| self.end + length + 4));
                }
                _ => return,
            }
        }
    }

    fn take(&mut self, end: usize) -> &'a str {
        &self.text[std::mem::replace(&mut self.end, end)..end]
    }

    fn scan(&mut self) -> Token<'a> {
        let Some(first) = self.byte(self.end) else { return Token::End };
        match first {
            b'%' => self.after_sigil(Token::Local),
            b'@' => self.after_sigil(Token::Global),
            b'#' => self.after_sigil(Token::Hash),
            b'!' if self.byte(self.end + 1).is_some_and(is_name_byte) => self.after_sigil(Token::Metadata),
            b'"' => match self.quoted() {
                Some(text) if self.byte(self.end) == Some(b':') => {
                    self.end += 1;
                    Token::Label(Spelling::Quoted(text))
                }
                Some(text) => Token::String(text),
                None => self.invalid("this string is never closed"),
            },
            b'=' | b',' | b'*' | b'!' | b'|' | b'^' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' => {
                self.end += 1;
                Token::Sign(first)
            }
            b'+' => self.number(),
            _ if is_name_byte(first) => self.bare(first),
            _ => self.invalid("this character is not part of LLVM's language"),
        }
    }

    fn invalid(&mut self, reason: &'static str) -> Token<'a> {
        self.end = self.start + self.text[self.start..].chars().next().map_or(0, char::len_utf8);
        Token::Invalid(reason)
    }

    fn bare(&mut self, first: u8) -> Token<'a> {
        let end = self.run_end(self.end, is_name_byte);
        if self.byte(end) == Some(b':') {
            let label = spelling(self.take(end));
            self.end += 1;
            return Token::Label(label);
        }
        match first {
            b'$' => self.after_sigil(Token::Comdat),
            b'-' | b'0'..=b'9' => self.number(),
            _ => Token::Word(self.take(end)),
        }
    }

    fn number(&mut self) -> Token<'a> {
        let digits_end = |from| self.run_end(from, |byte| byte.is_ascii_digit());
        let after_sign = |at| at + usize::from(matches!(self.byte(at), Some(b'+' | b'-')));
        let digits = after_sign(self.end);
        let mut end = digits_end(digits);
        if end == digits {
            return self.invalid("a digit must follow this sign");
        }
        if self.text[self.end..].starts_with("0x") {
            end = self.run_end(end, |byte| byte.is_ascii_alphanumeric());
        } else if self.byte(end) == Some(b'.') {
            end = digits_end(end + 1);
            if matches!(self.byte(end), Some(b'e' | b'E')) {
                end = digits_end(after_sign(end + 1));
            }
        }
        Token::Number(self.take(end))
    }

    fn after_sigil(&mut self, token: fn(Spelling<'a>) -> Token<'a>) -> Token<'a> {
        self.end += 1;
        let end = self.run_end(self.end, is_name_byte);
        if end > self.end {
            return token(spelling(self.take(end)));
        }
        match self.quoted() {
            Some(text) if !text.is_empty() => token(Spelling::Quoted(text)),
            _ => self.invalid("a name must follow this sign"),
        }
    }

    fn quoted(&mut self) -> Option<&'a str> {
        let inside = self.text.get(self.end..)?.strip_prefix('"')?;
        let length = inside.find('"')?;
        self.pass_lines(self.end + length + 2);
        Some(&inside[..length])
    }
}

fn spelling(text: &str) -> Spelling<'_> {
    let number = text.as_bytes()[0].is_ascii_digit().then(|| text.parse().ok()).flatten();
    number.map_or(Spelling::Plain(text), Spelling::Number)
}

/// Resolves `\\` and `\XX`. Any other backslash stands for itself.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    while let [first, after @ ..] = rest {
        let (byte, length) = match (first, after) {
            (b'\\', [b'\\', ..]) => (b'\\', 2),
            (b'\\', &[high, low, ..]) => digit(high).zip(digit(low)).map_or((b'\\', 1), |(h, l)| (h << 4 | l, 3)),
            _ => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

pub fn unescape_text(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut name = String::new();
    for chunk in unescape(text).utf8_chunks() {
        name.push_str(chunk.valid());
        name.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(STRAY_BYTES + u32::from(byte))));
    }
    name.into()
}
