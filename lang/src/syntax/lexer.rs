//! Cuts text into tokens. A literal's value, and what is wrong with it, is the business of `literals`.

use logos::{FilterResult, Lexer, Logos};

use super::ast::Operator;
use crate::source::{File, Span};

#[derive(Logos, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f]+")]
#[logos(skip r"//[^\r\n]*")]
#[rustfmt::skip]
pub enum Kind {
    #[regex(r"[a-zA-Z_\u{80}-\u{10ffff}][a-zA-Z0-9_\u{80}-\u{10ffff}]*", word)] Name,
    #[regex("[0-9]", number)] Number,
    #[token("\"", string)] String,
    #[token("'", character_or_label)] Character,
    #[token("/*", block_comment)] UnclosedComment,
    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token("::")] PathSeparator,
    #[token(".")] Dot,
    #[token("..")] DotDot,
    #[token("..=")] DotDotEquals,
    #[token("->")] Arrow,
    #[token("=>")] FatArrow,
    #[token("?")] Question,
    #[token("!")] Bang,
    #[token("#")] Hash,
    #[token("@")] At,
    #[token("=")] Equals,

    #[regex(r"[-+*/%&|^<>]|<<|>>|[=!<>]=|&&|\|\|", |lexer| Operator::from_symbol(lexer.slice()))]
    Binary(Operator),
    #[regex(r"([-+*/%&|^]|<<|>>)=", |lexer| Operator::from_symbol(lexer.slice().trim_end_matches('=')))]
    Compound(Operator),

    As, Break, Const, Continue, Else, Enum, False, Fn, For, If, Impl, In, Let, Loop, Match, Mut, Return, Static,
    Struct, True, While, Underscore,

    Label, UnclosedString, Unknown, End,
}

pub const LESS: Kind = Kind::Binary(Operator::Less);
pub const GREATER: Kind = Kind::Binary(Operator::Greater);
pub const BAR: Kind = Kind::Binary(Operator::BitOr);
pub const AMPERSAND: Kind = Kind::Binary(Operator::BitAnd);
pub const MINUS: Kind = Kind::Binary(Operator::Subtract);

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

/// The tokens of a part of a file, and a last one of kind `End`.
pub fn tokenize(file: &File, part: Span) -> Vec<Token> {
    let mut tokens = Vec::with_capacity(part.range().len() / 4 + 2);
    for (kind, range) in Kind::lexer(file.text(part)).spanned() {
        let span = Span { start: part.start + range.start as u32, end: part.start + range.end as u32 };
        tokens.push(Token { kind: kind.unwrap_or(Kind::Unknown), span });
    }
    let end = tokens.last().map_or(part.start, |last| last.span.end);
    tokens.push(Token { kind: Kind::End, span: Span { start: end, end } });
    tokens
}

fn is_word_character(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

fn word(lexer: &mut Lexer<Kind>) -> Kind {
    match lexer.slice() {
        "as" => Kind::As,
        "break" => Kind::Break,
        "const" => Kind::Const,
        "continue" => Kind::Continue,
        "else" => Kind::Else,
        "enum" => Kind::Enum,
        "false" => Kind::False,
        "fn" => Kind::Fn,
        "for" => Kind::For,
        "if" => Kind::If,
        "impl" => Kind::Impl,
        "in" => Kind::In,
        "let" => Kind::Let,
        "loop" => Kind::Loop,
        "match" => Kind::Match,
        "mut" => Kind::Mut,
        "return" => Kind::Return,
        "static" => Kind::Static,
        "struct" => Kind::Struct,
        "true" => Kind::True,
        "while" => Kind::While,
        "_" => Kind::Underscore,
        text if text.is_ascii() || text.chars().all(is_word_character) => Kind::Name,
        _ => Kind::Unknown,
    }
}

fn bump_while(lexer: &mut Lexer<Kind>, wanted: fn(char) -> bool) {
    let rest = lexer.remainder();
    lexer.bump(rest.len() - rest.trim_start_matches(wanted).len());
}

/// Takes letters too, so that `1u8` is one token with one error.
fn number(lexer: &mut Lexer<Kind>) {
    let before = &lexer.source()[..lexer.span().start];
    let is_tuple_index = before.ends_with('.') && !before.ends_with("..");
    bump_while(lexer, is_word_character);
    if is_tuple_index || lexer.slice().starts_with("0x") {
        return;
    }
    let starts_member = |c: char| c == '.' || (is_word_character(c) && !c.is_ascii_digit());
    if lexer.remainder().strip_prefix('.').is_some_and(|rest| !rest.starts_with(starts_member)) {
        lexer.bump(1);
        bump_while(lexer, is_word_character);
    }
    if lexer.slice().ends_with(['e', 'E']) && lexer.remainder().starts_with(['+', '-']) {
        lexer.bump(1);
        bump_while(lexer, is_word_character);
    }
}

/// The length of `text` up to and including the first `quote` that is not escaped.
fn quoted_length(text: &[u8], quote: u8) -> Option<usize> {
    let mut at = 0;
    while *text.get(at)? != quote {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

fn string(lexer: &mut Lexer<Kind>) -> Kind {
    let length = quoted_length(lexer.remainder().as_bytes(), b'"');
    lexer.bump(length.unwrap_or(lexer.remainder().len()));
    if length.is_some() { Kind::String } else { Kind::UnclosedString }
}

fn character_or_label(lexer: &mut Lexer<Kind>) -> Kind {
    const LONGEST_CHARACTER: usize = 24;
    let rest = lexer.remainder();
    let after_word = rest.trim_start_matches(is_word_character);
    if after_word.len() < rest.len() {
        let closed = after_word.starts_with('\'');
        lexer.bump(rest.len() - after_word.len() + usize::from(closed));
        return if closed { Kind::Character } else { Kind::Label };
    }
    let nearby = rest.bytes().take(LONGEST_CHARACTER).take_while(|&byte| byte != b'\n').count();
    quoted_length(&rest.as_bytes()[..nearby], b'\'').map_or(Kind::Unknown, |length| {
        lexer.bump(length);
        Kind::Character
    })
}

fn block_comment(lexer: &mut Lexer<Kind>) -> FilterResult<(), ()> {
    let text = lexer.remainder().as_bytes();
    let (mut at, mut depth) = (0, 1_usize);
    while depth > 0 && at < text.len() {
        (at, depth) = match text[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    lexer.bump(at);
    if depth == 0 { FilterResult::Skip } else { FilterResult::Emit(()) }
}
