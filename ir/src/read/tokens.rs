//! The steps that all of the grammar is written in: expecting, accepting and skipping tokens.

use std::ops::Range;
use std::str::FromStr;

use super::lexer::{Lexer, Token};
use super::{MAX_NESTING, Parsed, Reader};
use crate::Diagnostic;
use crate::vocabulary::keywords::Keyword;
use crate::vocabulary::{Kind, Treatment};

pub fn fail<T>(span: Range<usize>, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Diagnostic::new(span, message)))
}

impl<'a> Reader<'a> {
    pub fn token(&self) -> Token<'a> {
        self.lexer.token
    }

    pub fn advance(&mut self) {
        self.lexer.advance();
    }

    pub fn advance_then<T>(&mut self, rest: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.advance();
        rest(self)
    }

    /// The current token if it is a word, or else the empty string.
    pub fn word(&self) -> &'a str {
        if let Token::Word(word) = self.lexer.token { word } else { "" }
    }

    /// From `start` to the end of the last token that was passed.
    pub fn span_from(&self, start: usize) -> Range<usize> {
        start..self.lexer.previous_end.max(start)
    }

    pub fn text_from(&self, start: usize) -> &'a str {
        &self.lexer.text[self.span_from(start)]
    }

    pub fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        fail(self.lexer.span(), message)
    }

    /// Refuses something that LLVM has and Sidle lacks.
    pub fn unsupported<T>(&self, what: &str) -> Parsed<T> {
        self.fail(format!("{what} is not supported"))
    }

    #[cold]
    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        self.fail(match self.token() {
            Token::Invalid(reason) => reason.to_owned(),
            Token::End => format!("expected {what}, but the file ends"),
            Token::String(_) => format!("expected {what}, found a string"),
            _ => format!("expected {what}, found `{:.40}`", &self.lexer.text[self.lexer.span()]),
        })
    }

    pub fn at(&self, sign: u8) -> bool {
        matches!(self.lexer.token, Token::Sign(found) if found == sign)
    }

    pub fn accept(&mut self, sign: u8) -> bool {
        self.at(sign).then(|| self.advance()).is_some()
    }

    pub fn accept_word(&mut self, word: &str) -> bool {
        (self.word() == word).then(|| self.advance()).is_some()
    }

    pub fn accept_any(&mut self, words: &[&'static str]) -> Option<&'static str> {
        let word = self.word();
        words.iter().copied().find(|&known| known == word).inspect(|_| self.advance())
    }

    /// How the current word is treated, if it is one of this kind and is not refused.
    #[inline(always)]
    pub fn treatment(&self, kind: Kind) -> Parsed<Option<Treatment>> {
        match kind.treatment(self.word()) {
            Some(Treatment::Refused) if self.word() == "callbr" => {
                self.fail("`callbr`, which is C's `asm goto`, is not supported; branch on what a function returns")
            }
            Some(Treatment::Refused) if self.word() == "ifunc" => self.fail(
                "`ifunc` is not supported; call through the pointer that its resolver returns, or move it to a shared \
                 library for `--link`",
            ),
            Some(Treatment::Refused) => self.unsupported(&format!("`{}`", self.word())),
            treatment => Ok(treatment),
        }
    }

    /// Passes the current word if it is one of this kind.
    #[inline(always)]
    pub fn accept_term(&mut self, kind: Kind) -> Parsed<Option<&'static str>> {
        let Some(row) = kind.row(self.word()) else { return Ok(None) };
        self.treatment(kind).map(|_| self.accept_any(row.words))
    }

    pub fn expect(&mut self, sign: u8) -> Parsed {
        if self.accept(sign) { Ok(()) } else { self.expected(&format!("`{}`", char::from(sign))) }
    }

    pub fn expect_word(&mut self, word: &str) -> Parsed {
        if self.accept_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    pub fn keyword<K: Keyword>(&mut self, what: &str) -> Parsed<K> {
        K::from_word(self.word()).inspect(|_| self.advance()).map_or_else(|| self.expected(what), Ok)
    }

    pub fn number<N: FromStr>(&mut self) -> Parsed<N> {
        let Token::Number(text) = self.token() else { return self.expected("a number") };
        text.parse().inspect(|_| self.advance()).or_else(|_| self.fail("this number is out of range"))
    }

    /// A string's text, still escaped.
    pub fn string(&mut self) -> Parsed<&'a str> {
        let Token::String(text) = self.token() else { return self.expected("a string") };
        self.advance();
        Ok(text)
    }

    /// Accepts a comma, unless it starts the metadata attachments.
    pub fn accept_operand_comma(&mut self) -> bool {
        self.at(b',') && self.lexer.peek_byte() != Some(b'!') && self.accept(b',')
    }

    pub fn parenthesized<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(b'(')?;
        let parsed = inside(self)?;
        self.expect(b')').map(|()| parsed)
    }

    /// Items with commas between them, up to and including `close`.
    pub fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        if self.accept(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.accept(close) {
                return Ok(());
            }
            if !self.accept(b',') {
                return self.expected(&format!("`,` or `{}`", char::from(close)));
            }
        }
    }

    /// Skips one token or, from an opening bracket, everything up to and including its partner.
    pub fn skip_tree(&mut self) -> Parsed {
        let open = self.lexer.span();
        let mut depth = 0usize;
        loop {
            match self.token() {
                Token::Sign(b'(' | b'[' | b'{' | b'<') => depth += 1,
                Token::Sign(b')' | b']' | b'}' | b'>') if depth > 0 => depth -= 1,
                Token::End if depth > 0 => return fail(open, "this bracket is never closed"),
                Token::Sign(b')' | b']' | b'}' | b'>') | Token::End | Token::Invalid(_) => {
                    return self.expected("more");
                }
                _ => {}
            }
            self.advance();
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Skips a word and the parentheses that may follow it.
    pub fn skip_applied(&mut self) -> Parsed {
        self.advance();
        if self.at(b'(') { self.skip_tree() } else { Ok(()) }
    }

    /// Every recursion of the reader passes through here.
    pub fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            return self.too_deep();
        }
        self.depth += 1;
        let parsed = inside(self);
        self.depth -= 1;
        parsed
    }

    pub fn too_deep<T>(&self) -> Parsed<T> {
        self.fail(format!("types, constants and metadata may be nested at most {MAX_NESTING} deep"))
    }

    /// Reads at another place in the file, then comes back.
    pub fn elsewhere<T>(&mut self, place: Lexer<'a>, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let here = std::mem::replace(&mut self.lexer, place);
        let parsed = inside(self);
        self.lexer = here;
        parsed
    }
}
